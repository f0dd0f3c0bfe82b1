"""Stage boundaries from video alone."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.signal import find_peaks

from grape_vla.errors import GrapeError
from grape_vla.models.asking import Asker, Fault
from grape_vla.models.chat import Lesson, ModelError, Question, one_of, record
from grape_vla.trajectory import Floats
from grape_vla.vision.features import patch_features
from grape_vla.vision.footage import Footage
from grape_vla.vision.tracking import Track

Ends = dict[str, int | None]
"""Each stage's last frame, in order. None for one that never ended."""

CANDIDATES = 7
_MOST_READ = 120  # Frames that DINOv2 reads. A longer video is thinned.
_STIRS, _MOVES = 0.012, 0.04  # Image widths: more than tracking's noise, and more than a nudge.
_SLOW = 0.12  # Image widths a second.
_PAUSE = 0.1  # Seconds.
_MIDDLE = 0.6  # Of a goal's radius.
_NEVER = "never"
_LESSON = Lesson(
    "keyframes",
    "You see keyframes of a robot's attempt at a task, in order. Give the number of the last keyframe of "
    f'each stage, or "{_NEVER}" if the robot did not finish it. Answer in JSON, as in {{"a stage": "3"}}.',
)


def candidates(footage: Footage) -> list[int]:
    """The frames at which DINOv2's features most change course, the strongest first."""
    frames = np.unique(np.linspace(0, len(footage.times) - 1, _MOST_READ).round().astype(int))
    features = patch_features(footage.images[frames], 12).reshape(len(frames), -1)
    at = np.arange(len(frames))
    before, after = (
        np.linalg.norm(features[np.clip(at + by, 0, at[-1])] - features, axis=1) for by in (-2, 2)
    )
    peaks, found = find_peaks(np.abs(after - before), height=0, distance=3)
    return [int(frames[peak]) for peak in peaks[np.argsort(-found["peak_heights"])][:CANDIDATES]]


def by_vlm(
    asker: Asker, footage: Footage, among: Sequence[int], stages: Sequence[str], task: str | None
) -> Ends:
    """As in the paper. A stage's first keyframe is the last of the one before it."""
    if len(set(stages)) < len(stages):
        raise GrapeError("Give each stage a name of its own, as in `grasp` and `grasp again`.")
    frames = sorted({0, *among, len(footage.times) - 1})
    numbers = {str(number): frame for number, frame in enumerate(frames, 1)}

    def read(answer: dict[str, Any]) -> Ends:
        ends = {stage: numbers.get(answer[stage]) for stage in stages}
        for (earlier, first), (later, second) in pairwise(ends.items()):
            if second is not None and (first is None or second < first):
                raise Fault(f"{later!r} can't end before {earlier!r} does.")
        return ends

    asked = (
        f"These are keyframes 1 to {len(frames)}.\nTask: {task or 'not given'}\nStages: {', '.join(stages)}"
    )
    schema = record(**dict.fromkeys(stages, one_of(*numbers, _NEVER)))
    try:
        return asker.ask(
            Question(_LESSON, (asked,), schema, tuple(map(Image.fromarray, footage.images[frames]))), read
        )
    except Fault as fault:
        raise ModelError(f"The model {asker.model.name} didn't put the stages in order: {fault}") from None


def _first(holds: NDArray[np.bool_], start: int = 0) -> int | None:
    return start + int(holds[start:].argmax()) if holds[start:].any() else None


def _from(pixels: Floats, frame: int) -> Floats:
    return np.asarray(np.linalg.norm(pixels - pixels[frame], axis=1))


def _set_down(times: Floats, thing: Track, onto: Track | None, start: int) -> int | None:
    if onto is None:
        rest = len(times) - (_first(_from(thing.pixels, -1)[::-1] > _STIRS) or 0)
        return rest if start < rest < len(times) and times[-1] - times[rest] >= _PAUSE else None
    foot = thing.pixels + np.array([0, thing.half_size[1] / 2])
    on_it = np.linalg.norm((foot - onto.pixels) / np.maximum(onto.half_size, 1e-6), axis=1) < _MIDDLE
    slow = np.append(np.linalg.norm(np.diff(thing.pixels, axis=0), axis=1) < _SLOW * np.diff(times), True)
    return _first(on_it & slow, start)


def by_motion(times: Floats, tracks: Sequence[Track], objects: int, onto: Track | None = None) -> Ends:
    """A thing is grasped when it begins to move, and set down when it rests: on the middle of `onto` or,
    without that, for good. If it is dropped and grasped again on the way, that is all one carry."""
    moving = [each for each in tracks if _from(each.pixels, 0).max() > _MOVES and each is not onto]
    onsets = sorted(((_first(_from(t.pixels, 0) > _STIRS) or 0, t) for t in moving), key=lambda pair: pair[0])
    # What moves first is the robot, unless it is all that ever does, and late: then the robot wasn't in view.
    robot_until = times[onsets[0][0]] + _PAUSE * 2 if onsets else 0
    things = [each for each in onsets if times[each[0]] > robot_until] or onsets * bool(robot_until > 1)
    ends: Ends = {}
    at: int | None = 0
    for turn in range(1, objects + 1):
        suffix = f" {turn}" * (turn > 1)
        at, thing = next(((onset, t) for onset, t in things if at is not None and onset > at), (None, None))
        ends[f"reach{suffix}"] = at
        ends[f"carry{suffix}"] = at = (
            None if thing is None or at is None else _set_down(times, thing, onto, at)
        )
    return ends | {"release" if objects else "reach": None if at is None else len(times) - 1}
