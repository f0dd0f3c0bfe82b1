"""Reads the files that are there. The metadata only adds what they can't say."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.datasets.clips import Clip
from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.lerobot import images, tables
from grape_vla.datasets.lerobot.audit import Audit
from grape_vla.datasets.lerobot.catalogue import SUCCESS, Entry, flag, read_entries, read_tasks, text
from grape_vla.datasets.lerobot.info import BOOKKEEPING, INFO, Info, fill, integer
from grape_vla.datasets.lerobot.tables import Rows, episode_in, place_in
from grape_vla.datasets.lerobot.videos import Videos
from grape_vla.datasets.plain_videos import natural
from grape_vla.datasets.recording import Dataset, Recording, Warn
from grape_vla.errors import GrapeError


def recognises(folder: Folder) -> bool:
    chunked = (name.startswith("data/chunk-") and name.endswith(".parquet") for name in folder.files("data"))
    return folder.has(INFO) or any(chunked)


def read(folder: Folder, warn: Warn) -> Dataset:
    reader = _Reader(folder, warn)
    info, files = reader.info, reader.files
    version = (
        "v3.0" if reader.shared else "v2.0" if "2.0" in str(info.stated.get("codebase_version")) else "v2.1"
    )
    listed = len(reader.entries) or integer(info.stated.get("total_episodes")) or 0
    count = max(listed, len(files)) if reader.shared else len(files)
    return Dataset(f"lerobot-{version}", reader.episodes(), count, info.fps, reader.names(), info.action_spec)


def _data_files(folder: Folder) -> list[str]:
    names = [name for name in folder.files() if name.endswith(".parquet") and not name.startswith("meta/")]
    names = [name for name in names if name.startswith("data/")] or names
    for name in names:
        folder.path(name)
    return sorted(names, key=natural)


def _success(rows: Rows) -> bool | None:
    for column in SUCCESS:
        if column in rows.table.column_names:
            flags = set(map(flag, rows.table[column].to_pylist()))
            if True in flags or flags == {False}:
                return True in flags
    return None


class _Reader:
    def __init__(self, folder: Folder, warn: Warn) -> None:
        self.folder, self.audit = folder, Audit(warn)
        self.info = Info.of(folder, warn)
        folder.path(fill(self.info.template("data_path")))
        self.files = _data_files(folder)
        if not self.files:
            raise GrapeError(f"There is a {INFO}, but no Parquet file under data/. Is the download partial?")
        self.shared = any(episode_in(name) is None for name in self.files[:1] + self.files[-1:])
        self.tasks = read_tasks(folder, self.shared, warn)
        self.entries = read_entries(folder, self.shared, warn)
        self.videos = Videos(folder, self.info, self.entries, self.audit)

    def names(self) -> dict[str, tuple[str, ...]]:
        """The first episode that can be read tells the columns' real widths."""
        for file in self.files:
            with suppress(BadFile):
                for rows in tables.episodes(self.folder, file, self.audit.once):
                    named = (
                        (key, self.info.names(key, each.shape[1]))
                        for key, each in self._columns(rows).items()
                    )
                    return {key: names for key, names in named if names and key not in BOOKKEEPING}
        return {}

    def episodes(self) -> Iterator[Recording]:
        with closing(self.videos):
            for file in self.files:
                before = len(self.audit.lengths)
                try:
                    for rows in tables.episodes(self.folder, file, self.audit.once):
                        if recording := self._recording(rows):
                            yield recording
                except BadFile as fault:
                    self.audit.unreadable(file, fault, partly=len(self.audit.lengths) > before)
        known = self.audit.lengths.keys() | self.entries.keys()
        filmed = sum(each.get("dtype") == "video" for each in self.info.features.values())
        totals = {
            "videos": (sum(map(len, self.videos.files.values())), filmed * len(known)),
            "chunks": (
                len({name.rpartition("/")[0] for name in self.files}),
                len(set(map(self.info.chunk_of, known))),
            ),
        }
        self.audit.finish(
            self.info, self.entries, totals | ({"tasks": [len(self.tasks)]} if self.tasks else {})
        )

    def _recording(self, rows: Rows) -> Recording | None:
        index, steps, entry = rows.index, len(rows.table), self.entries.get(rows.index, Entry())
        if index in self.audit.lengths:
            self.audit.note(index, f"{rows.file} repeats", ". Only the first of each is imported.")
            return None
        self.audit.lengths[index] = steps
        place = place_in(rows.file) or (self.info.chunk_of(index), 0)
        if self.info.stated and fill(self.info.template("data_path"), "", index, *place) != rows.file:
            self.audit.once(f"The data_path in {INFO} is wrong, so the data files were found by their names.")
        if entry.length not in (None, steps):
            self.audit.note(index, "meta gives a wrong length for", ". The rows that are there were read.")
        if (cameras := self._cameras(rows)) is None:
            return None
        columns, ours = self._columns(rows), self.info.ours
        for key in self.info.features:
            if key not in (*rows.table.column_names, *self.info.cameras, *BOOKKEEPING, *rows.too_wide):
                self.audit.note(index, f"The column {key} is declared, but missing from")
        times = columns["timestamp"][:, 0].astype(float) if "timestamp" in columns else None
        return Recording(
            index,
            rows.file,
            steps,
            {key: each for key, each in columns.items() if key not in BOOKKEEPING},
            cameras,
            self._instruction(rows, entry),
            entry.success if ours or entry.success is not None else _success(rows),
            times if times is not None and np.isfinite(times).all() and (np.diff(times) > 0).all() else None,
            *((entry.task, entry.group, entry.chosen) if ours else (None, None, None)),
        )

    def _instruction(self, rows: Rows, entry: Entry) -> str | None:
        task = integer(rows.first("task_index"))
        indexed = None if task is None else self.tasks.get(task)
        found = (
            indexed
            or entry.instruction
            or text(rows.first("task"))
            or text(rows.first("language_instruction"))
        )
        if found is None and self.tasks and task is not None and task not in self.tasks:
            self.audit.note(rows.index, "meta has no text for the task of")
        return found

    def _columns(self, rows: Rows) -> dict[str, NDArray[Any]]:
        present, columns = rows.table.column_names, {}
        for key in dict.fromkeys([*(key for key in self.info.features if key in present), *present]):
            try:
                if (values := tables.numbers(rows.table[key])) is not None:
                    columns[key] = values
            except tables.Ragged:
                self.audit.note(
                    rows.index, f"The column {key} has rows of unlike lengths in", ". It is left out."
                )
        return columns

    def _cameras(self, rows: Rows) -> dict[str, Clip] | None:
        """None if one of them is damaged, which costs the whole episode."""
        declared, clips = self.info.cameras, {}
        embedded = [field.name for field in rows.table.schema if images.holds_images(field.type)]
        for camera in dict.fromkeys([*declared, *embedded, *self.videos.files]):
            if self.info.is_depth(camera):
                self.audit.once(f"The camera {camera} records depth, so it is left out.")
                continue
            video = None if camera in embedded else self.videos.find(camera, rows)
            try:
                clip = (
                    self.videos.clip(camera, video, rows) if video else images.clip(self.folder, camera, rows)
                )
            except BadFile as fault:
                if camera in declared:
                    self.audit.leave_out(rows.index, video or rows.file, fault)
                    return None
                self.audit.note(rows.index, f"The undeclared camera {camera} can't be read in")
                continue
            if clip is None and not video:
                self.audit.note(rows.index, f"The camera {camera} is missing from")
            elif clip and clip.blank and not self.info.ours:
                self.audit.note(rows.index, f"The camera {camera} is all black in", ", so it is left out.")
            elif clip:
                clips[camera] = clip
        return clips
