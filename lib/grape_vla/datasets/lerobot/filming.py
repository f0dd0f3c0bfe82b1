"""Writes one camera's episodes into the video files that they share."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType

from grape_vla.datasets.clips import Clip
from grape_vla.datasets.lerobot.info import Json, fill
from grape_vla.datasets.lerobot.stats import Stats

VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
CHUNK = 1000
"""Files in a folder."""
MAX_MB = 200
MAX_SECONDS = 500
"""LeRobot matches times to 0.1 ms in float32, which is too coarse late in a long file."""


class Film:
    def __init__(self, folder: Path, camera: str, height: int, width: int, fps: float, exact: bool) -> None:
        self.size, self.stats = (height, width), Stats(3)
        self._folder, self._camera, self._fps, self._exact = folder, camera, fps, exact
        self._rate = Fraction(fps).limit_denominator(1001)
        self._format = "rgb24" if exact else "yuv444p" if height % 2 or width % 2 else "yuv420p"
        self._container: OutputContainer | None = None
        self._file, self._frames, self._bytes = -1, 0, 0

    def feature(self) -> Json:
        height, width = self.size
        video = {"height": height, "width": width, "codec": "h264", "fps": self._fps, "channels": 3}
        video |= {"pix_fmt": "gbrp" if self._exact else self._format, "is_depth_map": False}
        return {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": {f"video.{key}": value for key, value in video.items()} | {"has_audio": False},
        }

    def add(self, clip: Clip) -> Json:
        """Gives the columns of the episodes table that say where it went."""
        if self._bytes > MAX_MB << 20 or self._frames > MAX_SECONDS * self._rate:
            self.close()
        container = self._container = self._container or self._next_file()
        start, pixels = self._frames, []
        for picture in clip.frames():
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24").reformat(format=self._format)
            frame.pts, frame.time_base = self._frames, 1 / self._rate
            frame.pict_type = PictureType.I if self._frames == start else PictureType.NONE
            for packet in container.streams.video[0].encode(frame):
                self._bytes += packet.size
                container.mux(packet)
            if (self._frames - start) % max(clip.steps // 16, 1) == 0:
                pixels.append(picture[:: max(clip.height // 32, 1), :: max(clip.width // 32, 1)] / 255)
            self._frames += 1
        self.stats.add(np.concatenate(pixels).reshape(-1, 3))
        chunk, file = divmod(self._file, CHUNK)
        where = {"chunk_index": chunk, "file_index": file}
        span = {"from_timestamp": float(start / self._rate), "to_timestamp": float(self._frames / self._rate)}
        return {f"videos/{self._camera}/{key}": value for key, value in (where | span).items()}

    def _next_file(self) -> OutputContainer:
        self._file, self._frames, self._bytes = self._file + 1, 0, 0
        path = self._folder / fill(VIDEO_PATH, self._camera, 0, *divmod(self._file, CHUNK))
        path.parent.mkdir(parents=True, exist_ok=True)
        container = av.open(f"file:{path}", "w", "mp4", options={"movflags": "faststart"})
        # Training reads frames at random, so keyframes are close and there are no B-frames.
        options = {"crf": "0" if self._exact else "16", "g": "10", "bf": "0", "forced-idr": "1"}
        stream = container.add_stream(
            "libx264rgb" if self._exact else "libx264", self._rate, options | {"preset": "veryfast"}
        )
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width, stream.pix_fmt = *self.size, self._format
        return container

    def close(self) -> None:
        container, self._container = self._container, None
        if container:
            with container:
                container.mux(container.streams.video[0].encode(None))
