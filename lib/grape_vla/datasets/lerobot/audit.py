"""Sets what a dataset claims against what its files hold, and says each difference once."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import groupby

from grape_vla.datasets.folder import BadFile
from grape_vla.datasets.lerobot.catalogue import Entry
from grape_vla.datasets.lerobot.info import INFO, Info, integer, mapping
from grape_vla.datasets.lerobot.tables import episode_in, place_in
from grape_vla.datasets.recording import Warn

_MAX_RANGES = 12


def listed(indices: Iterable[int]) -> str:
    """Such as `episodes 0-3, 7`."""
    ordered = sorted(set(indices))
    runs = [[each for _, each in run] for _, run in groupby(enumerate(ordered), lambda at: at[1] - at[0])]
    ranges = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_MAX_RANGES]]
    more = f" and {sum(map(len, runs[_MAX_RANGES:]))} more" if runs[_MAX_RANGES:] else ""
    return f"episode{'s' if ordered[1:] else ''} {', '.join(ranges)}{more}"


class Audit:
    def __init__(self, warn: Warn) -> None:
        self.lengths: dict[int, int] = {}
        """Of the episodes whose rows were found."""
        self._warn = warn
        self._said: set[str] = set()
        self._unreadable: list[str] = []
        self._notes: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._faults: dict[str, tuple[str, list[int]]] = {}

    def once(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            self._warn(warning)

    def note(self, index: int, before: str, after: str = ".") -> None:
        """At the end, the episodes of which the same is noted are listed between the two texts."""
        self._notes[before, after].append(index)

    def leave_out(self, index: int, file: str, fault: BadFile) -> None:
        self._faults.setdefault(file, (str(fault), []))[1].append(index)

    def unreadable(self, file: str, fault: BadFile, partly: bool) -> None:
        self._unreadable.append(file)
        self._warn(f"{fault} {'The rest of its' if partly else 'Its'} episodes are left out.")

    def finish(self, info: Info, entries: Mapping[int, Entry], found: Mapping[str, Collection[int]]) -> None:
        """`found` has more totals, each with the counts that would be right. The first is the files' own."""
        for fault, indices in self._faults.values():
            self._warn(f"{fault} Left out: {listed(indices)}.")
        for (before, after), indices in self._notes.items():
            everywhere = len(indices) == len(self.lengths) > 1
            self._warn(f"{before} {'every episode' if everywhere else listed(indices)}{after}")
        absent = entries.keys() - self.lengths.keys()
        named = {*map(episode_in, self._unreadable), *map(place_in, self._unreadable)} - {None}
        if missing := [index for index in absent if not {index, entries[index].place} & named]:
            self._warn(f"No data file has {listed(missing)}, which meta lists. Is the download partial?")
        if self._unreadable:
            return
        # A total that is right for the whole dataset isn't a second fault of a partial download.
        episodes, frames = len(self.lengths), sum(self.lengths.values())
        listed_frames = sum(entry.length or 0 for entry in entries.values())
        totals = {"episodes": (episodes, episodes + len(absent)), "frames": (frames, listed_frames or frames)}
        for name, right in (totals | dict(found)).items():
            if (stated := integer(info.stated.get(f"total_{name}"))) is not None and stated not in right:
                self._warn(f"{INFO} gives total_{name} as {stated}, but the files hold {next(iter(right))}.")
        last = max([*self.lengths, *entries], default=-1)
        for name, split in mapping(info.stated.get("splits")).items():
            if (ends := re.fullmatch(r"\d+:(\d{1,12})", str(split))) and int(ends[1]) > last + 1:
                self._warn(f"{INFO} gives the split {name} as {split}, but the last episode is {last}.")
