"""A user's outcomes, groups, tasks and instructions for a dataset's episodes."""

import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import Field

from grape_app.datasets.arranging import arrange, derive
from grape_app.datasets.catalogue import changing, episodes_query, find_dataset
from grape_store.store import Store
from grape_store.tables import RecordingRow
from grape_vla.datasets import sheets
from grape_vla.documents import Document, validate
from grape_vla.errors import GrapeError, NotFound

_FEW = 1000

Text = Annotated[str, Field(min_length=1, max_length=2000, pattern=r"^[^\x00]*$")]


class EpisodeLabel(Document):
    """What is left out stays as it is."""

    episode: int = Field(ge=0, lt=2**31)
    success: bool | None = None
    """Null says that the outcome is unknown."""
    instruction: Text | None = None
    task: Text | None = None
    group: Text | None = None
    undo: tuple[Literal["success", "instruction", "task", "group"], ...] = Field((), max_length=4)
    """Labels to take off, which leaves what was imported."""


def _relabel(row: RecordingRow, label: EpisodeLabel) -> bool:
    said = label.model_dump(exclude_unset=True, exclude={"episode", "undo"})
    said = {name: value for name, value in said.items() if value is not None or name == "success"}
    if "group" in said:
        said["group"] = " ".join(said["group"].casefold().split())
    if row.chosen is not None and said.get("group", row.group) != row.group:
        raise GrapeError(f"Episode {row.episode} is one of an imported pair, so it stays in {row.group!r}.")
    # A sheet that was exported and edited repeats all that is so already, which must not be pinned.
    now = {name: getattr(row, name) for name in said}
    new = {k: v for k, v in said.items() if v != (now[k].strip() if isinstance(now[k], str) else now[k])}
    was, row.labels = row.labels, {k: v for k, v in row.labels.items() if k not in label.undo} | new
    return row.labels != was


def label(store: Store, reference: str, labels: Sequence[EpisodeLabel]) -> int:
    """All or none. Returns how many episodes changed."""
    with changing(store):
        dataset = find_dataset(store, reference)
        query, said = (
            episodes_query(dataset.id),
            {name for e in labels for name in (*e.model_fields_set, *e.undo)},
        )
        # A click that moves nothing to another task doesn't wait for the whole dataset.
        if few := len(labels) <= _FEW and not said & {"instruction", "task"}:
            query = query.where(RecordingRow.episode.in_([each.episode for each in labels]))
        rows = {row.episode: row for row in store.all(query)}
        if missing := [each.episode for each in labels if each.episode not in rows]:
            raise NotFound(f"{dataset.name} has no episode {missing[0]}, so nothing was changed.")
        changed = {each.episode for each in labels if _relabel(rows[each.episode], each)}
        if few:
            for row in rows.values():
                derive(row)
        else:
            arrange(store.blobs, list(rows.values()))
        with store.transaction() as session:
            session.add_all(rows.values())
    return len(changed)


def _folded(name: str) -> str:
    """macOS stores accents apart from their letters, and spreadsheets don't."""
    return unicodedata.normalize("NFC", name).casefold()


def label_from_sheet(store: Store, reference: str, data: bytes, name: str) -> int:
    dataset = find_dataset(store, reference)
    by_path, by_file = dict[str, set[int]](), dict[str, set[int]]()
    rows = store.all(episodes_query(dataset.id))
    for row in rows:
        by_path.setdefault(str(path := PurePosixPath(_folded(row.file))), set()).add(row.episode)
        for spelling in (path.name, path.stem):
            by_file.setdefault(spelling, set()).add(row.episode)
    numbers, labels = {row.episode for row in rows}, dict[int, dict[str, object]]()
    for line in sheets.read_labels(data, name):
        where, meant = f"{name}, line {line.line}", {line.episode} & numbers
        if line.episode is None:
            spelt = _folded(line.file or "")
            meant = set(by_path.get(spelt) or by_file.get(spelt) or ())
        if len(meant) != 1:
            which = f"episode {line.episode}" if line.episode is not None else f"file {line.file!r}"
            fault = f"{len(meant)} episodes in the {which}. Number them" if meant else f"no {which}"
            raise GrapeError(f"{where}: {dataset.name} has {fault}. Nothing was changed.")
        said = labels.setdefault(episode := int(meant.pop() or 0), {"episode": episode})
        if clash := [key for key, value in line.changes.items() if said.get(key, value) != value]:
            raise GrapeError(f"{where}: an earlier line gives episode {episode} another {clash[0]}.")
        said |= line.changes
    return label(store, dataset.id, [validate(EpisodeLabel, each, name) for each in labels.values()])
