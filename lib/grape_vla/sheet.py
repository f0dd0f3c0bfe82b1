"""Many trajectories' tracks side by side, so that one NumPy call measures them all."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.trajectory import NEVER, Floats, Tracks, Trajectory

_MAX_CELLS = 32_768  # Rows × trajectories. Any more, and a pass leaves the processor's cache.

Integers = NDArray[np.int64]


class Lazy(Mapping[Any, Any]):
    """Makes each value when it is first asked for. Most objectives use few of the tracks."""

    def __init__(self, names: Iterable[Any], make: Callable[[Any], Any]) -> None:
        self._made, self._make = dict.fromkeys(names), make

    def __getitem__(self, name: Any) -> Any:
        if self._made[name] is None:
            self._made[name] = self._make(name)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._made

    def __iter__(self) -> Iterator[Any]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)


@dataclass(frozen=True)
class Sheet:
    """All that scoring needs of them, but their outcomes, which a user may yet correct."""

    parts: Sequence[Tracks]
    """Of one form. Laid end to end, they hold every trajectory's rows."""
    firsts: Integers
    """Where each trajectory begins there."""
    steps: Integers
    r_self: Floats
    seen: Mapping[str, Integers]

    @classmethod
    def of(cls, trajectory: Trajectory) -> "Sheet":
        tracks = trajectory.tracks
        seen = {name: np.array([NEVER if end is None else end]) for name, end in tracks.seen.items()}
        steps, likelihood = np.array([len(tracks.times) - 1]), np.array([r_self(trajectory.log_probs)])
        return cls([tracks], np.zeros(1, np.int64), steps, likelihood, seen)

    @classmethod
    def joined(cls, sheets: Sequence["Sheet"]) -> "Sheet":
        sizes = [sum(len(part.times) for part in each.parts) for each in sheets]
        offsets = np.repeat(np.cumsum(sizes) - sizes, [len(each.steps) for each in sheets])
        return cls(
            [part for each in sheets for part in each.parts],
            np.concatenate([each.firsts for each in sheets]) + offsets,
            np.concatenate([each.steps for each in sheets]),
            np.concatenate([each.r_self for each in sheets]),
            {name: np.concatenate([each.seen[name] for each in sheets]) for name in sheets[0].seen},
        )

    def only(self, places: Sequence[int]) -> "Sheet":
        at = np.array(places)
        seen = {name: rows[at] for name, rows in self.seen.items()}
        return replace(self, firsts=self.firsts[at], steps=self.steps[at], r_self=self.r_self[at], seen=seen)

    @property
    def form(self) -> Hashable:
        """What was measured. Only sheets of one form can be joined."""
        first = self.parts[0]
        loose = {"times": first.times} | ({} if first.opening is None else {"opening": first.opening})
        kinds = (first.positions, first.pixels, loose)
        types = tuple(frozenset([(name, rows.dtype) for name, rows in kind.items()]) for kind in kinds)
        return types, frozenset(first.rotations), frozenset(self.seen), first.contacts is None

    def end_to_end(self) -> Tracks:
        return _combined(self.parts, self.seen, np.concatenate)

    def side_by_side(self) -> Tracks:
        """Each array is (rows, trajectories, …), where a short trajectory repeats its last row."""
        rows = np.minimum(np.arange(self.steps.max() + 1)[:, None], self.steps) + self.firsts

        def laid(arrays: list[Any]) -> Any:
            # In memory, a vector's parts lie apart, so that sums of them run over long stretches.
            taken = np.concatenate(arrays).T.take(rows, -1, mode="clip")  # Checking the bounds is slower.
            return taken if taken.ndim == 2 else taken.transpose(1, 2, 0)

        return _combined(self.parts, self.seen, laid)


def _combined(parts: Sequence[Tracks], seen: Mapping[str, Any], join: Callable[[list[Any]], Any]) -> Tracks:
    def named(kind: str) -> Lazy:
        return Lazy(getattr(first, kind), lambda name: join([getattr(each, kind)[name] for each in parts]))

    first, pairs = parts[0], sorted({pair for each in parts for pair in each.contacts or ()})
    contacts = Lazy(pairs, lambda pair: join([each.touching(*pair) for each in parts]))
    return Tracks(
        times=join([each.times for each in parts]),
        positions=named("positions"),
        rotations=named("rotations"),
        contacts=None if first.contacts is None else contacts,
        opening=None if first.opening is None else join([each.opening for each in parts]),
        pixels=named("pixels"),
        seen=seen,
    )


Placed = tuple[list[int], Sheet]
"""A sheet, after the places that its trajectories have in some longer list."""


def r_self(log_probs: Floats) -> float:
    """log π(ζ), under the policy that sampled ζ."""
    return float(np.sum(log_probs, dtype=np.float64))


def _joined(waiting: Sequence[Placed]) -> Placed:
    return [place for places, _ in waiting for place in places], Sheet.joined([sheet for _, sheet in waiting])


def filled(sheets: Iterable[Placed]) -> Iterator[Placed]:
    """Joins those of one form, as they come, into sheets of the size that is scored fastest."""
    waiting: dict[Hashable, tuple[list[Placed], int, int]] = {}
    for places, sheet in sheets:
        form, rows = sheet.form, int(sheet.steps.max()) + 1
        held, count, longest = waiting.get(form) or ([], 0, 0)
        if held and (count + len(places)) * max(longest, rows) > _MAX_CELLS:
            yield _joined(held)
            held, count, longest = [], 0, 0
        held.append((places, sheet))
        waiting[form] = held, count + len(places), max(longest, rows)
    yield from (_joined(held) for held, _, _ in waiting.values())
