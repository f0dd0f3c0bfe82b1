"""Stored trajectories as MP4."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from grape_store.blobs import Blobs
from grape_store.store import Store
from grape_store.tables import RunRow, Use
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.errors import Conflict
from grape_vla.suites.suite import Suite

if TYPE_CHECKING:
    from PIL.Image import Image

_FILMED_TASKS = 6

Change = tuple[StoredTrajectory, StoredTrajectory]


def encoded(frames: Iterable["Image"], rate: float) -> bytes:
    from grape_vla.video import write_mp4

    with TemporaryDirectory() as folder:
        write_mp4(Path(folder, "video.mp4"), frames, rate)
        return Path(folder, "video.mp4").read_bytes()


def changes(store: Store, run: RunRow) -> list[Change]:
    """Before and after, at each task's first start where the outcome changed, for better or worse."""
    if run.dataset:
        raise Conflict(f"{run.id} trained on recordings and was never evaluated, so it has no video.")
    shown = []
    for task in run.config["tasks"][:_FILMED_TASKS]:
        sides = (
            store.trajectories(
                run.id, Use.EVALUATION, iteration=run.iterations, task=task, policy_id=policy_id
            )
            for policy_id in (run.base_id, run.head_id)
        )
        if not (starts := [(a.stored, b.stored) for a, b in zip(*sides, strict=False)]):
            raise Conflict(f"{run.id} has a video once its final evaluation is done.")
        changed = ((a, b) for a, b in starts if (a.success, a.collided) != (b.success, b.collided))
        shown.append(next(changed, starts[0]))
    return shown


def film_changes(blobs: Blobs, suite: Suite, shown: Sequence[Change]) -> bytes:
    from grape_vla.video import side_by_side

    pairs = ([get_trajectory(blobs, each, with_frames=suite.joined) for each in change] for change in shown)
    return encoded((frame for pair in pairs for frame in side_by_side(suite, *pair)), suite.action_spec.rate)


def film_trajectory(blobs: Blobs, suite: Suite | None, stored: StoredTrajectory) -> bytes:
    """Drawn again by the suite or, without one, from the frames that the policy saw."""
    from grape_vla.video import enlarged, film

    trajectory = get_trajectory(blobs, stored, with_frames=suite is None or suite.joined)
    rate = 1 / float(trajectory.tracks.times[1] - trajectory.tracks.times[0])
    if trajectory.frames:
        return encoded(enlarged(next(iter(trajectory.frames.values()))), rate)
    assert suite is not None
    return encoded(film(suite, trajectory), rate)
