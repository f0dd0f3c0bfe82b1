"""Names for proposed keypoints: from the user, from a VLM, or carried over from a frame that was named."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from grape_vla.errors import GrapeError
from grape_vla.models.asking import Asker
from grape_vla.models.chat import Lesson, Question, one_of, record
from grape_vla.trajectory import Tracks
from grape_vla.vision.footage import Footage
from grape_vla.vision.marks import Mark, Marks, Point
from grape_vla.vision.proposal import Proposal, numbered
from grape_vla.vision.tracking import Track, track

Names = Mapping[str, int]
"""Each name's number in the picture, from 1."""

_UNLIKE = 0.75  # Past this, a proposal is some other thing.
_LESSON = Lesson(
    "naming",
    "Things in the picture are marked with numbers. Say which number is on each thing. Answer in JSON.",
)


def check_names(names: Names, proposals: Sequence[Proposal]) -> None:
    for name, number in names.items():
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]{0,99}", name):
            raise GrapeError(f"{name!r} can't be used in a cost. Name a keypoint with letters, digits and _.")
        if not 1 <= number <= len(proposals):
            raise GrapeError(f"There is no keypoint {number}. The picture has 1 to {len(proposals)}.")
    if len(set(names.values())) < len(names):
        raise GrapeError("Two names have the same number. A keypoint takes one name.")


def ask_names(
    asker: Asker,
    image: NDArray[np.uint8],
    proposals: Sequence[Proposal],
    nouns: Mapping[str, str],
    given: Names,
) -> Names:
    """`nouns` has what each name stands for. One at a time, so that no number can be given twice."""
    names = dict(given)
    picture = numbered(image, proposals)
    for name, noun in nouns.items():
        free = [str(number) for number in range(1, len(proposals) + 1) if number not in names.values()]
        asked = f'Which number is on the {noun}? Answer as {{"number": "1"}}, or with "none".'
        question = Question(_LESSON, (asked,), record(number=one_of(*free, "none")), (picture,), 30)
        answer: Any = asker.ask(question, lambda answer: answer["number"])
        if answer == "none":
            raise GrapeError(
                f"{asker.model.name} found no {noun} among the keypoints. Give its number yourself."
            )
        names[name] = int(answer)
    return names


def mark(
    proposals: Sequence[Proposal], names: Names, offsets: Mapping[str, Point], task: str | None
) -> Marks:
    by_number = {number: name for name, number in names.items()}
    marks = (
        Mark(
            name=by_number.get(number),
            feature=each.feature.astype(float).round(4).tolist(),
            colour=each.colour.astype(float).round(3).tolist(),
            area=float(each.mask.mean()),
            offset=offsets.get(by_number.get(number, ""), (0, 0, 0)),
        )
        for number, each in enumerate(proposals, 1)
    )
    return Marks(task=task, marks=tuple(marks))


def _unlike(known: Mark, seen: Proposal) -> float:
    """Colour counts only so far, as a task's object may come in several."""
    colour = min(float(np.linalg.norm(seen.colour - known.colour)) / 3, 1)
    return float(
        1 - seen.feature @ known.feature + 0.15 * colour + 0.15 * abs(np.log(seen.mask.mean() / known.area))
    )


def recognise(marks: Marks, proposals: Sequence[Proposal]) -> Names:
    unlike = np.array([[_unlike(known, seen) for seen in proposals] for known in marks.marks])
    matches = zip(*linear_sum_assignment(unlike.reshape(len(marks.marks), -1)), strict=True)
    names = {
        marks.marks[row].name: int(column) + 1 for row, column in matches if unlike[row, column] < _UNLIKE
    }
    if missing := [name for name in marks.offsets if name not in names]:
        raise GrapeError(f"Nothing in the first frame looks like the keypoint {missing[0]!r}.")
    return {name: names[name] for name in marks.offsets}


def named_tracks(footage: Footage, found: Mapping[str, Track], offsets: Mapping[str, Point]) -> Tracks:
    """A keypoint with no depth has no position, so a cost in metres is refused."""
    lifted = {name: each.positions for name, each in found.items() if each.positions is not None}
    positions = {name: rows + offsets.get(name, (0, 0, 0)) for name, rows in lifted.items()}
    return Tracks(footage.times, positions, pixels={name: each.pixels for name, each in found.items()})


def retracked(
    recorded: Tracks,
    footage: Footage,
    proposals: Sequence[Proposal],
    names: Names,
    offsets: Mapping[str, Point],
) -> Tracks:
    """Pixels give positions only. Contacts, rotations and the gripper's opening stay as they were
    recorded."""
    found = track(footage, proposals, [number - 1 for number in names.values()])
    seen = named_tracks(footage, dict(zip(names, found, strict=True)), offsets)
    return replace(recorded, positions=seen.positions, pixels=seen.pixels)
