"""Scores all of a sheet's trajectories at once. A score is the same, to the last bit, on any sheet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from grape_vla.costs import Span
from grape_vla.costs.functions import Value
from grape_vla.objectives.objective import Cost
from grape_vla.objectives.plan import Plan, PlannedStage
from grape_vla.score import MOST_CHARGED, UNFINISHED, UNREACHED, Score, StageScore
from grape_vla.sheet import Sheet
from grape_vla.trajectory import Floats, Trajectory

Ends = Mapping[str, int]
"""The steps at which a user says that stages ended, by name. They outrank `until`."""


def _excess(values: Floats, cost: Cost) -> Value:
    """`score.excess` of each."""
    over = 0.0 if cost.at_most is None else values - cost.at_most
    under = 0.0 if cost.at_least is None else cost.at_least - values
    return np.where(np.isnan(values), np.inf, cost.weight * np.maximum(np.maximum(over, under), 0))


def _bounded(amounts: Floats) -> Value:
    amounts = np.minimum(amounts, MOST_CHARGED)
    return amounts / (1 + amounts)


class Table:
    """The scores, as arrays with a row for each trajectory. Building `Score`s takes longer than this."""

    def __init__(
        self, sheet: Sheet, plan: Plan, outcomes: Sequence[bool | None], labelled: Mapping[int, Ends]
    ) -> None:
        """`labelled` is by row."""
        count, whole = len(outcomes), Span(sheet.side_by_side(), 0, sheet.steps)
        self.outcomes, self.steps, self.r_self = outcomes, sheet.steps, sheet.r_self
        self._names = [
            (stage.name, [each.cost.name or each.cost.expression for each in stage.costs])
            for stage in plan.stages
        ]
        self.finished = np.zeros(count, int)
        """How many stages."""
        self.ends = np.repeat(sheet.steps[:, None], len(plan.stages), 1)
        self.costs = np.full(self.ends.shape, UNREACHED)
        self.values = [np.full((count, len(stage.costs)), np.nan) for stage in plan.stages]
        self.gap = np.zeros(count)
        with np.errstate(all="ignore"):
            for number, stage in enumerate(plan.stages):
                if (self.finished == number).any():
                    self._go_through(whole, number, stage, labelled)
        self.r_ext = list(map(math.exp, (-self.costs.cumsum(1)[:, -1]).tolist()))
        self.breach = np.full(count, -1)
        if plan.limits:  # Row 0 is before any step, so it stands for none.
            broken = np.logical_or.reduce([limit(whole) for limit in plan.limits]) & whole.steps
            self.breach += broken.argmax(0)

    def _go_through(
        self, whole: Span, number: int, stage: PlannedStage, labelled: Mapping[int, Ends]
    ) -> None:
        last = self.steps
        start = self.ends[:, number - 1].copy() if number else np.zeros_like(last)
        asked = replace(whole, stage=stage.name)
        ahead = whole.up_to_end & (whole.index >= start.astype(np.int32))
        if stage.until and number < len(self._names) - 1:
            met = stage.until(asked) & ahead
            ended, end = met.any(0), met.argmax(0)
            for row, ends in labelled.items():
                if stage.name in ends:
                    ended[row], end[row] = True, min(max(ends[stage.name], int(start[row])), int(last[row]))
        else:
            ended, end = np.array(self.outcomes, bool), last
            if None in self.outcomes:  # With no outcome to go by, the stage is held to its condition alone.
                unknown = np.array([outcome is None for outcome in self.outcomes])
                ended |= unknown & ((stage.until(asked) & ahead).any(0) if stage.until else True)
        reached = self.finished == number
        done, stuck = reached & ended, reached & ~ended
        if stage.until and stuck.any():
            self.gap[stuck] = np.where(ahead[:, stuck], stage.until.gap(asked, stuck), np.inf).min(0)
        self.costs[stuck, number] = UNFINISHED + _bounded(self.gap[stuck])
        if done.any():
            self.finished += done
            self.ends[done, number] = end[done]
            span, total = replace(whole, start=start, end=self.ends[:, number].copy()), np.zeros(len(last))
            for column, planned in zip(self.values[number].T, stage.costs, strict=True):
                column[:] = planned.expression(span)
                total += _excess(column, planned.cost)
            self.costs[done, number] = _bounded(total[done])

    def score(self, row: int) -> Score:
        stages, start, finished = [], 0, int(self.finished[row])
        each = zip(self._names, self.ends[row].tolist(), self.costs[row].tolist(), self.values, strict=True)
        for number, ((name, names), end, cost, measured) in enumerate(each):
            values = {}
            if names and number < finished:
                numbers = [value if math.isfinite(value) else None for value in measured[row].tolist()]
                values = dict(zip(names, numbers, strict=True))
            stages.append(StageScore(name, start, start := end, number < finished, cost, values))
        breach = int(self.breach[row])
        return Score(
            stages=tuple(stages),
            steps=int(self.steps[row]),
            success=self.outcomes[row],
            r_self=float(self.r_self[row]),
            r_ext=self.r_ext[row],
            gap=float(self.gap[row]),
            breach=None if breach < 0 else breach,
        )


def score(trajectory: Trajectory, plan: Plan, ends: Ends | None = None) -> Score:
    return Table(Sheet.of(trajectory), plan, [trajectory.success], {0: ends or {}}).score(0)
