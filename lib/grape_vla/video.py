"""Shows stored trajectories as video."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from grape_vla.suites.suite import Suite
from grape_vla.trajectory import OBSTACLE, Trajectory

SIZE = 384
_HOLD = 0.8  # Seconds that the last frame stays.
_INK, _GOOD, _BAD = "#1c1c22", "#1a7f37", "#c62828"


def film(suite: Suite, trajectory: Trajectory) -> list[Image.Image]:
    """A frame for each row of the tracks: drawn from the stored states if possible, else by replay."""
    if suite.joined:
        assert trajectory.frames, "a joined suite's trajectories are loaded with their frames"
        seen = [
            ImageOps.pad(Image.fromarray(each), (SIZE, SIZE))
            for each in trajectory.frames[min(trajectory.frames)]
        ]
        return [*seen, seen[-1]]  # What followed the last action isn't stored.
    with suite.task(trajectory.start.task).make_env(trajectory.start.split) as env:
        observation, _ = env.reset(seed=trajectory.start.seed)
        render_state = getattr(env.unwrapped, "render_state", None)
        if render_state and trajectory.states is not None:
            frames = [render_state(state, 2 * SIZE) for state in trajectory.states]
        else:
            camera = next(iter(observation["images"]))
            frames = [np.array(observation["images"][camera])]
            frames += [np.array(env.step(action)[0]["images"][camera]) for action in trajectory.actions]
    return [Image.fromarray(frame).resize((SIZE, SIZE), Image.Resampling.BOX) for frame in frames]


def _captioned(frames: Sequence[Image.Image], title: str, trajectory: Trajectory, row: int) -> Image.Image:
    row = min(row, trajectory.steps)
    frame, font = frames[row].copy(), ImageFont.load_default(17)
    draw = ImageDraw.Draw(frame)
    draw.rectangle((0, SIZE - 30, SIZE, SIZE), "white")
    draw.text((8, SIZE - 15), f"{title}, step {row}", _INK, font, anchor="lm")
    notes = ["collision"] * bool(trajectory.tracks.touching(OBSTACLE)[: row + 1].any())
    if row == trajectory.steps:
        notes.append("success" if trajectory.success else "failure")
    draw.text(
        (SIZE - 8, SIZE - 15), ", ".join(notes), _GOOD if notes == ["success"] else _BAD, font, anchor="rm"
    )
    return frame


def side_by_side(suite: Suite, before: Trajectory, after: Trajectory) -> Iterator[Image.Image]:
    """Two attempts at one start, in step."""
    sides = [(film(suite, each), title, each) for title, each in (("Before", before), ("After", after))]
    for row in range(max(before.steps, after.steps) + 1 + round(_HOLD * suite.action_spec.rate)):
        page = Image.new("RGB", (2 * SIZE + 8, SIZE + 32), "white")
        heading = " ".join(before.instruction.split())
        ImageDraw.Draw(page).text((SIZE + 4, 16), heading, _INK, ImageFont.load_default(18), anchor="mm")
        for column, side in enumerate(sides):
            page.paste(_captioned(*side, row), (column * (SIZE + 8), 32))
        yield page


def enlarged(images: Iterable[NDArray[np.uint8]]) -> Iterator[Image.Image]:
    """A camera's frames as the policy saw them, with each pixel a square."""
    for image in images:
        scale = 2 * (SIZE // (2 * max(image.shape[:2]))) or 1
        large = image.repeat(scale, 0).repeat(scale, 1)
        even = [(0, side % 2) for side in large.shape[:2]]  # H.264 needs even sides.
        yield Image.fromarray(np.pad(large, [*even, (0, 0)], "edge"))


def write_mp4(path: Path, frames: Iterable[Image.Image], rate: float) -> None:
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001))
        stream.pix_fmt = "yuv420p"
        for index, frame in enumerate(frames):
            if index == 0:
                stream.width, stream.height = frame.size
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), "rgb24")))
        container.mux(stream.encode())
