"""What each step of the loop does. A step writes blobs, and returns the rows to commit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_app import episodes
from grape_app.progress import Progress
from grape_app.scoring import grouped, rank
from grape_app.workers import Bench, Workers
from grape_store.checkpoints import Files, get_policy, put_policy
from grape_store.store import Store
from grape_store.tables import (
    Json,
    PairRow,
    PolicyRow,
    Row,
    RunRow,
    ScoreRow,
    StepRow,
    TrajectoryRow,
    Use,
    new_id,
)
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla import gate
from grape_vla.config import Config
from grape_vla.evaluation import Outcome, compare, metrics, spread_starts
from grape_vla.loop import Kind, Step
from grape_vla.objectives import Objective, Plan
from grape_vla.pairs import anchors, pairs
from grape_vla.policies.policy import Observations
from grape_vla.reward import preference
from grape_vla.rollout import Attempt
from grape_vla.score import check_stages_end, score
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.trajectory import Start


@dataclass(frozen=True)
class Context:
    store: Store
    workers: Workers
    progress: Progress
    run: RunRow
    config: Config
    objective: Objective
    plans: Mapping[str, Plan]

    def files(self, policy_id: str) -> Files:
        return self.store.get(PolicyRow, policy_id).files

    def result(self, kind: Kind, iteration: int) -> Json:
        return self.store.get(StepRow, (self.run.id, iteration, kind, "")).result

    def fresh_starts(self, purpose: Purpose, task: str, count: int, iteration: int) -> list[Start]:
        seeds = scene_seeds(purpose, derive_seed(self.config.seed, task), count, skip=count * (iteration - 1))
        return [Start(task, seed) for seed in seeds]

    def title(self, step: Step, doing: str) -> str:
        return f"Iteration {step.iteration}/{self.config.iterations}: {doing}"


@dataclass(frozen=True)
class Done:
    result: Json
    rows: Sequence[Row] = ()
    head: str | None = None
    """The run's new head."""
    evaluations: Mapping[str, Json] = field(default_factory=dict)
    """Metrics, by policy version."""


def _rollout(context: Context, step: Step) -> Done:
    config, run = context.config, context.run
    attempts = [
        Attempt(start, sample, derive_seed(config.seed, step.iteration, start.task, start.seed, sample))
        for start in context.fresh_starts(Purpose.TRAINING, step.task, config.groups, step.iteration)
        for sample in range(config.group_size)
    ]
    title = context.title(step, f"sampling {step.task}")
    (made,) = episodes.run_episodes(
        context.workers, episodes.stored, [context.files(run.head_id)], attempts, context.progress, title
    )
    return Done(
        {}, [TrajectoryRow.of(each, run.id, Use.TRAINING, step.iteration, run.head_id) for each in made]
    )


def _rank(context: Context, step: Step) -> Done:
    run = context.run
    sampled = context.store.trajectories(run.id, Use.TRAINING, iteration=step.iteration)
    scores, paired, anchored = [], [], []
    groups = list(rank(context.store, sampled, context.plans, context.objective.weights))
    for task in context.config.tasks:
        check_stages_end(
            task, (each for group in groups if group.rows[0].task == task for each in group.scores)
        )
    for group in groups:
        ids = [row.id for row in group.rows]
        for trajectory_id, scored in zip(ids, group.scores, strict=True):
            terms = {
                name: value for name, value in asdict(scored).items() if name not in ("steps", "success")
            }
            scores.append(
                ScoreRow(trajectory_id=trajectory_id, objective_version=run.objective_version, **terms)
            )
        paired += [
            PairRow(
                run_id=run.id,
                iteration=step.iteration,
                chosen_id=ids[chosen],
                rejected_id=ids[rejected],
                margin=group.rewards[chosen] - group.rewards[rejected],
            )
            for chosen, rejected in pairs(group.rewards)
        ]
        anchored += [ids[index] for index in anchors(group.scores, group.rewards)]
    rollouts = metrics([Outcome.of(row) for row in sampled])
    return Done({"pairs": len(paired), "anchors": anchored, "rollouts": rollouts}, [*scores, *paired])


def _encode(bench: Bench, group: tuple[Files, Sequence[StoredTrajectory]]) -> list[NDArray[Any]]:
    """A group's encodings, from the stored pixels, then what it sampled and the log-probabilities."""
    policy, columns = bench.policy(group[0]), []
    for stored in group[1]:
        trajectory = get_trajectory(bench.blobs, stored, with_frames=True)
        encoded = policy.encode(Observations.of(trajectory)).detach().numpy()
        columns.append((encoded, trajectory.sampled, trajectory.log_probs))
    return [np.concatenate(column) for column in zip(*columns, strict=True)]


