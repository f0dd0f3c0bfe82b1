"""Writes episodes as LeRobot, pairs as RLDS, and scores as tables."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_app.datasets.leaving import Format, Item, Leaving
from grape_app.folders import drafted
from grape_app.progress import Progress
from grape_store.tables import Json
from grape_vla.datasets import lerobot, rlds, tables
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.layout import columns_of
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.errors import GrapeError

_KEPT = 6  # Episodes whose pictures stay encoded, since each is in several pairs of its group.
_SMALL = 256  # Pixels. Video that is larger, and lossy already, would grow many times if written exactly.


def _facts(item: Item) -> Json:
    return {"reward": item.reward, "r_ext": item.score and item.score.r_ext, "r_self": item.r_self}


def score_rows(leaving: Leaving) -> list[Json]:
    """A column for each stage's end and cost, and for each value measured in it."""
    rows = []
    for item in leaving.items:
        row = item.known_as | {
            "steps": item.steps,
            **_facts(item),
            "breach": item.score and item.score.breach,
        }
        for stage in item.stages:
            own = {"end": stage.end if stage.finished else None, "cost": stage.cost}
            own |= {f"{name} (value)": value for name, value in stage.values.items()}
            row |= {f"{stage.name}: {name}": value for name, value in own.items()}
        rows.append(row)
    return rows


def _columns(item: Item) -> dict[str, NDArray[Any]]:
    read = item.read()
    stages, rewards = np.zeros((read.steps, 1), np.int64), np.zeros((read.steps, 1), np.float32)
    for number, stage in enumerate(item.stages):
        stages[stage.start : stage.end] = number
    rewards[-1] = np.nan if item.reward is None else item.reward
    own = {"action": read.actions, "observation.state": read.proprio}
    own = {name: rows.astype(np.float32) for name, rows in own.items() if rows.shape[1]}
    return own | columns_of(read.tracks) | {"stage_index": stages, "next.reward": rewards}


def _padded(columns: dict[str, NDArray[Any]], widths: dict[str, int]) -> dict[str, NDArray[Any]]:
    """Every episode has every column. What it didn't measure is NaN, and a pair that never touched is 0."""
    steps, felt = len(columns["stage_index"]), any(name.startswith("contacts.") for name in columns)
    padded = {}
    for name, width in widths.items():
        rows = columns.get(name, np.zeros((steps, 0), np.float32))
        filler = 0 if felt and "contacts." in name else np.nan
        lack = width - rows.shape[1]
        padded[name] = np.hstack([rows, np.full((steps, lack), filler, np.float32)]) if lack else rows
    return padded


def _dataset(
    leaving: Leaving, items: Sequence[Item], widths: dict[str, int], camera: str, advance: Callable[[], None]
) -> Dataset:
    def episodes() -> Iterator[Recording]:
        for index, item in enumerate(items):
            stages = json.dumps([asdict(stage) for stage in item.stages])
            yield Recording(
                index,
                str(item.known_as.get("file", index)),
                item.steps,
                _padded(_columns(item), widths),
                {camera + name: clip for name, clip in item.clips().items()},
                item.known_as["instruction"],
                item.known_as["success"],
                task=item.known_as["task"],
                group=item.group,
                chosen=item.chosen,
                facts=_facts(item) | {"stages": stages},
            )
            advance()

    names = {"action": tuple(leaving.action_names)} if leaving.action_names else {}
    return Dataset("", episodes(), len(items), leaving.fps, names, leaving.action_spec)


def _write(leaving: Leaving, form: Format, path: Path, progress: Progress) -> None:
    if form in ("csv", "parquet"):
        with path.open("wb") as file:
            (tables.write_csv if form == "csv" else tables.write_parquet)(score_rows(leaving), file)
        return
    widths: dict[str, int] = {}
    for item in leaving.items:
        widths |= {name: max(rows.shape[1], widths.get(name, 0)) for name, rows in _columns(item).items()}
    if form == "lerobot":
        if not leaving.fps:
            raise GrapeError(
                "LeRobot needs a rate, which is unknown. Give it with `grape datasets set --fps`."
            )
        clips = leaving.items[0].clips().values()
        exact = all(clip.kind != "video" or max(clip.height, clip.width) <= _SMALL for clip in clips)
        with progress.bar("Writing episodes", len(leaving.items)) as advance:
            lerobot.write(
                _dataset(leaving, leaving.items, widths, "observation.images.", advance), path, exact
            )
        return
    if "action" not in widths:
        raise GrapeError("There are no actions, so no trainer could use the pairs.")
    if not leaving.pairs:
        raise GrapeError("No episode is preferred to another in its group, so there are no pairs to write.")

    @lru_cache(_KEPT)
    def pictured(place: int) -> dict[str, Clip]:
        clips = leaving.items[place].clips()
        return {n: c if c.kind == "pictures" else Clip.of_pictures(c.frames(), n) for n, c in clips.items()}

    items = [replace(item, clips=partial(pictured, place)) for place, item in enumerate(leaving.items)]
    with progress.bar("Writing pairs", 2 * len(leaving.pairs)) as advance:
        sides = ([items[pair[side]] for pair in leaving.pairs] for side in (0, 1))
        chosen, rejected = (_dataset(leaving, side, widths, "", advance) for side in sides)
        rlds.write_pairs(chosen, rejected, path)


def export(leaving: Leaving, form: Format, path: Path, progress: Progress) -> Json:
    """`path` appears only when it is whole."""
    with drafted(path, is_file=form in ("csv", "parquet")) as draft:
        _write(leaving, form, draft, progress)
    counts = {"pairs": len(leaving.pairs)} if form == "rlds" else {"episodes": len(leaving.items)}
    return {"format": form, "path": str(path), **counts, "notes": leaving.notes}
