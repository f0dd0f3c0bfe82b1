"""Clips from video files. Packets are copied, never encoded again, and the same file gives the same bytes."""

import io
from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import dropwhile, islice
from typing import IO

import av
import numpy as np
from av.container import InputContainer

from grape_vla.datasets.clips import MAX_SIDE, Clip, upright
from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import MAX_STEPS
from grape_vla.trajectory import Floats

MAX_BYTES = 1 << 30
"""Of one episode's video."""
_BLACK = 2  # Lossy codecs don't always give 0 back.
_CUT_OFF = "is cut off or damaged. Download or copy it again."


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise BadFile(name, f"is cut off, damaged or no video ({error.strerror}).") from None
    except (OSError, ValueError) as error:
        raise BadFile(name, f"can't be read as a video: {error}.") from None


@contextmanager
def _opened(file: IO[bytes], name: str) -> Iterator[InputContainer]:
    # Given a name, FFmpeg would follow a URL, or a playlist's.
    options = {"protocol_whitelist": "none", "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg"}
    with av.open(file, "r", options=options, metadata_errors="replace") as container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise BadFile(name, "is cut off, damaged or no video.")
        yield container


def _decode(data: bytes, name: str) -> tuple[Floats, int, int, list[bool]]:
    """Each frame's time, the height, the width, and whether each frame is black."""
    times: list[float] = []
    black: list[bool] = []
    shapes, end = set(), 0.0
    with _opened(io.BytesIO(data), name) as container:
        stream = container.streams.video[0]
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
        if max(stream.width, stream.height) > MAX_SIDE:
            raise BadFile(name, f"is over {MAX_SIDE} pixels a side.")
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index != stream.index:
                continue
            for frame in stream.decode(packet):
                if packet.is_corrupt or frame.is_corrupt:
                    raise BadFile(name, _CUT_OFF)
                if len(times) == 2 * MAX_STEPS:
                    raise BadFile(name, f"has more than {MAX_STEPS} frames. Cut it to one attempt.")
                times.append(np.nan if frame.pts is None else frame.time)
                shapes.add((frame.height, frame.width)[:: -1 if frame.rotation % 180 == 90 else 1])
                black.append(bool(upright(frame).max() <= _BLACK) if _may_be_black(frame) else False)
        step = 1 / float(stream.average_rate or stream.guessed_rate or 30)
        stated = stream.frames * step if container.format.name == "avi" else (container.duration or 0) / 1e6
    if not times or end < stated - max(2 * step, 0.1):
        raise BadFile(name, _CUT_OFF)
    if len(shapes) > 1:
        raise BadFile(name, "has frames that aren't all of one size.")
    timed = (np.diff(times) > 0).all() and not np.isnan(times[0])
    height, width = shapes.pop()
    return np.array(times) if timed else np.arange(len(times)) * step, height, width, black


def _may_be_black(frame: av.VideoFrame) -> bool:
    """A look at one row of luma spares nearly every frame its conversion."""
    if frame.format.name not in ("yuv420p", "yuvj420p", "yuv422p", "yuv444p", "gbrp"):
        return True
    plane = frame.planes[0]
    start = frame.height // 2 * plane.line_size
    return max(memoryview(plane)[start : start + frame.width]) < 24


def whole(folder: Folder, name: str) -> tuple[Clip, Floats]:
    """All of a file, and each frame's seconds from the first."""
    with _named(name):
        if (path := folder.file(name)).stat().st_size > MAX_BYTES:
            raise BadFile(name, f"is over {MAX_BYTES >> 30} GB. Cut it to one attempt.")
        times, height, width, black = _decode(data := path.read_bytes(), name)
    if len(times) > MAX_STEPS:
        raise BadFile(name, f"has more than {MAX_STEPS} frames. Cut it to one attempt.")
    return Clip("video", data, len(times), height, width, all(black)), times - times[0]


