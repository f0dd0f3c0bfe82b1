"""What `meta/info.json` claims. Any part of it may be absent, wrong or of the wrong type."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import Warn
from grape_vla.errors import GrapeError
from grape_vla.trajectory import ActionSpec

INFO = "meta/info.json"
OURS = "meta/grape.json"
"""Marks an export of GRAPE's. LeRobot warns of unknown keys in its own files."""
BOOKKEEPING = ("timestamp", "frame_index", "episode_index", "index", "task_index")
MAX_BYTES = 16 << 20

Json = dict[str, Any]


def parsed(data: bytes) -> Json | None:
    """None unless it is a JSON object. Half a surrogate pair, which nothing can store, becomes `?`."""
    try:
        content = json.loads(json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None


def _load(folder: Folder, name: str) -> Json:
    try:
        with folder.file(name).open("rb") as file:
            content = parsed(file.read(MAX_BYTES))
    except OSError as error:
        raise BadFile(name, f"can't be read: {error.strerror}.") from None
    if content is None:
        raise BadFile(name, "is cut off, or is not a JSON object.")
    return content


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def number(value: object) -> float | None:
    """From 0 up, and finite. It may be alone in a list, as LeRobot keeps some."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


def integer(value: object) -> int | None:
    return None if (found := number(value)) is None else int(found)


def fill(template: str, camera: str = "", episode: int = 0, chunk: int = 0, file: int = 0) -> str:
    """Only names and small widths are understood: `str.format` would do far more for a stranger."""
    values = {"video_key": camera, "episode_index": episode}
    values |= {"chunk_index": chunk, "episode_chunk": chunk, "file_index": file, "episode_file": file}
    return re.sub(
        r"\{(\w+)(?::0([0-9])d)?\}",
        lambda field: str(values.get(field[1], field[0])).zfill(int(field[2] or 0)),
        template,
    )


def _flat(names: object, depth: int = 3) -> list[object]:
    if isinstance(names, dict):
        by_place = all(isinstance(place, int) for place in names.values())
        names = sorted(names, key=names.__getitem__) if by_place else list(names.values())
    if isinstance(names, list) and depth:
        return [name for each in names for name in _flat(each, depth - 1)]
    return [names]


@dataclass(frozen=True)
class Info:
    stated: Json
    features: dict[str, Json]
    ours: bool
    action_spec: ActionSpec | None

    @classmethod
    def of(cls, folder: Folder, warn: Warn) -> Self:
        stated, spec = _load(folder, INFO) if folder.has(INFO) else {}, None
        if not stated:
            warn(f"{INFO} is missing or empty, so the frame rate and the columns' names are unknown.")
        if re.match(r"v?(1|[4-9])\.", version := str(stated.get("codebase_version"))):
            raise GrapeError(f"{INFO} says LeRobot {version[:20]}. GRAPE reads 2.0, 2.1 and 3.0.")
        if ours := folder.has(OURS):
            try:
                spec = TypeAdapter(ActionSpec | None).validate_python(_load(folder, OURS).get("action_spec"))
            except (BadFile, ValidationError):
                warn(f"{OURS} is damaged, so what the actions mean is unknown.")
        features = {name: mapping(each) for name, each in mapping(stated.get("features")).items()}
        return cls(stated, features, ours, spec)

    @property
    def fps(self) -> float | None:
        return number(self.stated.get("fps")) or None

    @property
    def cameras(self) -> list[str]:
        return [name for name, each in self.features.items() if each.get("dtype") in ("video", "image")]

    def is_depth(self, camera: str) -> bool:
        feature = self.features.get(camera, {})
        details = mapping(feature.get("info")) | mapping(feature.get("video_info"))
        said = details.get("video.is_depth_map") or details.get("is_depth_map")
        return bool(said) or ("depth" in camera.lower() and not _is_rgb(feature.get("shape")))

    def template(self, key: str) -> str:
        return template[:1000] if isinstance(template := self.stated.get(key), str) else ""

    def chunk_of(self, episode: int) -> int:
        return episode // (integer(self.stated.get("chunks_size")) or 1000)

    def names(self, column: str, width: int) -> tuple[str, ...] | None:
        names = _flat(self.features.get(column, {}).get("names"))
        fits = len(names) == width and all(isinstance(name, str) for name in names)
        return tuple(map(str, names)) if fits else None


def _is_rgb(shape: object) -> bool:
    return isinstance(shape, list) and len(shape) == 3 and 3 in (shape[0], shape[2])
