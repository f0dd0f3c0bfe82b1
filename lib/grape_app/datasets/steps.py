"""The loop's steps where there is no suite: recordings stand in for rollouts, held-out groups for trials."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from grape_app.context import Context, Done, title
from grape_app.datasets.episodes import get_recorded
from grape_app.datasets.launching import held_out, select_groups
from grape_app.datasets.scoring import needs_sight
from grape_app.ranking import paired_groups
from grape_store.checkpoints import get_policy
from grape_store.listing import tally
from grape_store.store import found
from grape_store.tables import Json, LabelRow, PolicyRow, TrajectoryRow, Use, new_id
from grape_store.trajectories import get_trajectory, put_clips, put_trajectory
from grape_vla.loop import Kind, Step
from grape_vla.seeds import derive_seed
from grape_vla.trajectory import HELD_OUT, RECORDED, Start, Trajectory

if TYPE_CHECKING:
    from grape_vla.policies.policy import Tokenizing


@dataclass(frozen=True)
class _Material:
    count: int
    episodes: Iterator[tuple[int, Trajectory, str | None]]
    """Each one's number, its trajectory with frames, and their blob."""
    labels: list[Json]
    """Of pairs and boundaries, with episodes' numbers for trajectories' ids."""
    left_out: dict[str, int]


def _renumbered(label: Json, numbers: dict[int, int]) -> Json:
    return label | {key: numbers[label[key]] for key in ("trajectory", "chosen", "rejected") if key in label}


def _from_dataset(context: Context) -> _Material:
    store, config = context.store, context.config
    selected = select_groups(
        store, config, store.get(PolicyRow, context.run.base_id), needs_sight(context.objective)
    )
    match, apart = selected.match, held_out(selected.groups, config.held_out, config.seed)

    def episodes() -> Iterator[tuple[int, Trajectory, str | None]]:
        for place, group in enumerate(selected.groups):
            start = Start(group[0].task, group[0].episode, HELD_OUT if place in apart else RECORDED)
            for sample, row in enumerate(group):
                recorded = match.with_frames(row, get_recorded(store.blobs, match.layout, row, start, sample))
                yield row.episode, recorded, put_clips(store.blobs, match.clips(row), context.run.id)

    sides = ({row.chosen: row.episode for row in group} for group in selected.groups)
    pairs = [
        {"kind": "pair", "chosen": each[True], "rejected": each[False], "discard": False}
        for each in sides
        if {True, False} <= each.keys()
    ]
    return _Material(sum(map(len, selected.groups)), episodes(), pairs, selected.left_out)


def _from_iteration(context: Context, iteration: int) -> _Material:
    """So a run keeps its groups, and what it holds out, whatever becomes of the dataset."""
    store, run = context.store, context.run
    rows = store.trajectories(run.id, Use.TRAINING, iteration=iteration)
    numbers = {row.id: row.episode or 0 for row in rows}
    labels = store.all(select(LabelRow).filter_by(run_id=run.id).where(LabelRow.subject != "outcome"))
    return _Material(
        len(rows),
        ((numbers[row.id], get_trajectory(store.blobs, row.stored, True), row.frames_key) for row in rows),
        [
            _renumbered(each.content, numbers) | {"subject": each.subject}
            for each in labels
            if each.trajectory_id in numbers
        ],
        context.result(Kind.ROLLOUT, iteration)["left_out"],
    )


def _policy(context: Context, policy_id: str) -> "Tokenizing":
    from grape_vla.offline import tokenizing

    return tokenizing(get_policy(context.store.blobs, context.store.get(PolicyRow, policy_id).files))


def _add_label(session: Session, run_id: str, content: Json) -> None:
    subject = content.pop("subject", None)
    if content["kind"] == "pair":
        first, second = sorted((content["chosen"], content["rejected"]))
        about = {"trajectory_id": first, "subject": f"pair {second}"}
    else:
        about = {"trajectory_id": content["trajectory"], "subject": subject}
    session.add(LabelRow(id=new_id("label", 8), run_id=run_id, content=content, **about))


