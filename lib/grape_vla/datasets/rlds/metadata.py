"""The JSON files beside the shards. One that is missing or malformed costs a warning, and no episodes."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from posixpath import join
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, field_validator

from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import Warn
from grape_vla.datasets.rlds import features
from grape_vla.trajectory import ActionSpec

INFO, FEATURES, NOTES = "dataset_info.json", "features.json", "grape.json"
TIMES, TASK = "steps/grape_time", "episode_metadata/task"
_MAX_BYTES = 16 * 2**20
_T = TypeVar("_T")


class Notes(BaseModel):
    """What GRAPE's exports say that RLDS has no place for."""

    fps: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    names: dict[str, tuple[str, ...]] = {}
    action_spec: ActionSpec | None = None
    cameras: dict[str, str] = {}
    """Their own names, by their features'."""
    added_features: list[str] = []
    added_splits: list[str] = []
    """These two are there for other readers' sake, and aren't read back."""

    @field_validator("action_spec")
    @classmethod
    def _has_a_rate(cls, spec: ActionSpec | None) -> ActionSpec | None:
        if spec and not 0 < spec.rate < float("inf"):
            raise ValueError("the rate must be positive")
        return spec


class _Split(BaseModel):
    name: str
    lengths: list[Annotated[NonNegativeInt, Field(le=10**9)]] = Field([], alias="shardLengths")


class _Info(BaseModel):
    splits: list[_Split] = []


@dataclass(frozen=True)
class Metadata:
    lengths: dict[str, list[int]]
    """Of each split's shards, as declared."""
    features: dict[str, features.Feature]
    notes: Notes | None


def _load(folder: Folder, name: str, make: Callable[[Any], _T], warn: Warn, so: str) -> _T | None:
    try:
        if (path := folder.file(name)).stat().st_size > _MAX_BYTES:
            raise BadFile(name, "is far too large.")
        return make(json.loads(path.read_bytes()))
    except BadFile as error:
        warn(f"{error} {so}")
    except OSError as error:
        warn(f"{name} can't be read: {error.strerror}. {so}")
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        warn(f"{name} is malformed. {so}")
    return None


def load(folder: Folder, under: str, warn: Warn) -> Metadata:
    so = "Episodes are numbered as they are found."
    info = _load(folder, join(under, INFO), _Info.model_validate, warn, so) or _Info()
    so = "Shapes and types are taken from the records."
    declared = _load(folder, join(under, FEATURES), lambda tree: dict(features.parse(tree)), warn, so)
    notes = None
    if folder.has(name := join(under, NOTES)):
        notes = _load(folder, name, Notes.model_validate, warn, "The rate and the action spec are unknown.")
    return Metadata({split.name: split.lengths for split in info.splits}, declared or {}, notes)
