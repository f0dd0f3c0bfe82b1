"""One camera's frames of one episode, kept as they were compressed: nothing is lost, and nothing grows."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal, Self
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from grape_vla.datasets.folder import BadFile

if TYPE_CHECKING:
    from av import VideoFrame

MAX_SIDE = 4096
Picture = NDArray[np.uint8]
"""(height, width, 3)"""

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP")


def _decoded(data: bytes) -> Picture:
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        if max(image.size) > MAX_SIDE:
            raise ValueError(f"it is over {MAX_SIDE} pixels a side")
        return np.asarray(image.convert("RGB"))


def upright(frame: "VideoFrame") -> Picture:
    """Phones record sideways, and note how to turn the picture."""
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90), np.uint8)


def png(picture: Picture) -> bytes:
    Image.fromarray(picture).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


@dataclass(frozen=True)
class Clip:
    """Whoever makes one has decoded all of it, so a clip is never cut off or damaged."""

    kind: Literal["pictures", "video", "pixels"]
    data: bytes
    """A ZIP file of images in order, a video file, or an array's bytes."""
    steps: int
    height: int
    width: int
    blank: bool
    """Whether every pixel is black, as where a dataset pads for a camera that it hasn't."""
    skip: int = 0
    """Frames that come first, which are there only because a video must begin with a keyframe."""

    @classmethod
    def of_pictures(cls, pictures: Iterable[bytes | Picture], file: str) -> Self:
        """From image files' contents, or from arrays. `file` is for messages."""
        shapes, blank, steps = set(), True, 0
        with ZipFile(packed := io.BytesIO(), "w") as archive:
            for steps, each in enumerate(pictures, 1):
                try:
                    picture = _decoded(each) if isinstance(each, bytes) else each
                except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                    reason = "it is no image" if isinstance(error, UnidentifiedImageError) else error
                    raise BadFile(file, f"has a frame, {steps - 1}, that can't be read: {reason}.") from None
                shapes.add(picture.shape)
                blank = blank and not picture.any()
                archive.writestr(ZipInfo(str(steps)), each if isinstance(each, bytes) else png(each))
        if len(shapes) != 1:
            raise BadFile(file, "has a camera whose frames aren't all of one size.")
        height, width, _ = shapes.pop()
        return cls("pictures", packed.getvalue(), steps, height, width, blank)

    @classmethod
    def of_array(cls, frames: NDArray[np.uint8]) -> Self:
        steps, height, width, _ = frames.shape
        return cls("pixels", frames.tobytes(), steps, height, width, not frames.any())

    def pictures(self) -> Iterator[bytes]:
        """Each frame as an image file: the original, or else a PNG."""
        if self.kind != "pictures":
            yield from map(png, self.frames())
            return
        with ZipFile(io.BytesIO(self.data)) as archive:
            yield from map(archive.read, archive.infolist())

    def frames(self) -> Iterator[Picture]:
        if self.kind == "pictures":
            yield from map(_decoded, self.pictures())
            return
        if self.kind == "pixels":
            yield from np.frombuffer(self.data, np.uint8).reshape(-1, self.height, self.width, 3)
            return
        import av  # Slow to load, and every command imports this module.

        options = {"protocol_whitelist": "none"}
        with av.open(io.BytesIO(self.data), "r", options=options, metadata_errors="replace") as container:
            for frame in islice(container.decode(video=0), self.skip, self.skip + self.steps):
                yield upright(frame)

    def array(self) -> NDArray[np.uint8]:
        return np.fromiter(self.frames(), (np.uint8, (self.height, self.width, 3)), self.steps)

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self) | {"data": None}).encode() + b"\n" + self.data

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        header, _, data = packed.partition(b"\n")
        return cls(**json.loads(header) | {"data": data})
