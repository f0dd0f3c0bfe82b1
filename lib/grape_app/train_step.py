"""The step that trains: from an iteration's pairs and stored frames to a candidate."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from grape_app.context import Context, Done, title
from grape_app.ranking import paired_groups
from grape_store.checkpoints import is_heavy
from grape_store.store import Store
from grape_store.tables import PolicyRow, Use, new_id
from grape_vla.loop import Kind, Step
from grape_vla.pairs import MIN_MARGIN
from grape_vla.seeds import derive_seed

if TYPE_CHECKING:
    from grape_app.updates import Ranked


_MOST_ITERATIONS = 3  # Whose attempts one update reads.


def _weights(context: Context, iteration: int) -> dict[tuple[int, int], float]:
    """A pair counts fully if its gap is a success's worth, or if someone labelled it, whatever its gap."""
    full = context.objective.weights.success
    return {
        (pair.chosen_id, pair.rejected_id): 1.0
        if pair.labelled
        else min(max(pair.margin, MIN_MARGIN) / full, 1.0)
        for pair in context.store.pairs(context.run.id, iteration)
    }


def _groups_of(context: Context, iteration: int, weighed: bool) -> Iterator["Ranked"]:
    from grape_app.updates import Ranked

    anchored = set(context.result(Kind.RANK, iteration)["anchors"])
    by_ids = _weights(context, iteration) if weighed else {}
    for rows, pairs in paired_groups(context.store, context.run, iteration, held_out=False):
        anchors = [at for at, row in enumerate(rows) if row.id in anchored]
        if anchors if context.config.method == "bc" else pairs:
            rewards = [row.reward or 0 for row in rows]
            weights = [by_ids[rows[a].id, rows[b].id] for a, b in pairs] if weighed else []
            yield Ranked([row.stored for row in rows], pairs, anchors, rewards, weights)


def _settles(context: Context, iteration: int) -> bool:
    """While most attempts fail, there is still far to go."""
    if not context.config.settles_in(iteration):
        return False
    attempts = context.store.trajectories(context.run.id, Use.TRAINING, iteration=iteration)
    return 2 * sum(bool(each.success) for each in attempts) >= len(attempts)


def ranked_groups(context: Context, iteration: int, weighed: bool) -> list["Ranked"]:
    """Attempts behind a candidate that the gate refused are still the head's own, so they are used again."""
    first = iteration
    earliest = iteration if context.run.dataset else max(iteration - _MOST_ITERATIONS + 1, 1)
    while first > earliest and not context.result(Kind.GATE, first - 1)["promoted"]:
        first -= 1
    return [group for each in range(first, iteration + 1) for group in _groups_of(context, each, weighed)]


def train_candidate(context: Context, step: Step) -> Done:
    from grape_app import updates  # Here, so that listing and scoring runs never load torch.

    store, run, config = context.store, context.run, context.config
    settles = _settles(context, step.iteration)
    settings = config.training.settling() if settles else config.training
    groups = ranked_groups(context, step.iteration, weighed=settles)
    if not groups:
        return Done({"candidate": None})
    head = store.get(PolicyRow, run.head_id)
    # A label that changed the pairs since a stop makes it another update, which starts afresh.
    work = hashlib.sha256(repr((head.id, groups, settings)).encode()).hexdigest()[:16]
    bookmark = store.home / "training" / f"{run.id}.{work}.safetensors"
    seed = derive_seed(config.seed, step.iteration, "train")
    job = updates.Job(
        store.blobs,
        head.files,
        groups,
        settings,
        seed,
        run.id,
        bookmark,
        "settling" if settles else config.method,
    )
    processes = updates.process_count(settings, is_heavy(store.blobs, head.files))
    if processes > 1 and context.pool:
        context.pool.release()
    with context.progress.bar(title(run, step), settings.max_batches) as advance:
        files, spec, update = updates.update(job, processes, advance)
    forget_bookmarks(store, run.id)
    candidate = PolicyRow(
        id=new_id("policy"),
        origin="align",
        files=files,
        action_spec=asdict(spec),
        parent_id=run.head_id,
        objective_version=run.objective_version,
        run_id=run.id,
        iteration=step.iteration,
        offline={"dataset": run.dataset, "held_out": None} if run.dataset else None,
    )
    return Done({"candidate": candidate.id, **asdict(update)}, lambda session: session.add(candidate))


def forget_bookmarks(store: Store, run_id: str) -> None:
    for path in (store.home / "training").glob(f"{run_id}.*"):
        path.unlink(missing_ok=True)
