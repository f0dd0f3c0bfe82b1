"""Tells what an import has brought before, so that importing twice adds nothing."""

import re
from collections.abc import Sequence
from itertools import count

from sqlalchemy import select

from grape_app.datasets.catalogue import episodes_query
from grape_store.store import Store
from grape_store.tables import DatasetRow, RecordingRow
from grape_vla.errors import Conflict

Matches = dict[RecordingRow, RecordingRow]
"""The stored row of each episode that was read again."""


def _matches(old: Sequence[RecordingRow], new: Sequence[RecordingRow]) -> Matches:
    """By content, as episodes that are numbered by their place shift when files are added."""
    placed, matches = {(row.fingerprint, row.episode): row for row in old}, Matches()
    for row in new:
        known = placed.get((row.fingerprint, row.episode))
        if known and all(known.clips.get(camera, key) == key for camera, key in row.clips.items()):
            matches[row] = placed.pop((row.fingerprint, row.episode))
    moved: dict[tuple[str, ...], list[RecordingRow]] = {}
    for row in reversed(placed.values()):
        moved.setdefault((row.fingerprint, *sorted(row.clips.values())), []).append(row)
    for row in new:
        if row not in matches and (alike := moved.get((row.fingerprint, *sorted(row.clips.values())))):
            matches[row] = alike.pop()
    return matches


def same_dataset(
    store: Store, form: str, name: str, named: bool, new: Sequence[RecordingRow]
) -> tuple[DatasetRow | None, list[RecordingRow], Matches]:
    """One of that name with some of these episodes or, unless a user chose the name, any with just these."""
    prints = sorted({row.fingerprint for row in new})
    holders = set[str]()
    with store.reading() as session:
        for some in (prints[at : at + 5000] for at in range(0, len(prints), 5000)):
            query = select(RecordingRow.dataset_id).where(RecordingRow.fingerprint.in_(some)).distinct()
            holders.update(session.scalars(query))
    candidates = select(DatasetRow).filter_by(format=form).where(DatasetRow.id.in_(holders))
    for dataset in store.all(candidates.order_by(DatasetRow.name != name, DatasetRow.name)):
        matches = _matches(old := store.all(episodes_query(dataset.id)), new)
        called = re.fullmatch(re.escape(name) + r"(-\d+)?" * (not named), dataset.name)
        if (matches and called) or (not named and len(matches) == len(old) == len(new)):
            return dataset, old, matches
    return None, [], {}


def free_name(store: Store, name: str, named: bool) -> str:
    with store.reading() as session:
        taken = set(session.scalars(select(DatasetRow.name)))
    if named and name in taken:
        raise Conflict(f"Another dataset is called {name}. Choose another name.")
    return next(each for each in (name if n == 1 else f"{name}-{n}" for n in count(1)) if each not in taken)


def replaced(old: Sequence[RecordingRow], new: Sequence[RecordingRow], matches: Matches) -> Matches:
    """The stored episode whose place each new one has, as when a damaged file was fetched again."""

    def place(row: RecordingRow) -> tuple[str, int | None]:
        return row.file, row.episode if row.columns else None  # A video is the only episode in its file.

    found = set(matches.values())
    left = {place(row): row for row in old if row not in found and row.chosen is None}
    outdated = {row: left.pop(place(row)) for row in new if row not in matches and place(row) in left}
    return outdated if len(outdated) <= len(matches) else {}  # Or it is no repair, but other recordings.


def merged(
    dataset_id: str,
    old: Sequence[RecordingRow],
    new: Sequence[RecordingRow],
    matches: Matches,
    outdated: Matches,
) -> tuple[list[RecordingRow], list[RecordingRow], int]:
    """All the rows, those whose first frame is new, and how many were added. Labels stay."""
    rows, changed = {row.episode: row for row in old}, []
    spare = count(max(row.episode for row in (*old, *new)) + 1)
    for row in new:
        if known := matches.get(row):
            known.recorded = known.recorded | {k: v for k, v in row.recorded.items() if v is not None}
            if row.clips.keys() - known.clips.keys():
                known.clips, known.arrays_key = known.clips | row.clips, row.arrays_key
                changed.append(known)
        elif known := outdated.get(row):
            for name in (
                "fingerprint",
                "steps",
                "columns",
                "gaps",
                "arrays_key",
                "clips",
                "recorded",
                "seen",
            ):
                setattr(known, name, getattr(row, name))
            # It may be another take, which ended otherwise.
            known.labels = {name: value for name, value in known.labels.items() if name != "success"}
            changed.append(known)
        else:
            row.dataset_id, row.episode = dataset_id, next(spare) if row.episode in rows else row.episode
            rows[row.episode] = row
    return list(rows.values()), changed, len(rows) - len(old)


def check_still_stored(store: Store, new: Sequence[RecordingRow]) -> None:
    """Equal content is one blob, so deleting another dataset may have taken some of this one's."""
    wanted = {key for row in new for key in row.blob_keys}
    wanted.difference_update(blob.key for blob in store.blobs.list())
    if wanted:
        raise Conflict("A dataset with the same episodes was deleted meanwhile. Import this one again.")
