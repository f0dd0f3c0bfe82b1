"""The step that trains: from an iteration's pairs and stored frames to a candidate."""

import hashlib
from dataclasses import asdict
from typing import TYPE_CHECKING

from grape_app.context import Context, Done, title
from grape_app.ranking import grouped
from grape_store.checkpoints import is_heavy
from grape_store.store import Store
from grape_store.tables import PolicyRow, RunRow, Use, new_id
from grape_vla.loop import Kind, Step
from grape_vla.seeds import derive_seed

if TYPE_CHECKING:
    from grape_app.updates import Ranked


def ranked_groups(store: Store, run: RunRow, iteration: int, anchored: set[int]) -> list["Ranked"]:
    from grape_app.updates import Ranked

    beaten: dict[int, list[int]] = {}
    for pair in store.pairs(run.id, iteration):
        beaten.setdefault(pair.chosen_id, []).append(pair.rejected_id)
    groups = []
    for rows in grouped(store.trajectories(run.id, Use.TRAINING, iteration=iteration), run.config["tasks"]):
        index = {row.id: at for at, row in enumerate(rows)}
        if pairs := sorted(
            (at, index[loser]) for winner, at in index.items() for loser in beaten.get(winner, ())
        ):
            anchors = [at for row_id, at in index.items() if row_id in anchored]
            groups.append(Ranked([row.stored for row in rows], pairs, anchors))
    return groups


def train_candidate(context: Context, step: Step) -> Done:
    from grape_app import updates  # Here, so that listing and scoring runs never load torch.

    store, run, settings = context.store, context.run, context.config.training
    groups = ranked_groups(
        store, run, step.iteration, set(context.result(Kind.RANK, step.iteration)["anchors"])
    )
    if not groups:
        return Done({"candidate": None})
    head = store.get(PolicyRow, run.head_id)
    # A label that changed the pairs since a stop makes it another update, which starts afresh.
    work = hashlib.sha256(repr((head.id, groups, settings)).encode()).hexdigest()[:16]
    bookmark = store.home / "training" / f"{run.id}.{work}.safetensors"
    seed = derive_seed(context.config.seed, step.iteration, "train")
    job = updates.Job(store.blobs, head.files, groups, settings, seed, run.id, bookmark)
    processes = updates.process_count(settings, is_heavy(store.blobs, head.files))
    if processes > 1:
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
    )
    return Done({"candidate": candidate.id, **asdict(update)}, lambda session: session.add(candidate))


def forget_bookmarks(store: Store, run_id: str) -> None:
    for path in (store.home / "training").glob(f"{run_id}.*"):
        path.unlink(missing_ok=True)
