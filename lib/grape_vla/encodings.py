"""A group's frames through the frozen part of a policy, computed when asked for and kept within a cap."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from grape_vla.policies.policy import Observations, Policy
from grape_vla.trajectory import Floats

Source = Callable[[], Observations | Floats]
"""Reads a trajectory's observations or, if the rollout kept them, their encodings."""


class Encoder:
    """What is kept stays. Training goes round and round, so evicting the oldest would never give a hit."""

    def __init__(self, policy: Policy, cap: int) -> None:
        self.policy, self.room = policy, cap
        self._turn = threading.Lock()
        self._last: tuple[object, Observations | Floats] | None = None

    def encode(self, source: Source, rows: slice) -> Any:
        part = self._read(source)[rows]
        return self.policy.encode(part) if isinstance(part, Observations) else torch.from_numpy(part)

    def _read(self, source: Source) -> Observations | Floats:
        """A trajectory is read once for the pieces that it is cut into."""
        last = self._last
        if last is None or last[0] is not source:
            last = self._last = None  # So that two are never held.
            last = self._last = source, source()
        return last[1]

    def admits(self, encoded: Any) -> bool:
        size = encoded.nbytes if isinstance(encoded, Tensor) else sum(row.nbytes for row in encoded)
        with self._turn:
            if fits := size <= self.room:
                self.room -= size
        return bool(fits)


class Encodings:
    def __init__(self, encoder: Encoder, sources: Sequence[Source], lengths: Sequence[int]) -> None:
        self._encoder, self._sources, self._lengths = encoder, sources, lengths
        self._kept: dict[tuple[int, int], Any] = {}

    @torch.no_grad()
    def __getitem__(self, rows: slice) -> Any:
        if (key := (rows.start, rows.stop)) in self._kept:
            return self._kept[key]
        parts, offset = [], 0
        for source, length in zip(self._sources, self._lengths, strict=True):
            if (first := max(rows.start - offset, 0)) < (end := min(rows.stop - offset, length)):
                parts.append(self._encoder.encode(source, slice(first, end)))
            offset += length
        encoded = (
            torch.cat(parts) if isinstance(parts[0], Tensor) else [row for part in parts for row in part]
        )
        if self._encoder.admits(encoded):
            self._kept[key] = encoded
        return encoded
