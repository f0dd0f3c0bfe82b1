"""Means over training seeds and evaluation starts, with 95% intervals that allow for the luck of both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from grape_vla.evaluation import Estimate
from grape_vla.trajectory import IN_DOMAIN
from study.cells import Cell, Json

Grid = NDArray[np.float64]
"""A row for each training seed and a column for each start. NaN is where an episode doesn't count."""
Metric = Literal["success", "collided", "steps"]
Side = Literal["before", "after"]


def estimate(grid: Grid) -> Estimate:
    """The variances of the mean over rows and of that over columns are added, which errs on the wide side.

    Satterthwaite's formula gives the degrees of freedom. One row says nothing of training's luck.
    """
    masked = np.ma.masked_invalid(grid)
    if not masked.count():
        return Estimate(None)
    centre, margins = float(masked.mean()), [masked.mean(axis).compressed() for axis in (0, 1)]
    parts = [(each.var(ddof=1) / len(each), len(each) - 1) for each in margins if len(each) > 1]
    if not (variance := sum(part for part, _ in parts)):
        return Estimate(centre, centre, centre)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    half = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return Estimate(centre, centre - half, centre + half)


def _row(episodes: Json, metric: Metric) -> Grid:
    """Rates are in percent. Only a success's steps count."""
    if metric == "steps":
        return np.where(_row(episodes, "success") > 0, np.array(episodes["steps"].split(), float), np.nan)
    return np.array([{"1": 100, "0": 0, "-": np.nan}[mark] for mark in episodes[metric]], float)


@dataclass(frozen=True)
class Runs:
    """Those of some cells that are finished, by seed."""

    results: dict[int, Json]

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Runs":
        return cls({cell.config.seed: result for cell in cells if (result := cell.result())})

    def grid(self, metric: Metric = "success", split: str = IN_DOMAIN, side: Side = "after") -> Grid:
        return np.array([_row(each[side][split], metric) for each in self.results.values()], ndmin=2)

    def gains(self, metric: Metric = "success", split: str = IN_DOMAIN) -> Grid:
        return self.grid(metric, split) - self.grid(metric, split, "before")

    def cut(self, metric: Metric) -> float:
        """In percent of the base's, on the episodes that count for both."""
        gains = self.gains(metric)
        return float(-100 * np.nansum(gains) / self.grid(metric, side="before")[~np.isnan(gains)].sum())

    def lead(self, other: "Runs", metric: Metric = "success", split: str = IN_DOMAIN) -> Grid:
        """Paired by start, and by seed, which picks the training starts."""
        shared = sorted(self.results.keys() & other.results.keys())
        ours, theirs = (Runs({seed: side.results[seed] for seed in shared}) for side in (self, other))
        return ours.grid(metric, split) - theirs.grid(metric, split)

    def curve(self) -> tuple[list[int], list[float]]:
        """The head's success by rollouts spent: on each gate's fresh starts, and last in the evaluation."""
        by_iteration = list(zip(*(each["iterations"] for each in self.results.values()), strict=True))
        spent = np.cumsum([0, *(entries[0]["rollouts"] for entries in by_iteration)]).tolist()
        rates = np.array([[each["parent_success"] for each in entries] for entries in by_iteration], float)
        return spent, [*(100 * np.ma.masked_invalid(rates).mean(1)).filled(np.nan), float(self.grid().mean())]
