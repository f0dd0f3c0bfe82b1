"""Policy versions: adding one, finding one by reference, listing them, and copying one out."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from grape_app.deployments import deployed
from grape_app.folders import check_empty
from grape_store.blobs import key_of
from grape_store.checkpoints import Files, get_policy, large_manifest, put_folder, put_policy, unpack
from grape_store.store import Store, ensure
from grape_store.tables import Json, PolicyRow, RunRow
from grape_vla.documents import validate
from grape_vla.errors import GrapeError, NotFound
from grape_vla.policies import BASE, MANIFEST, load_policy, read_manifest
from grape_vla.policies.policy import Observations, Policy
from grape_vla.policies.vla.bases import HUB_ID, find_base
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.manifest import Manifest
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import ActionSpec, Start


def _id_of(files: Files) -> str:
    return f"policy-{hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]}"


def add_version(
    store: Store, files: Files, spec: ActionSpec, origin: str, evaluation: Json | None = None
) -> PolicyRow:
    """Records a policy from outside the loop. The same weights are always the same version."""
    with store.transaction() as session:
        row = ensure(session, PolicyRow(id=_id_of(files), origin=origin, files=files), _id_of(files))
        row.evaluation, row.action_spec = evaluation or row.evaluation, asdict(spec)
    return row


def add_policy(store: Store, policy: Policy, origin: str, evaluation: Json | None = None) -> PolicyRow:
    return add_version(store, put_policy(store.blobs, policy), policy.action_spec, origin, evaluation)


def add_large(store: Store, manifest: Manifest) -> PolicyRow:
    """Its weights stay where they are, and aren't loaded."""
    find_base(manifest.base)
    with TemporaryDirectory() as name:
        manifest.save(Path(name))
        files = put_folder(store.blobs, Path(name))
    return add_version(
        store, files, manifest.behaviour.action_spec, "hub" if manifest.base.revision else "folder"
    )


def adopt_policy(store: Store, policy: Policy, suite: Suite) -> PolicyRow:
    """Stores a caller's policy. What runs is the stored copy, so that must act as the original does."""
    policy.action_spec.check_is(suite.action_spec)
    files = put_policy(store.blobs, policy)
    copy = get_policy(store.blobs, files)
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
    return add_version(store, files, policy.action_spec, "python")


@cache
def _base_id() -> str:
    return _id_of({path.name: key_of(path.read_bytes(), None) for path in sorted(BASE.iterdir())})


def find_policy(store: Store, reference: str) -> PolicyRow:
    """`reference` is `base`, a version's id, a run's id (for its head) or an alias. Nothing is loaded."""
    with store.reading() as session:
        run = session.get(RunRow, reference)
        wanted = run.head_id if run else _base_id() if reference == "base" else reference
        row = session.get(PolicyRow, wanted)
        if row is None and (aliased := deployed(session).get(reference)):
            row = session.get(PolicyRow, aliased)
    if reference == "base" and not (row and row.action_spec):
        spec = ActionSpec(**read_manifest(BASE)["action_spec"])
        return add_version(store, put_folder(store.blobs, BASE), spec, "base")
    if row is None:
        raise NotFound(f"Unknown policy {reference!r}. Give `base`, a policy's or a run's id, or an alias.")
    return row


def resolve_policy(store: Store, reference: str | Path) -> PolicyRow:
    """As `find_policy`, or a checkpoint's folder, or a large model's id on the Hub. Never for a request."""
    if isinstance(reference, str):
        with suppress(NotFound):
            return find_policy(store, reference)
    folder = Path(reference).expanduser()
    if reference and (folder / MANIFEST).exists():
        content = read_manifest(folder)
        if content["kind"] == "vla" and not (manifest := validate(Manifest, content, MANIFEST)).adapted:
            return add_large(store, manifest)
        return add_policy(store, load_policy(folder), "folder")
    if (reference and folder.is_dir()) or (isinstance(reference, str) and HUB_ID.fullmatch(reference)):
        return add_large(store, describe(str(reference)))
    raise NotFound(
        f"Unknown policy {str(reference)!r}. Give `base`, an id from `grape policies` or `grape runs`, "
        "an alias, a checkpoint's folder, or a model's id on the Hub."
    )


def _model(store: Store, row: PolicyRow) -> str | None:
    """A version that a run made goes by that run. A listing doesn't fail for want of a blob."""
    with suppress(GrapeError):
        if not row.run_id and (manifest := large_manifest(store.blobs, row.files)):
            return manifest.summary
    return None


def describe_policy(store: Store, row: PolicyRow, aliases: Mapping[str, str]) -> Json:
    return {
        "id": row.id,
        "origin": row.origin,
        "model": _model(store, row),
        "parent": row.parent_id,
        "run": row.run_id,
        "iteration": row.iteration,
        "objective_version": row.objective_version,
        "evaluation": row.evaluation,
        "action_spec": row.action_spec,
        "offline": row.offline,
        "aliases": [alias for alias, policy_id in aliases.items() if policy_id == row.id],
    }


def list_policies(store: Store) -> list[Json]:
    find_policy(store, "base")
    with store.reading() as session:
        aliases = deployed(session)
    return [describe_policy(store, row, aliases) for row in store.policies()]


def download_policy(store: Store, reference: str, folder: Path) -> str:
    row = resolve_policy(store, reference)
    check_empty(folder)
    unpack(store.blobs, row.files, folder)
    return row.id
