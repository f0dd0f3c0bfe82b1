"""The step that trains: from an iteration's pairs and stored frames to a candidate."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_app.context import Context, Done, title
from grape_app.ranking import grouped
from grape_app.workers import Bench
from grape_store.checkpoints import Files, get_policy, put_policy
from grape_store.tables import PolicyRow, Use, new_id
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.loop import Kind, Step
from grape_vla.policies.policy import Observations
from grape_vla.seeds import derive_seed


def _encode(bench: Bench, group: tuple[Files, Sequence[StoredTrajectory]]) -> list[NDArray[Any]]:
    """A group's encodings, from the stored pixels, then what it sampled and the log-probabilities."""
    policy, columns = bench.policy(group[0]), []
    for stored in group[1]:
        trajectory = get_trajectory(bench.blobs, stored, with_frames=True)
        with bench.turn(policy):
            encoded = policy.encode(Observations.of(trajectory)).detach().numpy()
        columns.append((encoded, trajectory.sampled, trajectory.log_probs))
    return [np.concatenate(column) for column in zip(*columns, strict=True)]


def train_candidate(context: Context, step: Step) -> Done:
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
    members = [
        rows for rows in grouped(sampled, context.config.tasks) if any(row.id in beaten for row in rows)
    ]
    files, groups = store.get(PolicyRow, run.head_id).files, []
    with context.progress.bar(title(run, step, "reading frames"), len(members)) as advance:
        work = [(files, [row.stored for row in rows]) for rows in members]
        for rows, arrays in zip(members, context.pool.map(_encode, work), strict=True):
            index = {row.id: at for at, row in enumerate(rows)}
            encoded, tokens, log_probs = map(torch.from_numpy, arrays)
            groups.append(
                Group(
                    encoded,
                    tokens,
                    log_probs,
                    lengths=torch.tensor([row.steps for row in rows]),
                    pairs=sorted(
                        (at, index[loser]) for winner, at in index.items() for loser in beaten.get(winner, ())
                    ),
                    anchors=[at for row_id, at in index.items() if row_id in anchored],
                )
            )
            advance()
    policy = get_policy(store.blobs, files)
    rng = np.random.default_rng(derive_seed(context.config.seed, step.iteration, "train"))
    with context.progress.bar(title(run, step), settings.max_batches) as advance:
        update = train(policy, groups, settings, rng, advance)
    candidate = PolicyRow(
        id=new_id("policy"),
        origin="align",
        files=put_policy(store.blobs, policy, run.id),
        action_spec=asdict(policy.action_spec),
        parent_id=run.head_id,
        objective_version=run.objective_version,
        run_id=run.id,
        iteration=step.iteration,
    )
    return Done({"candidate": candidate.id, **asdict(update)}, lambda session: session.add(candidate))
