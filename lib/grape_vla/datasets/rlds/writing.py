"""Pairs as the official trainer reads them: `tfds.builder("rlds_np_rollout", data_dir=SIDE)` for each side.

That trainer slices every entry of a step, and of its observation, so nothing is nested deeper. With no `val`
split it keeps 95% of `train`, and it always asks for all splits' episodes less seven. So `val` repeats seven
episodes, which makes it train on every pair exactly. One shard a split keeps the order, however it is read.
"""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from grape_vla.datasets.clips import Clip, png
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.datasets.rlds import example, records
from grape_vla.datasets.rlds.example import Values
from grape_vla.datasets.rlds.features import Feature, describe
from grape_vla.datasets.rlds.metadata import FEATURES, INFO, NOTES, TASK, TIMES, Notes
from grape_vla.errors import GrapeError

NAME, VERSION, SPARE = "rlds_np_rollout", "1.0.0", 7
_DESCRIPTION = (
    "One side of preference pairs: the nth episodes of `train` in the chosen and rejected datasets are a "
    "pair. `val` is not held out. It repeats the first seven, as GRAPE's trainer leaves seven unread. "
    "`success` is 1, 0, or -1 if unknown."
)
_Entry = tuple[Feature, Values]


def _key(column: str) -> str:
    return "steps/" + re.sub(r"^observation\.", "observation/", column.replace("/", "."))


def _column(name: str, values: NDArray[Any]) -> _Entry:
    """A record's floats are single, so doubles go as bytes. Not the action: the trainer doesn't decode."""
    if name == "action":
        values = values.astype(np.float32)
    if values.dtype == np.float64:
        return Feature("float64", values.shape[1:], "bytes"), [row.tobytes() for row in values]
    return Feature(values.dtype.name, values.shape[1:]), values


def _pictures(clip: Clip) -> Iterator[bytes]:
    for data in clip.pictures():
        with Image.open(io.BytesIO(data)) as image:
            fits = (
                image.mode == "RGB" and image.format in ("PNG", "JPEG") and "transparency" not in image.info
            )
            yield data if fits else png(np.asarray(image.convert("RGB")))


def _text(text: str | None, times: int = 1) -> _Entry:
    return Feature("string"), [(text or "").encode(errors="replace")] * times


def _flags(steps: int) -> dict[str, _Entry]:
    step = np.arange(steps)
    flags = {"is_first": step == 0, "is_last": step == steps - 1, "is_terminal": np.zeros(steps, bool)}
    return {f"steps/{name}": (Feature("bool"), values) for name, values in flags.items()}


def _entries(episode: Recording, cameras: dict[str, str]) -> dict[str, _Entry]:
    entries = {_key(name): _column(name, values) for name, values in episode.columns.items()}
    for key, name in cameras.items():
        clip = episode.cameras[name]
        entries[key] = Feature("uint8", (clip.height, clip.width, 3), "image"), list(_pictures(clip))
    times = np.full(episode.steps, np.nan) if episode.times is None else episode.times
    success = -1 if episode.success is None else int(episode.success)
    return (_flags(episode.steps) | entries) | {
        TIMES: _column(TIMES, times.astype(np.float64)),
        "steps/language_instruction": _text(episode.instruction, episode.steps),
        "episode_metadata/file_path": _text(episode.file),
        "episode_metadata/success": (Feature("int32"), np.array([success])),
        TASK: _text(episode.task),
        "episode_metadata/facts": _text(json.dumps(dict(episode.facts))),
    }


class _Side:
    def __init__(self, dataset: Dataset, folder: Path) -> None:
        self.dataset, self.folder = dataset, folder / NAME / VERSION
        self.features: dict[str, Feature] = {}
        self.notes = Notes(fps=dataset.fps, action_spec=dataset.action_spec, added_splits=["val"])
        self.notes.names = {_key(name): tuple(names) for name, names in dataset.names.items()}
        self.count = 0

    def _shard(self, split: str) -> Path:
        return self.folder / f"{NAME}-{split}.tfrecord-00000-of-00001"

    def _record(self, episode: Recording) -> bytes:
        if not self.features:  # The trainer looks at `image` alone, so that is the first camera.
            keys = ["image", *(f"image_{name.replace('/', '.')}" for name in list(episode.cameras)[1:])]
            cameras = zip(keys, episode.cameras, strict=False)
            self.notes.cameras = {f"steps/observation/{key}": name for key, name in cameras}
            self.notes.added_features = sorted(_flags(0).keys() - map(_key, episode.columns))
        if episode.cameras.keys() != set(self.notes.cameras.values()):
            raise GrapeError(
                f"All episodes of an RLDS dataset need the same cameras, but episode {episode.index} has "
                f"{sorted(episode.cameras)} and the first has {sorted(self.notes.cameras.values())}."
            )
        entries = _entries(episode, self.notes.cameras)
        features = {key: feature for key, (feature, _) in entries.items()}
        self.features = self.features or features
        for key in self.notes.cameras:
            if features[key] != self.features[key]:
                self.features[key] = features[key] = replace(features[key], shape=(-1, -1, 3))
        if differing := {key for key, _ in features.items() ^ self.features.items()}:
            raise GrapeError(
                f"All episodes of an RLDS dataset need the same columns, but episode {episode.index} differs "
                f"from the first in {', '.join(sorted(differing))}."
            )
        return example.serialise({key: values for key, (_, values) in entries.items()})

    def write_records(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._shard("train").open("w+b") as train, self._shard("val").open("wb") as val:
            for episode in self.dataset.episodes:
                records.write(train, self._record(episode))
                self.count += 1
            train.flush()
            for span in islice(cycle(records.spans(train, NAME)), SPARE):
                records.write(val, records.read(train, NAME, *span))

    def write_metadata(self) -> None:
        splits = [
            {
                "name": split,
                "shardLengths": [str(count)],
                "numBytes": str(self._shard(split).stat().st_size - 16 * count),
                "filepathTemplate": "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
            }
            for split, count in (("train", self.count), ("val", SPARE))
        ]
        info = {"name": NAME, "version": VERSION, "description": _DESCRIPTION, "fileFormat": "tfrecord"}
        (self.folder / NOTES).write_text(self.notes.model_dump_json(indent=2), "utf-8")
        (self.folder / FEATURES).write_text(json.dumps(describe(self.features), indent=2))
        (self.folder / INFO).write_text(json.dumps(info | {"splits": splits}, indent=2))


def write_pairs(chosen: Dataset, rejected: Dataset, folder: Path) -> None:
    """The metadata comes last, so TFDS opens nothing that is unfinished."""
    better, worse = _Side(chosen, folder / "chosen"), _Side(rejected, folder / "rejected")
    better.write_records()
    worse.write_records()
    if better.count != worse.count:
        raise GrapeError(f"{better.count} chosen episodes can't be paired with {worse.count} rejected ones.")
    if not better.count:
        raise GrapeError("There are no pairs to export.")
    better.write_metadata()
    worse.write_metadata()
