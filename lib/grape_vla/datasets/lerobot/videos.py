"""Finds each episode's frames among a dataset's video files."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from grape_vla.datasets import cutting, plain_videos
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.lerobot.audit import Audit
from grape_vla.datasets.lerobot.catalogue import Entry
from grape_vla.datasets.lerobot.info import INFO, Info, fill
from grape_vla.datasets.lerobot.tables import Rows, episode_in, place_in
from grape_vla.trajectory import Floats

Place = int | tuple[int, int]
"""An episode's number, or a chunk's and a file's."""

_FEW = 3  # Frames that a camera may go on for after the robot has stopped.


class Videos:
    def __init__(self, folder: Folder, info: Info, entries: Mapping[int, Entry], audit: Audit) -> None:
        self._folder, self._info, self._entries, self._audit = folder, info, entries, audit
        self._open: dict[str, tuple[str, cutting.SharedVideo | BadFile]] = {}
        self._template = info.template("video_path")
        declared = info.cameras
        for camera in declared or [""]:
            folder.path(fill(self._template, camera))
        self.files: defaultdict[str, dict[Place, str]] = defaultdict(dict)
        """By camera, whether or not the dataset declares it."""
        for name in sorted(plain_videos.videos(folder), key=lambda name: not name.startswith("videos/")):
            folder.path(name)
            place = place_in(name) or episode_in(name)
            parts = [part for part in name.split("/")[:-1] if not re.fullmatch(r"chunk[-_]\d+", part)]
            known = [each for each in declared if each in parts]
            known += [each for each in declared if parts and each.endswith(f".{parts[-1]}")]
            if place is not None and (known or (parts[1:] and parts[0] == "videos")):
                self.files[known[0] if known else parts[-1]].setdefault(place, name)

    def close(self) -> None:
        for camera in list(self._open):
            self._close(camera)

    def _close(self, camera: str) -> None:
        _, video = self._open.pop(camera, ("", None))
        if isinstance(video, cutting.SharedVideo):
            video.close()

    def find(self, camera: str, rows: Rows) -> str | None:
        span = self._entries.get(rows.index, Entry()).span(camera)
        place = (span and span.place) or place_in(rows.file)
        name = fill(self._template, camera, rows.index, *(place or (self._info.chunk_of(rows.index), 0)))
        named = place_in(name) or episode_in(name)
        if name != self._template and named in (None, place, rows.index) and self._folder.has(name):
            return name
        files = self.files.get(camera, {})
        found = files.get(rows.index) or (files.get(place) if place else None)
        if found and camera in self._info.features:
            self._audit.once(f"The video_path in {INFO} is wrong, so the videos were found by their names.")
        return found

    def clip(self, camera: str, name: str, rows: Rows) -> Clip | None:
        steps, span = len(rows.table), self._entries.get(rows.index, Entry()).span(camera)
        if episode_in(name) is not None or (span is None and episode_in(rows.file) is not None):
            clip, times = cutting.whole(self._folder, name)
            self._check(camera, name, rows, times)
            return replace(clip, steps=steps)
        video = self._shared(camera, name)
        if len(video.times) == rows.of and (span is None or steps == rows.of):
            return video.cut(rows.offset, steps)  # A frame for each row, whatever an excerpt's table says.
        if span is None:
            video.check_whole()
            self._audit.note(rows.index, f"Nothing says which frames of {name} belong to", ".")
            return None
        first, end = video.frame_at(span.start), len(video.times)
        if span.end is not None:  # Some give the last frame's time, and most the next one's.
            end = min(end, video.frame_at(span.end) + 1)
        after = self._entries.get(rows.index + 1, Entry()).span(camera)
        if after and after.place == span.place and after.start >= span.start:
            end = min(end, video.frame_at(after.start))
        clip = video.cut(first, steps)
        self._check(camera, name, rows, video.times[first:end], spare=1)
        return clip

    def _shared(self, camera: str, name: str) -> cutting.SharedVideo:
        if camera not in self._open or self._open[camera][0] != name:
            self._close(camera)
            try:
                self._open[camera] = name, cutting.SharedVideo(self._folder, name)
            except BadFile as fault:
                self._open[camera] = name, fault
        if isinstance(video := self._open[camera][1], BadFile):
            raise video.with_traceback(None)
        return video

    def _check(self, camera: str, name: str, rows: Rows, times: Floats, spare: int = 0) -> None:
        """Frames to spare are dropped from the end, unless they come from filming at another rate."""
        steps, fps = len(rows.table), self._info.fps
        counts = f"has {len(times)} frames for the {steps} rows of episode {rows.index}"
        if len(times) < steps:
            raise BadFile(name, f"{counts}.")
        if len(times) > steps + spare:
            if fps and abs((times[steps - 1] - times[0]) * fps - (steps - 1)) > 1:
                raise BadFile(name, f"{counts}, at another rate than the dataset's {fps:g} a second.")
            if len(times) > steps + spare + _FEW:
                self._audit.once(
                    f"{name} {counts}. The last are dropped, so check that it is that episode's."
                )
            else:
                self._audit.note(
                    rows.index, f"{camera} has more frames than rows in", ". The last are dropped."
                )
