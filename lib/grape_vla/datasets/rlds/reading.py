"""A dataset's episodes, one record at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import Dataset, Recording, Warn
from grape_vla.datasets.rlds import episodes, records
from grape_vla.datasets.rlds.layout import Layout, Shard, survey
from grape_vla.datasets.rlds.metadata import Notes

Placed = tuple[int, Shard]
"""A shard, and its first episode's index."""


def _left_out(indices: list[int]) -> str:
    if len(indices) == 1:
        return f"Episode {indices[0]} is left out."
    more = f" and {len(indices) - 5} more" if len(indices) > 5 else ""
    return f"Episodes {', '.join(map(str, indices[:5]))}{more} are left out."


def recordings(layout: Layout, shards: Iterable[Placed], warn: Warn) -> Iterator[Recording]:
    for first, shard in shards:
        if not shard.found:
            continue
        faults = defaultdict(list)
        with layout.folder.file(shard.name).open("rb") as file:
            for index, span in enumerate(islice(records.spans(file, shard.name), shard.found), first):
                try:
                    record = records.read(file, shard.name, *span)
                    yield episodes.decode(record, index, shard.name, layout.metadata, warn)
                except BadFile as error:
                    faults[str(error)].append(index)
        for fault, indices in faults.items():
            warn(f"{fault} {_left_out(indices)}")


def dataset(format: str, layout: Layout, episodes: Iterator[Recording], count: int) -> Dataset:
    notes = layout.metadata.notes or Notes()
    return Dataset(format, episodes, count, notes.fps, notes.names, notes.action_spec)


def read(folder: Folder, warn: Warn) -> Dataset:
    """Every split, with `train` first."""
    layout = survey(folder, warn)
    placed, first = [], 0
    for shards in layout.splits.values():
        for shard in shards:
            placed.append((first, shard))
            first += shard.places
    count = sum(shard.found for _, shard in placed)
    return dataset("rlds", layout, recordings(layout, placed, cache(warn)), count)
