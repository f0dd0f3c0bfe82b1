"""Writes LeRobot 3.0, an episode at a time."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from grape_vla.datasets.lerobot.filming import CHUNK, MAX_MB, VIDEO_PATH, Film
from grape_vla.datasets.lerobot.info import INFO, OURS, Json, fill
from grape_vla.datasets.lerobot.stats import Stats
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.errors import GrapeError

DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
MAX_DATA_MB = 100
MAX_EPISODES = 500
"""In a data file, whose footer is held in memory until it is closed."""
_LABELS = {"success": pa.bool_(), "task": pa.string(), "group": pa.string(), "chosen": pa.bool_()}

Columns = Mapping[str, NDArray[Any]]


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


class _Data:
    """The files of rows. Each episode is a row group."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file, self._episodes, self._bytes = folder, -1, 0, 0
        self._writer: pq.ParquetWriter | None = None
        self.kinds: dict[str, tuple[np.dtype[Any], int]] = {}
        self.stats: dict[str, Stats] = {}

    def add(self, columns: Columns, name: str) -> Json:
        self.kinds = self.kinds or {key: (each.dtype, each.shape[1]) for key, each in columns.items()}
        self.stats = self.stats or {key: Stats(width) for key, (_, width) in self.kinds.items()}
        arrays = {}
        for key in self.kinds | dict(columns):
            values, (dtype, width) = columns.get(key), self.kinds.get(key, (np.dtype(float), 0))
            if (
                values is None
                or values.shape[1] != width
                or not np.can_cast(values.dtype, dtype, "same_kind")
            ):
                raise GrapeError(f"{name} differs from the first in its {key}. Export them apart.")
            self.stats[key].add(values := values.astype(dtype))
            flat = pa.array(values.ravel())
            arrays[key] = flat if width == 1 else pa.FixedSizeListArray.from_arrays(flat, width)
        table = pa.table(arrays)
        if self._episodes == MAX_EPISODES or self._bytes > MAX_DATA_MB << 20:
            self.close()
        if self._writer is None:
            self._file, self._episodes, self._bytes = self._file + 1, 0, 0
            path = _made(self._folder / fill(DATA_PATH, "", 0, *divmod(self._file, CHUNK)))
            self._writer = pq.ParquetWriter(path, table.schema, write_page_checksum=True)
        self._writer.write_table(table)
        self._episodes, self._bytes = self._episodes + 1, self._bytes + table.nbytes
        return {"data/chunk_index": self._file // CHUNK, "data/file_index": self._file % CHUNK}

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()


def _sizes(episode: Recording) -> str:
    sizes = (f"{name} at {clip.width}x{clip.height}" for name, clip in sorted(episode.cameras.items()))
    return ", ".join(sizes) or "no camera"


def _write_tasks(path: Path, tasks: list[str]) -> None:
    """LeRobot loads it with pandas, and takes the text from the index."""
    kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": dtype, "metadata": None}
        for name, (kind, dtype) in kinds.items()
    ]
    pandas = json.dumps({"index_columns": ["task"], "column_indexes": [], "columns": columns})
    pq.write_table(
        pa.table({"task_index": range(len(tasks)), "task": tasks}, metadata={"pandas": pandas}), path
    )


def _write_entries(path: Path, entries: Iterator[Json], kinds: Mapping[str, pa.DataType | None]) -> None:
    schema = pa.schema({key: kind or pa.float64() for key, kind in kinds.items()})
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(entries, 1000)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def write(dataset: Dataset, folder: Path, exact: bool) -> None:
    """`exact` keeps every pixel, in RGB H.264, which is several times larger and which few players show."""
    if (first := next(dataset.episodes, None)) is None or not (fps := dataset.fps):
        raise GrapeError("A LeRobot dataset needs an episode and a frame rate.")
    fps = int(fps) if fps == int(fps) else fps
    for camera in first.cameras:
        if "/" in camera or not camera.strip(".") or not camera.isprintable():
            raise GrapeError(f"LeRobot can't have a camera called {camera!r}.")
    films = {
        key: Film(folder, key, clip.height, clip.width, fps, exact) for key, clip in first.cameras.items()
    }
    data, frames, count = _Data(folder), 0, 0
    tasks: dict[str, int] = {}
    kinds: dict[str, pa.DataType | None] = {}
    with ExitStack() as stack:
        for close in (data.close, *(film.close for film in films.values())):
            stack.callback(close)
        # The episodes table waits on disk, since a later episode may bring a new fact.
        entries = stack.enter_context(TemporaryFile("w+"))
        for index, episode in enumerate(chain([first], dataset.episodes)):
            name, steps = f"Episode {episode.index}", np.arange(episode.steps)[:, None]
            if _sizes(episode) != _sizes(first):
                raise GrapeError(
                    f"{name} has {_sizes(episode)}, and the first has {_sizes(first)}. A LeRobot dataset has "
                    "the same cameras throughout, so export them apart."
                )
            task = tasks.setdefault(instruction := episode.instruction or "", len(tasks))
            counters: Json = {"timestamp": (steps / fps).astype(np.float32), "frame_index": steps}
            counters |= {"episode_index": np.full_like(steps, index), "index": steps + frames}
            entry = {"episode_index": index, "tasks": [instruction], "length": episode.steps}
            entry |= data.add({**episode.columns, **counters, "task_index": np.full_like(steps, task)}, name)
            entry |= {"dataset_from_index": frames, "dataset_to_index": frames + episode.steps}
            for camera, film in films.items():
                entry |= film.add(episode.cameras[camera])
            entry |= {"meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0}
            kinds = kinds or {key: pa.scalar(value).type for key, value in entry.items()} | _LABELS
            entry |= {key: getattr(episode, key) for key in _LABELS}
            for key, fact in episode.facts.items():
                if key not in entry:
                    entry[key] = fact if fact is None or isinstance(fact, str) else float(fact)
                    kinds[key] = pa.string() if isinstance(fact, str) else kinds.get(key)
            entries.write(json.dumps(entry) + "\n")
            frames, count = frames + episode.steps, index + 1
        entries.seek(0)
        _write_entries(
            _made(folder / "meta/episodes/chunk-000/file-000.parquet"), map(json.loads, entries), kinds
        )
    _write_tasks(folder / "meta/tasks.parquet", list(tasks))
    stats = {key: each.summary(frames) for key, each in data.stats.items()}
    stats |= {key: film.stats.summary(frames, (3, 1, 1)) for key, film in films.items()}
    features = {key: film.feature() for key, film in films.items()}
    for key, (dtype, width) in data.kinds.items():
        features[key] = {"dtype": dtype.name, "shape": [width], "names": dataset.names.get(key)}
    info = {
        "codebase_version": "v3.0",
        "robot_type": None,
        "total_episodes": count,
        "total_frames": frames,
        "total_tasks": len(tasks),
        "chunks_size": CHUNK,
        "data_files_size_in_mb": MAX_DATA_MB,
        "video_files_size_in_mb": MAX_MB,
        "fps": fps,
        "splits": {"train": f"0:{count}"},
        "data_path": DATA_PATH,
        "video_path": VIDEO_PATH if films else None,
        "features": features,
    }
    ours = {"action_spec": dataset.action_spec and asdict(dataset.action_spec)}
    for file, content in (("meta/stats.json", stats), (OURS, ours), (INFO, info)):
        (folder / file).write_text(json.dumps(content, indent=2) + "\n")
