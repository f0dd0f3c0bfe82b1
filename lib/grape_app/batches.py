"""The episodes that each step needs. They depend on the run's seed and the step's place alone."""

from collections.abc import Sequence

from grape_app.episodes import Batch, greedy, in_batches
from grape_store.tables import RunRow, StepRow, Use
from grape_vla.config import Config
from grape_vla.evaluation import spread_starts
from grape_vla.loop import Kind, Step
from grape_vla.rollout import Attempt
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import Start

USES = {Kind.ROLLOUT: Use.TRAINING, Kind.GATE: Use.PROMOTION, Kind.EVALUATE: Use.EVALUATION}


def _fresh_starts(config: Config, purpose: Purpose, task: str, count: int, iteration: int) -> list[Start]:
    seeds = scene_seeds(purpose, derive_seed(config.seed, task), count, skip=count * (iteration - 1))
    return [Start(task, seed) for seed in seeds]


def batches_of(run: RunRow, step: Step, finished: Sequence[StepRow], suite: Suite) -> list[Batch]:
    config, policies, attempts = Config.model_validate(run.config), [], []
    if step.kind is Kind.ROLLOUT:
        policies = [run.head_id]
        attempts = [
            Attempt(start, sample, derive_seed(config.seed, step.iteration, start.task, start.seed, sample))
            for start in _fresh_starts(config, Purpose.TRAINING, step.task, config.groups, step.iteration)
            for sample in range(config.group_size)
        ]
    elif step.kind is Kind.GATE:
        (trained,) = (row for row in finished if (row.kind, row.iteration) == (Kind.TRAIN, step.iteration))
        if candidate := trained.result["candidate"]:
            policies = [candidate, run.head_id, run.base_id]
        for task in config.tasks:
            attempts += greedy(
                _fresh_starts(config, Purpose.PROMOTION, task, config.gate.starts, step.iteration)
            )
    elif step.kind is Kind.EVALUATE:
        policies = [run.head_id, run.base_id]
        starts = spread_starts(
            config.tasks, config.episodes, Purpose.EVALUATION, config.evaluation_seed, run.split
        )
        attempts = greedy(starts)
    return [
        Batch(policy, batch) for policy in dict.fromkeys(policies) for batch in in_batches(attempts, suite)
    ]