class SharedVideo:
    """A file of many episodes. Keep it open between cuts: opening reads all of it, and a cut only its own."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.name = name
        stamps, keys, hidden = array("q"), array("b"), array("b")
        with _named(name), ExitStack() as stack:
            self._container = stack.enter_context(
                _opened(stack.enter_context(folder.file(name).open("rb")), name)
            )
            self._stream = self._container.streams.video[0]
            for packet in self._container.demux(self._stream):
                if packet.pts is None or packet.is_corrupt:
                    break
                stamps.append(packet.pts)
                keys.append(packet.is_keyframe)
                hidden.append(packet.is_discard)
            self._stamps = np.array(stamps)  # In the file's order, which B-frames make differ from time's.
            self._keys = np.flatnonzero(keys)
            self._key_stamps = self._stamps[self._keys]
            visible = np.flatnonzero(np.logical_not(hidden))
            self._shown = visible[np.argsort(self._stamps[visible])]
            if not (len(self._shown) and len(self._keys) and self._stream.time_base):
                raise BadFile(name, _CUT_OFF)
            self._tick = float(self._stream.time_base)
            self.times: Floats = (self._stamps[self._shown] - self._stamps[self._shown[0]]) * self._tick
            self._step = float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1e-3
            self._short = len(stamps) < self._stream.frames
            self.close = stack.pop_all().close

    def frame_at(self, seconds: float) -> int:
        """The nearest, since stated times are rounded. Seconds count from the first frame."""
        return int(np.searchsorted(self.times, seconds - self._step / 2))

    def check_whole(self) -> None:
        if self._short:
            raise BadFile(self.name, _CUT_OFF)

    def cut(self, first: int, steps: int) -> Clip:
        """That many frames, from frame `first` on."""
        wanted = self._shown[first : first + steps]
        # Where the file is cut off, a B-frame may be lost from before the last frame that is left.
        gap = (
            self._short and (np.diff(self.times[max(first - 1, 0) : first + steps]) > 1.5 * self._step).any()
        )
        if len(wanted) < steps or gap:
            few = f"has {len(self.times)} frames, where {first + steps} are needed."
            raise BadFile(self.name, _CUT_OFF if self._short else few)
        stamps = self._stamps[wanted]
        # By time and not by place: in an open GOP, frames that follow a keyframe can need the one before.
        key = int(self._keys[max(int(np.searchsorted(self._key_stamps, stamps[0], "right")) - 1, 0)])
        copied = self._stamps[key : wanted.max() + 1]
        with _named(self.name):
            data = self._copy(key, len(copied))
            times, height, width, black = _decode(data, self.name)
        kept = np.sort(copied[copied >= self._stamps[key]])
        skip = int(np.searchsorted(kept, stamps[0]))
        if len(times) != len(kept) or not np.array_equal(kept[skip : skip + steps], stamps):
            raise BadFile(self.name, _CUT_OFF)
        return Clip("video", data, steps, height, width, all(black[skip : skip + steps]), skip)

    def _copy(self, key: int, count: int) -> bytes:
        origin = int(self._stamps[key])
        # Containers differ in which time they seek by, so aim a keyframe early.
        earlier = self._key_stamps[max(int(np.searchsorted(self._keys, key)) - 1, 0)]
        self._container.seek(int(earlier), stream=self._stream)
        packets = dropwhile(lambda packet: packet.pts != origin, self._container.demux(self._stream))
        with av.open(file := io.BytesIO(), "w", "mp4", options={"fflags": "+bitexact"}) as copy:
            stream = copy.add_stream_from_template(self._stream, opaque=True)
            for packet in islice(packets, count):
                if packet.pts is None or packet.pts < origin:  # It needs the GOP before, and isn't wanted.
                    continue
                packet.dts = None if packet.dts is None else packet.dts - origin
                packet.pts -= origin
                packet.stream = stream
                copy.mux(packet)
                if file.tell() > MAX_BYTES:
                    raise BadFile(self.name, f"has an episode of over {MAX_BYTES >> 30} GB.")
        return file.getvalue()
