"""The step that trains: from an iteration's pairs and stored frames to a candidate."""

import hashlib
from dataclasses import asdict
from typing import TYPE_CHECKING

from grape_app.context import Context, Done, title
from grape_app.ranking import paired_groups
from grape_store.checkpoints import is_heavy
from grape_store.store import Store
from grape_store.tables import PolicyRow, RunRow, new_id
from grape_vla.loop import Kind, Step
from grape_vla.seeds import derive_seed

if TYPE_CHECKING:
    from grape_app.updates import Ranked


def ranked_groups(store: Store, run: RunRow, iteration: int, anchored: set[int]) -> list["Ranked"]:
    from grape_app.updates import Ranked

    return [
        Ranked([row.stored for row in rows], pairs, [at for at, row in enumerate(rows) if row.id in anchored])
        for rows, pairs in paired_groups(store, run, iteration, held_out=False)
        if pairs
    ]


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
