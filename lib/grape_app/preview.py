"""How a draft would rank a run's attempts. The measurements are kept, so a moved slider only charges them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pydantic import BaseModel
from sqlalchemy import func, select

from grape_app import ranking
from grape_app.scoring import Scorer, Subject
from grape_store.store import Store
from grape_store.tables import LabelRow, RunRow, StepRow, TrajectoryRow, Use
from grape_vla.errors import Conflict
from grape_vla.loop import Kind
from grape_vla.objectives import Objective, make_plans
from grape_vla.pairs import MIN_MARGIN, pairs
from grape_vla.recharging import is_rechargeable, measuring, placed, recharged
from grape_vla.reward import rewards
from grape_vla.score import Score, excess

MAX_ATTEMPTS = 3000
_SHOWN_GROUPS = 24
_BINS = 32


class Moved(BaseModel, use_attribute_docstrings=True):
    id: int
    success: bool | None
    collided: bool | None
    steps: int
    rank: int
    """In its group, from 1."""
    was: int


class MovedGroup(BaseModel):
    iteration: int
    task: str
    instruction: str
    attempts: list[Moved]


class Favourites(BaseModel):
    """Of the first attempt in each group."""

    success_rate: float | None
    collision_rate: float | None
    mean_steps: float


class Spread(BaseModel, use_attribute_docstrings=True):
    """What one cost measured, in every finished stage where it applies."""

    stage: int | None
    cost: int
    """Its place in the objective. `stage` is null for a cost of every stage."""
    low: float
    high: float
    counts: list[int]
    """In equal bins from `low` to `high`. The outermost 1% at each end is in the last bin there."""
    charged: float
    """The share that is on the wrong side of the threshold."""


class Preview(BaseModel, use_attribute_docstrings=True):
    attempts: int
    rose: int
    fell: int
    pairs: int
    reversed: int
    """Of the draft's pairs, those that the other objective has the other way round."""
    before: Favourites
    after: Favourites
    spreads: list[Spread]
    groups: list[MovedGroup]
    """Those that changed most. First come those whose best attempt is a success, and ended differently."""


@dataclass(frozen=True)
class _Sample:
    """Says which attempts are ranked. It changes whenever they, or their labels, do."""

    run_id: str
    tasks: tuple[str, ...]
    iterations: int
    labels: tuple[str, ...]


@dataclass(frozen=True)
class _Attempts:
    groups: list[list[TrajectoryRow]]
    subjects: list[Subject]


def _ranks(rewarded: Sequence[float]) -> list[int]:
    return [1 + sum(other > own for other in rewarded) for own in rewarded]


def _favourites(groups: Sequence[Sequence[TrajectoryRow]], rewarded: Sequence[list[float]]) -> Favourites:
    best = [group[own.index(max(own))] for group, own in zip(groups, rewarded, strict=True)]
    collided = [row.collided for row in best if row.collided is not None]
    outcomes = [outcome for row in best if (outcome := row.stored.success) is not None]
    return Favourites(
        success_rate=np.mean(outcomes) if outcomes else None,
        collision_rate=np.mean(collided) if collided else None,
        mean_steps=np.mean([row.steps for row in best]),
    )


def _spreads(objective: Objective, measured: Sequence[Score]) -> list[Spread]:
    values: dict[str, list[float]] = {}
    for stage in (stage for score in measured for stage in score.stages):
        for name, value in stage.values.items():
            if value is not None and abs(value) < 1e12:
                values.setdefault(name, []).append(value)
    spreads = []
    for place, cost in placed(objective):
        if own := values.get(place.name):
            low, high = np.quantile(own, [0.01, 0.99])
            high = high if high - low > 1e-9 * max(abs(low), 1) else low + (abs(low) or 1)
            counts = np.histogram(np.clip(own, low, high), _BINS, (low, high))[0].tolist()
            charged = sum(excess(value, cost) > 0 for value in own) / len(own)
            spreads.append(Spread(**vars(place), low=low, high=high, counts=counts, charged=charged))
    return spreads


def _moved(group: Sequence[TrajectoryRow], was: Sequence[int], now: Sequence[int]) -> MovedGroup:
    attempts = [
        Moved(
            id=row.id, success=row.stored.success, collided=row.collided, steps=row.steps, rank=new, was=old
        )
        for row, old, new in zip(group, was, now, strict=True)
    ]
    first, ranked = group[0], sorted(attempts, key=lambda each: each.rank)
    return MovedGroup(
        iteration=first.iteration, task=first.task, instruction=first.instruction, attempts=ranked
    )


