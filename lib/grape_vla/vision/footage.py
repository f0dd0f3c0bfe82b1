"""Frames from one fixed camera, with depth and calibration if there are any."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from grape_vla.documents import Document, read_yaml, validate
from grape_vla.errors import GrapeError
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import Floats, Trajectory

SIZE = 224
"""Larger frames are shrunk until their longer side is this."""
MAX_FRAMES = 5000

_Row = Annotated[tuple[float, ...], Field(min_length=4, max_length=4)]


class Calibration(Document):
    """A pinhole camera, in OpenCV's convention: x rightwards, y downwards, z forwards."""

    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    """All four in pixels of the frames as they were recorded, where (0, 0) is the first pixel's centre."""
    camera_to_world: tuple[_Row, ...] = Field(min_length=4, max_length=4)
    """4 × 4, in metres. The world's z is up from the table."""

    def scaled(self, by: float) -> "Calibration":
        centre = {"cx": (self.cx + 0.5) * by - 0.5, "cy": (self.cy + 0.5) * by - 0.5}
        return self.model_copy(update={"fx": self.fx * by, "fy": self.fy * by, **centre})

    def project(self, points: Floats) -> Floats:
        """Points of the world (n, 3), as pixels (n, 2)."""
        pose = np.array(self.camera_to_world)
        local = (points - pose[:3, 3]) @ pose[:3, :3]
        return np.asarray(local[:, :2] / local[:, 2:] * [self.fx, self.fy] + [self.cx, self.cy])

    def lift(self, pixels: Floats, depths: Floats) -> Floats:
        """Pixels (n, 2) as x and y, at their depths along the camera's axis, in the world (n, 3)."""
        rays = np.column_stack([(pixels - [self.cx, self.cy]) / [self.fx, self.fy], np.ones(len(pixels))])
        pose = np.array(self.camera_to_world)
        return np.asarray(rays * depths[:, None] @ pose[:3, :3].T + pose[:3, 3])


@dataclass(frozen=True)
class Footage:
    images: NDArray[np.uint8]
    """(frames, height, width, 3)"""
    times: Floats
    depths: Floats | None = None
    """Metres, (frames, height, width). Zero or NaN where unknown."""
    calibration: Calibration | None = None


def _shrunk(image: Image.Image, how: Image.Resampling = Image.Resampling.BOX) -> NDArray[np.generic]:
    scale = min(SIZE / max(image.size), 1)
    return np.asarray(image.resize((round(image.width * scale), round(image.height * scale)), how))


def _depths(path: Path, frames: int, size: tuple[int, int]) -> Floats:
    try:
        depths = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        raise GrapeError(f"Can't read {path} as a NumPy .npy file: {error}") from None
    if depths.shape != (wanted := (frames, size[1], size[0])):
        raise GrapeError(f"{path} has the shape {depths.shape}, and the video needs {wanted}.")
    if depths.dtype.kind != "f":
        raise GrapeError(f"{path} holds {depths.dtype}. Depth must be floats, in metres.")
    each = (Image.fromarray(np.array(depth, np.float32)) for depth in depths)
    return np.stack([_shrunk(depth, Image.Resampling.NEAREST) for depth in each]).astype(np.float32)


def read_video(path: Path, depth: Path | None = None, calibration: Path | None = None) -> Footage:
    if (depth is None) != (calibration is None):
        raise GrapeError("Positions in metres need both the depth and the camera's calibration.")
    images: list[NDArray[np.generic]] = []
    times: list[float | None] = []
    try:
        # Given a name, FFmpeg would follow a URL, or a playlist's.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            for frame in container.decode(video=0):
                if len(images) == MAX_FRAMES:
                    raise GrapeError(f"{path} has more than {MAX_FRAMES} frames. Cut it to one attempt.")
                size = frame.width, frame.height
                images.append(_shrunk(Image.fromarray(frame.to_ndarray(format="rgb24"))))
                times.append(frame.time)
    except (OSError, av.FFmpegError, IndexError) as error:
        raise GrapeError(
            f"Can't read {path} as a video: {getattr(error, 'strerror', 'it has no video')}."
        ) from None
    if len(images) < 2 or None in times or len({each.shape for each in images}) > 1:
        raise GrapeError(f"{path} must have two or more timed frames, all of one size.")
    pictures, seconds = np.stack(images).astype(np.uint8), np.array(times, float)
    seconds -= seconds[0]
    if depth is None or calibration is None:
        return Footage(pictures, seconds)
    camera = validate(Calibration, read_yaml(calibration), str(calibration))
    return Footage(
        pictures, seconds, _depths(depth, len(images), size), camera.scaled(min(SIZE / max(size), 1))
    )


def recorded_footage(frames: Iterable[NDArray[np.uint8]], times: Floats) -> Footage:
    """`times` has a row for after the last action, when the scene is taken to be as it was before."""
    if len(times) > MAX_FRAMES:
        raise GrapeError(f"It has more than {MAX_FRAMES} frames, which is too many to follow.")
    images = [_shrunk(Image.fromarray(frame)) for frame in frames]
    return Footage(np.stack([*images, images[-1]]).astype(np.uint8), times)


def footage_of(suite: Suite | None, trajectory: Trajectory) -> Footage:
    """A frame for each row of the tracks. It has depth if the environment has `render_rgbd`."""
    from grape_vla.video import film

    if suite is None:
        assert trajectory.frames, "a recording is loaded with its frames"
        return recorded_footage(trajectory.frames[min(trajectory.frames)], trajectory.tracks.times)
    with suite.task(trajectory.start.task).make_env(trajectory.start.split) as env:
        render = getattr(env.unwrapped, "render_rgbd", None)
        if render and trajectory.states is not None:
            env.reset(seed=trajectory.start.seed)
            images, depths, cameras = zip(*(render(state, SIZE) for state in trajectory.states), strict=True)
            camera = validate(Calibration, cameras[0], "The calibration from `render_rgbd`")
            return Footage(np.stack(images), trajectory.tracks.times, np.stack(depths), camera)
    return Footage(
        np.stack([_shrunk(each) for each in film(suite, trajectory)]).astype(np.uint8),
        trajectory.tracks.times,
    )
