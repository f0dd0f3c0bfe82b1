"""The official trainer's two datasets, whose nth episodes are a pair."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from heapq import merge
from itertools import groupby

from grape_vla.datasets.folder import Folder
from grape_vla.datasets.recording import Dataset, Recording, Warn
from grape_vla.datasets.rlds.layout import Layout, Shard, recognises, survey
from grape_vla.datasets.rlds.reading import Placed, dataset, recordings
from grape_vla.errors import GrapeError

_SIDE = re.compile(r"(?<![a-z])(chosen|rejected)(?=$|[^a-z]|dataset|traj)")


def find_pairs(folder: Folder) -> tuple[Folder, Folder] | None:
    """Two folders whose names differ only by their side, such as `chosen_traj` and `rejected_traj`."""
    sides: dict[tuple[str, str], dict[str, str]] = {}
    for parts in dict.fromkeys(tuple(name.split("/")[:-1]) for name in folder.files()):
        for depth, part in enumerate(parts):
            if side := _SIDE.search(part.lower()):
                key = "/".join(parts[:depth]), _SIDE.sub("", part.lower())
                sides.setdefault(key, {})[side[1]] = "/".join(parts[: depth + 1])
    found = [
        (Folder(folder.path(both["chosen"])), Folder(folder.path(both["rejected"])))
        for both in sides.values()
        if len(both) == 2
    ]
    found = [both for both in found if all(map(recognises, both))]
    return found[0] if len(found) == 1 else None


def _size(shard: Shard, intact: bool) -> int | None:
    return shard.found if intact or (shard.whole and shard.declared is None) else shard.declared


def _placed(shards: list[Shard], first: int, intact: bool, warn: Warn) -> Iterator[Placed]:
    """Those whose records' places are certain."""
    for shard in shards:
        size = _size(shard, intact)
        if size is not None and (shard.found > size or (shard.whole and shard.found < size)):
            warn(f"{shard.name} hasn't the declared number of episodes, so its pairs can't be told apart.")
        else:
            yield first, shard
        if size is None:
            warn(f"Nothing says how many episodes {shard.name} had, so later ones can't be paired.")
            return
        first += size


def _aligned(layouts: list[Layout], warns: list[Warn]) -> list[list[Placed]]:
    """Split by split. Files are trusted if all are intact, and otherwise the declared lengths are."""
    placed: list[list[Placed]] = [[], []]
    first = 0
    for split in dict.fromkeys(split for layout in layouts for split in layout.splits):
        sides = [layout.splits.get(split, []) for layout in layouts]
        intact = all(shard.whole for shards in sides for shard in shards)
        sizes = [[_size(shard, intact) for shard in shards] for shards in sides]
        chosen, rejected = (sum(filter(None, each)) for each in sizes)
        if chosen != rejected and not any(None in each for each in sizes):
            raise GrapeError(
                f"The chosen dataset has {chosen} episodes and the rejected one has {rejected}"
                f"{f' in the split {split!r}' if split else ''}. The nth of each are a pair, "
                "so there must be equally many."
            )
        for side, shards, warn in zip(placed, sides, warns, strict=True):
            side.extend(_placed(shards, first, intact, warn))
        first += max(chosen, rejected, *(sum(shard.places for shard in shards) for shards in sides))
    return placed


def _paired(chosen: Iterator[Recording], rejected: Iterator[Recording], warn: Warn) -> Iterator[Recording]:
    alone = 0
    for number, group in groupby(
        merge(chosen, rejected, key=lambda each: each.index), lambda each: each.index
    ):
        if len(pair := list(group)) < 2:
            alone += 1
            continue
        for side, each in enumerate(pair):  # Of equals, `merge` gives the first argument's first.
            yield replace(each, index=2 * number + side, group=f"pair {number}", chosen=not side)
    if alone:
        warn(f"Episodes whose pair's other side is lost are left out too: {alone}.")


def read_pairs(chosen: Folder, rejected: Folder, warn: Warn) -> Dataset:
    """The two sides' files have the same names, so messages say which side they are about."""
    once = cache(warn)
    warns: list[Warn] = [lambda text: once(f"Chosen: {text}"), lambda text: once(f"Rejected: {text}")]
    if chosen.root == rejected.root:
        raise GrapeError(f"The chosen and the rejected dataset are both {chosen.root.name}. Name two.")
    layouts = [survey(folder, each) for folder, each in zip((chosen, rejected), warns, strict=True)]
    first, second = (layout.metadata.notes for layout in layouts)
    if first and second and first.action_spec != second.action_spec:
        raise GrapeError(
            "The two datasets' actions differ, so they aren't pairs.\n"
            f"  chosen: {first.action_spec}\n  rejected: {second.action_spec}"
        )
    placed = _aligned(layouts, warns)
    better, worse = map(recordings, layouts, placed, warns)
    count = 2 * min(sum(shard.found for _, shard in side) for side in placed)
    return dataset("rlds-pairs", layouts[0], _paired(better, worse, warn), count)