def _train(context: Context, step: Step) -> Done:
    import torch  # Here, so that listing and scoring runs never load it.

    from grape_vla.training import Group, train

    store, run, settings = context.store, context.run, context.config.training
    beaten: dict[int, list[int]] = {}
    for pair in store.pairs(run.id, step.iteration):
        beaten.setdefault(pair.chosen_id, []).append(pair.rejected_id)
    if not beaten:
        return Done({"candidate": None})
    anchored = set(context.result(Kind.RANK, step.iteration)["anchors"])
    sampled = store.trajectories(run.id, Use.TRAINING, iteration=step.iteration)
    members = [rows for rows in grouped(sampled) if any(row.id in beaten for row in rows)]
    files, groups = context.files(run.head_id), []
    with context.progress.bar(context.title(step, "reading frames"), len(members)) as advance:
        work = [(files, [row.stored for row in rows]) for rows in members]
        for rows, arrays in zip(members, context.workers.map(_encode, work), strict=True):
            index = {row.id: at for at, row in enumerate(rows)}
            encoded, tokens, log_probs = map(torch.from_numpy, arrays)
            groups.append(
                Group(
                    encoded,
                    tokens,
                    log_probs,
                    lengths=torch.tensor([row.steps for row in rows]),
                    pairs=[
                        (at, index[loser]) for winner, at in index.items() for loser in beaten.get(winner, ())
                    ],
                    anchors=[at for row_id, at in index.items() if row_id in anchored],
                )
            )
            advance()
    policy = get_policy(store.blobs, files)
    rng = np.random.default_rng(derive_seed(context.config.seed, step.iteration, "train"))
    with context.progress.bar(context.title(step, "training"), settings.max_batches) as advance:
        update = train(policy, groups, settings, rng, advance)
    candidate = PolicyRow(
        id=new_id("policy"),
        origin="align",
        files=put_policy(store.blobs, policy),
        parent_id=run.head_id,
        objective_version=run.objective_version,
        run_id=run.id,
        iteration=step.iteration,
    )
    return Done({"candidate": candidate.id, **asdict(update)}, [candidate])


def _gate(context: Context, step: Step) -> Done:
    config, run = context.config, context.run
    candidate = context.result(Kind.TRAIN, step.iteration)["candidate"]
    if candidate is None:
        reason = "no attempt was preferred to another, so there was nothing to learn"
        return Done({"promoted": False, "verdict": "inconclusive", "reason": reason})
    starts = [
        start
        for task in config.tasks
        for start in context.fresh_starts(Purpose.PROMOTION, task, config.gate.starts, step.iteration)
    ]
    sides = episodes.run_episodes(
        context.workers,
        episodes.trajectories,
        [context.files(policy_id) for policy_id in (candidate, run.head_id, run.base_id)],
        episodes.greedy(starts),
        context.progress,
        context.title(step, "testing the candidate"),
    )
    scores = [[score(each, context.plans[each.start.task]) for each in side] for side in sides[:2]]
    ours, parents, bases = ([Outcome.of(each) for each in side] for side in sides)
    decision = gate.decide(list(map(preference, *scores)), ours, parents, bases, config.gate.margin)
    tested = metrics(ours)
    return Done(
        asdict(decision) | {"candidate_metrics": tested, "parent_metrics": metrics(parents)},
        head=candidate if decision.promoted else None,
        evaluations={candidate: tested},
    )


def _evaluate(context: Context, step: Step) -> Done:
    config, run = context.config, context.run
    starts = spread_starts(config.tasks, config.episodes, Purpose.EVALUATION, config.evaluation_seed)
    sides = episodes.run_episodes(
        context.workers,
        episodes.stored,
        [context.files(run.head_id), context.files(run.base_id)],
        episodes.greedy(starts),
        context.progress,
        "Final evaluation",
    )
    made = dict(zip((run.head_id, run.base_id), sides, strict=True))
    outcomes = {policy_id: [Outcome.of(each) for each in side] for policy_id, side in made.items()}
    return Done(
        compare(outcomes[run.head_id], outcomes[run.base_id]),
        [
            TrajectoryRow.of(each, run.id, Use.EVALUATION, step.iteration, by)
            for by in made
            for each in made[by]
        ],
        evaluations={policy_id: metrics(side) for policy_id, side in outcomes.items()},
    )


STEPS: dict[Kind, Callable[[Context, Step], Done]] = {
    Kind.ROLLOUT: _rollout,
    Kind.RANK: _rank,
    Kind.TRAIN: _train,
    Kind.GATE: _gate,
    Kind.EVALUATE: _evaluate,
}
