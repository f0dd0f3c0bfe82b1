"""Policy versions: finding one by reference, listing them, and copying one out."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from grape_app.workers import check_fit
from grape_store.checkpoints import get_policy, put_policy, unpack
from grape_store.store import Store
from grape_store.tables import PolicyRow
from grape_vla.errors import GrapeError
from grape_vla.policies import BASE, load_policy
from grape_vla.policies.policy import Observations, Policy
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import Start


def add_policy(
    store: Store, policy: Policy, origin: str, evaluation: dict[str, Any] | None = None
) -> PolicyRow:
    """Stores a policy from outside the loop. The same weights are always the same version."""
    files = put_policy(store.blobs, policy)
    policy_id = f"policy-{hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]}"
    with store.transaction() as session:
        row = session.get(PolicyRow, policy_id) or PolicyRow(id=policy_id, origin=origin, files=files)
        row.evaluation = evaluation or row.evaluation
        session.add(row)
    return row


def adopt_policy(store: Store, policy: Policy, suite: Suite) -> PolicyRow:
    """Stores a caller's policy. What runs is the stored copy, so that must act as the original does."""
    check_fit(policy, suite)
    copy = get_policy(store.blobs, put_policy(store.blobs, policy))
    task = suite.tasks[0].name
    (seed,) = scene_seeds(Purpose.DEVELOPMENT, 0, 1)
    (episode,) = roll_out(copy, suite, [Attempt(Start(task, seed))], keep_frames=True)
    original, loaded = (each.act(Observations.of(episode), None) for each in (policy, copy))
    for name in ("actions", "log_probs"):
        if not np.allclose(getattr(original, name), getattr(loaded, name), atol=1e-4):
            raise GrapeError(
                f"After `save` and its registered loader, the policy gives other {name} on {task!r}. Save "
                "all that it depends on, and turn dropout off."
            )
    return add_policy(store, policy, "python")


def resolve_policy(store: Store, reference: str | Path) -> PolicyRow:
    """`reference` is `base`, a version's id, a run's id (for its head) or a checkpoint folder."""
    if reference == "base":
        return add_policy(store, load_policy(BASE), "base")
    wanted = next((run.head_id for run in store.runs() if run.id == reference), reference)
    for row in store.policies():
        if row.id == wanted:
            return row
    if reference and (folder := Path(reference).expanduser()).is_dir():
        return add_policy(store, load_policy(folder), "folder")
    raise GrapeError(
        f"Unknown policy {str(reference)!r}. Give `base`, an id from `grape policies` or `grape runs`, "
        "or a checkpoint's folder."
    )


def list_policies(store: Store) -> list[dict[str, Any]]:
    resolve_policy(store, "base")
    return [
        {
            "id": row.id,
            "origin": row.origin,
            "parent": row.parent_id,
            "run": row.run_id,
            "iteration": row.iteration,
            "objective_version": row.objective_version,
            "evaluation": row.evaluation,
        }
        for row in store.policies()
    ]


def check_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GrapeError(f"{folder} already exists. Choose a new or empty folder.")


def download_policy(store: Store, reference: str, folder: Path) -> str:
    row = resolve_policy(store, reference)
    check_empty(folder)
    unpack(store.blobs, row.files, folder)
    return row.id
