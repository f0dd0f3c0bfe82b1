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


def _batches(policies: Sequence[str], attempts: Sequence[Attempt], suite: Suite) -> list[Batch]:
    parts = [tuple(part) for part in in_batches(attempts, suite)]
    return [Batch(policy, part) for policy in dict.fromkeys(policies) for part in parts]


def _rollouts(run: RunRow, config: Config, iteration: int, task: str, suite: Suite) -> list[Batch]:
    attempts = [
        Attempt(start, sample, derive_seed(config.seed, iteration, start.task, start.seed, sample))
        for start in _fresh_starts(config, Purpose.TRAINING, task, config.groups, iteration)
        for sample in range(config.group_size)
    ]
    return _batches([run.head_id], attempts, suite)


def _trials(policies: Sequence[str], config: Config, iteration: int, suite: Suite) -> list[Batch]:
    starts = [
        start
        for task in config.tasks
        for start in _fresh_starts(config, Purpose.PROMOTION, task, config.gate.starts, iteration)
    ]
    return _batches(policies, greedy(starts), suite)


def batches_of(run: RunRow, step: Step, finished: Sequence[StepRow], suite: Suite) -> list[Batch]:
    config = Config.model_validate(run.config)
    if step.kind is Kind.ROLLOUT:
        return _rollouts(run, config, step.iteration, step.task, suite)
    if step.kind is Kind.GATE:
        (trained,) = (row for row in finished if (row.kind, row.iteration) == (Kind.TRAIN, step.iteration))
        if candidate := trained.result["candidate"]:
            return _trials([candidate, run.head_id, run.base_id], config, step.iteration, suite)
    if step.kind is Kind.EVALUATE:
        starts = spread_starts(
            config.tasks, config.episodes, Purpose.EVALUATION, config.evaluation_seed, run.split
        )
        return _batches([run.head_id, run.base_id], greedy(starts), suite)
    return []


def batches_after(run: RunRow, waiting: Sequence[Step], suite: Suite) -> list[Batch]:
    """Those of later steps that depend on nothing unfinished, and so can be played meanwhile.

    The gate's go unused if there turns out to be no candidate, which is too dear where a robot may play.
    """
    config, step = Config.model_validate(run.config), waiting[0]
    if suite.joined or step.kind not in (Kind.ROLLOUT, Kind.RANK, Kind.TRAIN):
        return []
    sampled = [
        each for later in waiting[1:2] for each in _rollouts(run, config, step.iteration, later.task, suite)
    ]
    return sampled or _trials([run.head_id, run.base_id], config, step.iteration, suite)