def _telling(group: Sequence[TrajectoryRow], was: list[int], now: list[int]) -> tuple[bool, bool, int]:
    """How failures rank among themselves says little about what the policy would learn to do."""
    old, new = ((row.stored.success, row.collided) for row in (group[was.index(1)], group[now.index(1)]))
    moved = sum(abs(a - b) for a, b in zip(was, now, strict=True))
    return bool(new[0]) and moved > 0, new != old, moved


class Previewer:
    def __init__(self, store: Store, scorer: Scorer) -> None:
        self._store, self._scorer = store, scorer
        self._attempts = lru_cache(4)(self._read)
        self._measured = lru_cache(8)(self._measure)
        self._rewarded = lru_cache(8)(self._reward)

    def _sample(self, run: RunRow, tasks: Sequence[str]) -> _Sample:
        """The run's first iterations, where its policy was most like the one that a new run starts from."""
        ranked = select(func.max(StepRow.iteration)).filter_by(run_id=run.id, kind=Kind.RANK)
        labels = select(LabelRow.id).filter_by(run_id=run.id).where(LabelRow.subject.not_like("pair %"))
        enough = math.ceil(MAX_ATTEMPTS / (len(tasks) * run.config["groups"] * run.config["group_size"]))
        with self._store.reading() as session:
            if not (last := session.scalar(ranked)):
                raise Conflict(f"{run.id} has no ranked attempts yet.")
            return _Sample(run.id, tuple(tasks), min(last, enough), tuple(sorted(session.scalars(labels))))

    def _read(self, sample: _Sample) -> _Attempts:
        store, row = self._store, TrajectoryRow
        query = (
            select(row)
            .filter_by(run_id=sample.run_id, use=Use.TRAINING)
            .where(row.task.in_(sample.tasks), row.iteration <= sample.iterations)
            .order_by(row.iteration, row.seed, row.task)
            .limit(MAX_ATTEMPTS - MAX_ATTEMPTS % store.get(RunRow, sample.run_id).config["group_size"])
        )
        groups = ranking.grouped(store.all(query), sample.tasks)
        labels = store.all(select(LabelRow).filter_by(run_id=sample.run_id))
        return _Attempts(groups, ranking.subjects_of((row for group in groups for row in group), labels))

    def _score(self, sample: _Sample, objective: Objective, subjects: Sequence[Subject]) -> list[Score]:
        return list(self._scorer.score(objective, self._store.get(RunRow, sample.run_id).keypoints, subjects))

    def _measure(self, sample: _Sample, bare: Objective) -> list[Score]:
        return self._score(sample, bare, self._attempts(sample).subjects)

    def _reward(self, sample: _Sample, objective: Objective) -> list[list[float]]:
        attempts, measured = self._attempts(sample), self._measured(sample, measuring(objective))
        costs = {place.name: cost for place, cost in placed(objective)}
        odd = [s for s, score in zip(attempts.subjects, measured, strict=True) if not is_rechargeable(score)]
        afresh = iter(self._score(sample, objective, odd))
        scores = (recharged(score, costs) if is_rechargeable(score) else next(afresh) for score in measured)
        return [rewards([next(scores) for _ in group], objective.weights) for group in attempts.groups]

    def preview(self, run: RunRow, draft: Objective, against: Objective) -> Preview:
        """On the run's tasks that both are for."""
        tasks = draft.covered(run.keypoints, against.covered(run.keypoints, run.config["tasks"]))
        for objective in (draft, against):
            make_plans(objective, run.keypoints, tasks)
        sample = self._sample(run, tasks)
        groups = self._attempts(sample).groups
        before, after = self._rewarded(sample, against), self._rewarded(sample, draft)
        was, now = list(map(_ranks, before)), list(map(_ranks, after))
        moves = [np.subtract(old, new) for old, new in zip(was, now, strict=True)]
        old_margins = [
            old[a] - old[b]
            for group, old, new in zip(groups, before, after, strict=True)
            for a, b in pairs(new, [row.stored.success for row in group])
        ]
        every_move = np.concatenate(moves)
        most = sorted(zip(groups, was, now, strict=True), key=lambda each: _telling(*each), reverse=True)
        return Preview(
            attempts=len(every_move),
            rose=(every_move > 0).sum(),
            fell=(every_move < 0).sum(),
            pairs=len(old_margins),
            reversed=sum(margin < -MIN_MARGIN for margin in old_margins),
            before=_favourites(groups, before),
            after=_favourites(groups, after),
            spreads=_spreads(draft, self._measured(sample, measuring(draft))),
            groups=[_moved(*each) for each in most[:_SHOWN_GROUPS]],
        )
