"""What each step of the loop makes of its episodes. A step writes blobs, and returns what to commit."""

from collections.abc import Callable
from dataclasses import asdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from grape_app import ranking
from grape_app.context import Context, Done
from grape_app.scoring import Subject
from grape_app.train_step import train_candidate
from grape_store.tables import LabelRow, PairRow, Use
from grape_vla import gate
from grape_vla.evaluation import Outcome, compare, metrics
from grape_vla.loop import Kind, Step
from grape_vla.reward import preference
from grape_vla.score import Score, check_stages_end
from grape_vla.trajectory import HELD_OUT


def _outcomes(context: Context, policy_id: str) -> list[Outcome]:
    return [Outcome.of(each) for each in context.made[policy_id]]


def _rollout(context: Context, step: Step) -> Done:
    return Done({})


def _rank(context: Context, step: Step) -> Done:
    run = context.run
    sampled = context.store.trajectories(run.id, Use.TRAINING, iteration=step.iteration)
    ranking.add_sheets(context.store, run, sampled)
    labels = context.store.all(select(LabelRow).filter_by(run_id=run.id))
    groups = list(ranking.rank(context.scorer, run, context.objective, sampled, labels))
    by_task: dict[str, list[Score]] = {}
    for group in groups:
        by_task.setdefault(group.rows[0].task, []).extend(group.scores)
    for task, scores in by_task.items():
        check_stages_end(task, scores)
    about: dict[int, list[LabelRow]] = {}
    for label in labels:
        about.setdefault(label.trajectory_id, []).append(label)
    paired: list[PairRow] = []
    anchored: list[int] = []
    trained_on = 0
    for group in groups:
        said = [each for row in group.rows for each in about.get(row.id, ())]
        pairs, anchors = ranking.choose(group, context.config, said)
        paired += pairs
        anchored += anchors
        trained_on += sum(not pair.discarded for pair in pairs) * (group.rows[0].split != HELD_OUT)

    def write(session: Session) -> None:
        ranking.record(session, run, groups)
        session.add_all(paired)

    rollouts = metrics([Outcome.of(row) for group in groups for row in group.rows])
    return Done({"pairs": trained_on, "anchors": anchored, "rollouts": rollouts}, write)


def _gate(context: Context, step: Step) -> Done:
    run = context.run
    candidate = context.result(Kind.TRAIN, step.iteration)["candidate"]
    if candidate is None:
        lack = "no attempt won" if context.config.method == "bc" else "no attempt was preferred to another"
        reason = f"{lack}, so there was nothing to learn"
        return Done({"promoted": False, "verdict": "inconclusive", "reason": reason})
    scores = (
        context.scorer.score(context.objective, run.keypoints, list(map(Subject, context.made[policy_id])))
        for policy_id in (candidate, run.head_id)
    )
    ours, parents, bases = (_outcomes(context, each) for each in (candidate, run.head_id, run.base_id))
    decision = gate.decide(list(map(preference, *scores)), ours, parents, bases, context.config.gate.margin)
    tested = metrics(ours)
    return Done(
        asdict(decision) | {"candidate_metrics": tested, "parent_metrics": metrics(parents)},
        head=candidate if decision.promoted else None,
        evaluations={candidate: tested},
    )


def _evaluate(context: Context, step: Step) -> Done:
    run = context.run
    head, base = _outcomes(context, run.head_id), _outcomes(context, run.base_id)
    if run.evaluation_only:
        return Done(compare(head, base) if run.paired else metrics(head))
    return Done(compare(head, base), evaluations={run.head_id: metrics(head), run.base_id: metrics(base)})


STEPS: dict[Kind, Callable[[Context, Step], Done]] = {
    Kind.ROLLOUT: _rollout,
    Kind.RANK: _rank,
    Kind.TRAIN: train_candidate,
    Kind.GATE: _gate,
    Kind.EVALUATE: _evaluate,
}
