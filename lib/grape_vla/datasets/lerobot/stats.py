"""The statistics that LeRobot's policies normalise by, gathered in constant memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_QUANTILES = (1, 10, 50, 90, 99)
_SAMPLE = 200_000
"""Numbers kept for the quantiles. The other statistics are exact."""


class Stats:
    """Of each of a column's numbers, where it is finite. One that never is gets zeros."""

    def __init__(self, width: int) -> None:
        self._rows, self._stride = 0, 1
        self._count, self._mean, self._squares = np.zeros((3, width))
        self._low, self._high = np.full((2, width), np.nan)
        self._sample: list[NDArray[np.float64]] = []
        self._kept = 0

    def add(self, rows: NDArray[Any]) -> None:
        values = np.where(np.isfinite(rows), rows.astype(float), np.nan)
        count = np.isfinite(values).sum(0)
        mean = np.nansum(values, 0) / np.maximum(count, 1)
        shift, share = mean - self._mean, count / np.maximum(self._count + count, 1)
        self._squares += np.nansum((values - mean) ** 2, 0) + shift**2 * self._count * share
        self._mean += shift * share
        self._count += count
        self._low = np.fmin(self._low, np.fmin.reduce(values))
        self._high = np.fmax(self._high, np.fmax.reduce(values))
        # At random, since every nth row can be the same step of each episode.
        draws = np.random.default_rng(self._rows)
        if len(taken := values[draws.random(len(values)) * self._stride < 1]):
            self._sample.append(taken)
        self._kept += len(taken)
        self._rows += len(values)
        while self._kept * len(self._mean) > _SAMPLE:
            self._sample = [np.concatenate(self._sample)[draws.random(self._kept) < 0.5]]
            self._kept, self._stride = len(self._sample[0]), self._stride * 2

    def summary(self, frames: int, shape: tuple[int, ...] = (-1,)) -> dict[str, Any]:
        found = {"min": self._low, "max": self._high, "mean": self._mean}
        found["std"] = np.sqrt(self._squares / np.maximum(self._count, 1))
        sample = np.concatenate(self._sample)
        sample = np.where(np.isnan(sample).all(0), self._mean, sample)
        found |= {f"q{each:02d}": np.nanpercentile(sample, each, 0) for each in _QUANTILES}
        return {key: np.nan_to_num(each).reshape(shape).tolist() for key, each in found.items()} | {
            "count": [frames]
        }