def _replay(context: Context, step: Step) -> Done:
    from grape_vla.offline import replayed

    blobs, run = context.store.blobs, context.run
    material = _from_dataset(context) if step.iteration == 1 else _from_iteration(context, step.iteration - 1)
    policy, rows, clipped = _policy(context, run.head_id), dict[int, TrajectoryRow](), 0
    with context.progress.bar(title(run, step), material.count) as advance:
        for episode, recorded, frames_key in material.episodes:
            made, count = replayed(policy, recorded)
            stored = replace(put_trajectory(blobs, replace(made, frames=None), run.id), frames_key=frames_key)
            rows[episode] = TrajectoryRow.of(stored, run.id, Use.TRAINING, step.iteration, run.head_id)
            rows[episode].episode, clipped = episode, clipped + count
            advance()

    def write(session: Session) -> None:
        session.add_all(rows.values())
        tally(session, run.id, Use.TRAINING, step.iteration)
        ids = {episode: row.id for episode, row in rows.items()}
        for content in material.labels:
            _add_label(session, run.id, _renumbered(content, ids))

    share = clipped / sum(row.steps for row in rows.values())
    return Done({"episodes": len(rows), "clipped": share, "left_out": material.left_out}, write)


def _measured(context: Context, step: Step, policy_id: str, reference_id: str) -> Json:
    from grape_vla.offline import compare

    store, run = context.store, context.run
    groups = paired_groups(store, run, step.iteration, held_out=True)
    policy, reference = _policy(context, policy_id), _policy(context, reference_id)
    with context.progress.bar(title(run, step), len(groups)) as advance:

        def read() -> Iterator[tuple[list[Callable[[], Trajectory]], list[tuple[int, int]]]]:
            for rows, pairs in groups:
                yield [partial(get_trajectory, store.blobs, row.stored, True) for row in rows], pairs
                advance()

        return compare(
            policy, reference, read(), np.random.default_rng(derive_seed(context.config.seed, "kl"))
        )


def _mark(context: Context, policy_id: str, measured: Json) -> Callable[[Session], None]:
    def write(session: Session) -> None:
        found(session, PolicyRow, policy_id).offline = {"dataset": context.run.dataset, "held_out": measured}

    return write


def _gate(context: Context, step: Step) -> Done:
    """Recordings can show that a candidate is worse, but never that it does better on a robot."""
    if (candidate := context.result(Kind.TRAIN, step.iteration)["candidate"]) is None:
        reason = (
            "no episode was preferred to another in its group. Label outcomes, or give the objective costs"
        )
        return Done({"promoted": False, "verdict": "inconclusive", "reason": reason})
    measured = _measured(context, step, candidate, context.run.head_id)
    verdict, reason = "inconclusive", "no held-out group has a pair to measure it on"
    if measured["pairs"]:
        low, high = measured["interval"]["low"], measured["interval"]["high"]
        verdict = "better" if low > 0.5 else "worse" if high < 0.5 else verdict
        reason = f"its held-out preference accuracy is {measured['accuracy']:.0%}"
        reason += f", which {measured['groups']} groups can't tell from chance" * (verdict == "inconclusive")
    result = {"promoted": verdict != "worse", "verdict": verdict, "reason": reason, "held_out": measured}
    return Done(result, _mark(context, candidate, measured), candidate if result["promoted"] else None)


def _evaluate(context: Context, step: Step) -> Done:
    run, gate = context.run, context.result(Kind.GATE, step.iteration)
    if run.head_id == run.base_id:
        return Done({"held_out": None})
    if gate["promoted"] and context.store.get(PolicyRow, run.head_id).parent_id == run.base_id:
        return Done({"held_out": gate["held_out"]})
    measured = _measured(context, step, run.head_id, run.base_id)
    return Done({"held_out": measured}, _mark(context, run.head_id, measured))


OFFLINE_STEPS: dict[Kind, Callable[[Context, Step], Done]] = {
    Kind.ROLLOUT: _replay,
    Kind.GATE: _gate,
    Kind.EVALUATE: _evaluate,
}
