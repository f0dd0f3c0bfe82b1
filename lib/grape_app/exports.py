"""`grape export`: a large policy's version as an adapter, or merged into its base."""

from pathlib import Path

import numpy as np

from grape_app.folders import check_empty, drafted
from grape_app.policies import resolve_policy
from grape_app.settings import open_store
from grape_store.checkpoints import get_policy
from grape_store.store import Store
from grape_store.tables import Json, PolicyRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.errors import GrapeError
from grape_vla.options import Precision
from grape_vla.policies.policy import Observations

_TRAJECTORIES, _FRAMES = 4, 8


def _trained_on(store: Store, row: PolicyRow) -> list[Observations]:
    """Frames from its own training, where the adapter matters most."""
    rows = store.trajectories(row.run_id, Use.TRAINING, iteration=row.iteration) if row.run_id else []
    chosen = rows[:: max(len(rows) // _TRAJECTORIES, 1)][:_TRAJECTORIES]
    read = (get_trajectory(store.blobs, each.stored, with_frames=True) for each in chosen)
    return [Observations.of(each, -(-each.steps // _FRAMES)) for each in read if each.frames]


def _drawn(cameras: tuple[str, ...]) -> list[Observations]:
    rng = np.random.default_rng(0)
    images = {
        camera: rng.integers(256, size=(_FRAMES, 7, 7, 3), dtype=np.uint8).repeat(32, 1).repeat(32, 2)
        for camera in cameras or ("image",)
    }
    return [Observations(images, np.zeros((_FRAMES, 0)), ["pick up the block"] * _FRAMES)]


def export(
    policy: str | Path, folder: str | Path, *, merge: bool = False, precision: Precision = "auto"
) -> Json:
    """`folder` appears only once the export has been loaded again, and acts as the version does."""
    from grape_vla.policies.vla import exporting
    from grape_vla.policies.vla.policy import VlaPolicy

    if precision != "auto" and not merge:
        raise GrapeError("A precision is for a merged export. An adapter is always float32.")
    check_empty(folder := Path(folder).expanduser().absolute())
    row = resolve_policy(store := open_store(), policy)
    if not isinstance(loaded := get_policy(store.blobs, row.files), VlaPolicy):
        raise GrapeError(
            f"{row.id} isn't an adapter on a base model. Copy it with `grape policies download`. To "
            "export a run's attempts, add --format."
        )
    if loaded.adapter is None:
        raise GrapeError(
            f"{row.id} has no adapter: it is {loaded.manifest.base.source}, unchanged. If that is a merged "
            "export, the update is in it already."
        )
    real = _trained_on(store, row)
    with drafted(folder) as draft:
        facts = exporting.export(loaded, draft, precision if merge else None, real or _drawn(loaded.cameras))
    return {"policy": row.id, "folder": str(folder), "checked_on": "rollouts" if real else "patterns"} | facts
