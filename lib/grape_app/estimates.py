"""How long a run will take, from how long the same steps took here."""

import math
from collections.abc import Mapping
from statistics import median
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import func, select

from grape_store.store import Store
from grape_store.tables import JobRow, RunRow, Status, StepRow
from grape_vla.config import Config
from grape_vla.loop import Kind

_RECENT_RUNS = 5
_REFERENCE: Mapping[str, Mapping[Kind, float]] = {
    "tabletop": {
        Kind.ROLLOUT: 0.045,
        Kind.RANK: 0.001,
        Kind.TRAIN: 0.011,
        Kind.GATE: 0.04,
        Kind.EVALUATE: 0.04,
    }
}
"""Seconds for each unit of work, on two cores."""


class Forecast(BaseModel, use_attribute_docstrings=True):
    config: Config
    """With the defaults filled in."""
    attempts: int
    seconds: float | None
    """If nothing else is running, and without pauses for review. Null with nothing to go by."""
    basis: Literal["earlier runs", "reference"] | None
    """`reference` is the built-in policy on two cores."""


def _work(config: Config, kind: Kind, iteration: int) -> float:
    """Of one iteration's steps of a kind, in episodes."""
    tasks = len(config.tasks)
    attempts = tasks * config.groups * config.group_size
    if kind is Kind.TRAIN:  # It reads every attempt, and then takes its batches.
        batch = min(config.training.batch_groups * config.group_size, attempts)
        epochs = config.training.max_epochs or math.inf
        return attempts + min(config.training.max_batches * batch, epochs * attempts) / 12
    if kind is Kind.GATE:  # At first, the parent is the base.
        return tasks * config.gate.starts * min(iteration + 1, 3)
    return 2 * config.episodes if kind is Kind.EVALUATE else attempts


def _phase_seconds(store: Store, run: RunRow) -> dict[tuple[Kind, int], float]:
    """Of whole iterations. Jobs say how long a phase would have taken with the workers to itself."""
    steps = store.steps(run.id)
    whole = {step.iteration for step in steps if step.kind == Kind.GATE}
    seconds: dict[tuple[Kind, int], float] = {}
    for step in (step for step in steps if step.iteration in whole):
        phase = Kind(step.kind), step.iteration
        seconds[phase] = seconds.get(phase, 0) + step.seconds
    busy = func.sum(JobRow.finished_at - JobRow.started_at) / func.count(JobRow.worker.distinct())
    jobs = select(JobRow.kind, JobRow.iteration, busy).filter_by(run_id=run.id, status=Status.SUCCEEDED)
    with store.reading() as session:
        alone = {(k, i): s for k, i, s in session.execute(jobs.group_by(JobRow.kind, JobRow.iteration))}
    return {phase: min(took, alone.get(phase) or took) for phase, took in seconds.items()}


def _rates(store: Store, suite: str) -> dict[Kind, float]:
    alike = select(RunRow).where(RunRow.config["suite"].as_string() == suite)
    begun = alike.where(RunRow.id.in_(select(StepRow.run_id).filter_by(kind=Kind.GATE)))
    seen: dict[Kind, list[float]] = {}
    for run in store.all(begun.order_by(RunRow.created_at.desc()).limit(_RECENT_RUNS)):
        config = Config.model_validate(run.config)
        for (kind, iteration), took in _phase_seconds(store, run).items():
            seen.setdefault(kind, []).append(took / _work(config, kind, iteration))
    rates = {kind: median(each) for kind, each in seen.items()}
    return rates and {Kind.EVALUATE: rates[Kind.ROLLOUT]} | rates


def estimate(store: Store, run: RunRow) -> Forecast:
    config = Config.model_validate(run.config)
    attempts = config.iterations * len(config.tasks) * config.groups * config.group_size
    measured = {} if run.dataset else _rates(store, config.suite)
    if not (rates := measured or _REFERENCE.get(config.suite)):
        return Forecast(config=config, attempts=attempts, seconds=None, basis=None)
    seconds = sum(
        rate * _work(config, kind, iteration)
        for kind, rate in rates.items()
        for iteration in range(1, 1 + (1 if kind is Kind.EVALUATE else config.iterations))
    )
    return Forecast(
        config=config, attempts=attempts, seconds=seconds, basis="earlier runs" if measured else "reference"
    )
