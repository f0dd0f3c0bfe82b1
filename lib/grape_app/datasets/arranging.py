"""Puts recordings into tasks and groups. A user's label outranks the files, and they outrank likeness."""

import hashlib
import math
import re
from collections.abc import Collection, Iterable, Sequence

from grape_app.datasets.episodes import get_thumbnail
from grape_store.blobs import Blobs
from grape_store.tables import RecordingRow
from grape_vla.datasets import likeness
from grape_vla.errors import GrapeError, unknown

UNNAMED = "unnamed"
MAX_GROUP_SIZE = 64
"""Pairs grow with its square, so a larger group is ranked in parts."""

_WINDOW = 1000  # Episodes of a task that are compared with each other, to bound the time and memory.
_LONGEST = 80


def task_name(text: str | None) -> str:
    """Instructions that differ only in case and punctuation are one task."""
    name = "-".join(re.findall(r"\w+", (text or "").casefold()))
    if len(name) > _LONGEST:
        return f"{name[: _LONGEST - 9].rstrip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return name or UNNAMED


def arrange(blobs: Blobs, rows: Sequence[RecordingRow], changed: Collection[RecordingRow] = ()) -> None:
    """Derives the fields of all a dataset's rows. Only tasks whose members change are grouped again."""
    stale, of_pair = {row.task for row in changed}, dict[str, str]()
    tasks: dict[str, list[RecordingRow]] = {}
    for row in sorted(rows, key=lambda row: row.episode):
        said = row.recorded | row.labels
        task = task_name(said["task"] or said["instruction"])
        if row.chosen is not None:  # However its two sides are worded, a pair stays together.
            task = of_pair.setdefault(row.recorded["group"], task)
        if task != row.task:
            stale |= {task, row.task}
        row.instruction, row.task = said["instruction"], task
        if row.recorded["group"]:
            row.alike = row.recorded["group"]
        else:
            tasks.setdefault(task, []).append(row)
    for members in (members for task, members in tasks.items() if task in stale):
        for window in (members[at : at + _WINDOW] for at in range(0, len(members), _WINDOW)):
            firsts: dict[int, int] = {}
            numbers = likeness.groups([get_thumbnail(blobs, row) for row in window])
            for row, number in zip(window, numbers, strict=True):
                row.alike = f"like-{firsts.setdefault(number, row.episode)}"
    for row in rows:
        derive(row)


def derive(row: RecordingRow) -> None:
    """Its outcome and group, which depend on no other row."""
    row.success, row.group = (row.recorded | row.labels)["success"], row.labels.get("group") or row.alike


def groups_of(rows: Iterable[RecordingRow], tasks: Sequence[str] = ()) -> list[list[RecordingRow]]:
    """Of the named tasks, or of all. Episodes of different tasks are never in one group."""
    groups: dict[tuple[str, str], list[RecordingRow]] = {}
    for row in rows:
        groups.setdefault((row.task, row.group), []).append(row)
    known, wanted = dict.fromkeys(task for task, _ in groups), set(map(task_name, tasks))
    if missing := sorted(wanted - set(known)):
        raise GrapeError(unknown("task", missing[0], list(known)[:50]))
    kept = (group for (task, _), group in groups.items() if not wanted or task in wanted)
    counted = ((group, math.ceil(len(group) / MAX_GROUP_SIZE)) for group in kept)
    return [group[first::count] for group, count in counted for first in range(count)]
