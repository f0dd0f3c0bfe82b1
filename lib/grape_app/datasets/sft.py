"""Imitation of a dataset's episodes, by a policy or by a model that can't act yet."""

from collections.abc import Sequence
from functools import partial
from itertools import permutations

import numpy as np
from pydantic import Field

from grape_app.datasets.arranging import groups_of
from grape_app.datasets.catalogue import episodes_query, find_dataset
from grape_app.datasets.episodes import get_recorded
from grape_app.datasets.launching import held_out
from grape_app.datasets.matching import Match, Needs
from grape_app.large_sft import Pupil, Shape, loss_curve
from grape_app.policies import add_policy, resolve_policy
from grape_app.progress import Progress
from grape_store.checkpoints import get_policy
from grape_store.store import Store, found
from grape_store.tables import Json, PolicyRow, RecordingRow
from grape_vla import offline
from grape_vla.errors import GrapeError
from grape_vla.policies.builtin.model import BuiltinPolicy
from grape_vla.policies.policy import Observations, Tokenizing, chunked
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.trajectory import Start, Trajectory


class DatasetRecipe(Shape):
    dataset: str
    policy: str = "base"
    model: str | None = None
    """In place of `policy`."""
    tasks: tuple[str, ...] = ()
    steps: int = Field(2000, ge=1, le=10_000_000)
    batch: int | None = Field(None, ge=1, le=4096)
    """By default 128 for the built-in policy, and 16 for others."""
    learning_rate: float = Field(5e-4, gt=0, le=1)
    held_out: float = Field(0.2, ge=0, le=0.5)
    seed: int = Field(0, ge=0, lt=2**63)


def _recorded(match: Match, row: RecordingRow) -> Trajectory:
    return get_recorded(match.blobs, match.layout, row, Start(row.task, 0), 0)


def _read(match: Match, row: RecordingRow) -> Trajectory:
    return match.with_frames(row, _recorded(match, row))


def _liked(row: RecordingRow) -> bool | None:
    return row.success if row.chosen is None else row.chosen and row.success is not False


def _compared(match: Match, group: Sequence[RecordingRow]) -> offline.Compared:
    """With no objective, a pair is a success and a failure, or one that was imported."""
    liked = list(map(_liked, group))
    pairs = [(a, b) for a, b in permutations(range(len(group)), 2) if liked[a] and liked[b] is False]
    return [partial(_read, match, row) for row in group], pairs


def _clipped(policy: Tokenizing, match: Match, rows: Sequence[RecordingRow]) -> float:
    clipped = 0
    for row in rows:
        actions = _recorded(match, row).actions
        clipped += int(policy.tokenize(chunked(actions, policy.action_spec.chunk)[0])[1][:, 0].any(-1).sum())
    return clipped / sum(row.steps for row in rows)


def imitate(store: Store, recipe: DatasetRecipe, progress: Progress) -> Json:
    """All but failures and the rejected sides of pairs are demonstrations."""
    dataset = find_dataset(store, recipe.dataset)
    parent = None if recipe.model else resolve_policy(store, recipe.policy)
    pupil = Pupil(recipe.model, recipe) if recipe.model else None
    one_camera = Needs(None, () if pupil and pupil.family == "openvla" else None)
    match = Match(store.blobs, dataset, Needs.of(store.blobs, parent) if parent else one_camera)
    wanted = groups_of(store.all(episodes_query(dataset.id)), recipe.tasks)
    usable, left_out = match.usable([row for group in wanted for row in group])
    groups = [group for group in groups_of(usable) if any(_liked(row) is not False for row in group)]
    if not groups:
        raise GrapeError(f"{dataset.name} has only failures, so there is nothing to imitate.")
    apart = held_out(groups, recipe.held_out, recipe.seed)
    taught = (group for place, group in enumerate(groups) if place not in apart)
    shown = [row for group in taught for row in group if _liked(row) is not False]
    if parent:
        policy, reference = (offline.tokenizing(get_policy(store.blobs, parent.files)) for _ in range(2))
    else:
        assert pupil and match.layout.action_spec
        actions = np.concatenate([_recorded(match, row).actions for row in shown])
        example = Observations.of(_read(match, shown[0]))
        policy = new = pupil.policy(match.layout.action_spec, dataset.name, actions, example)
        reference = VlaPolicy(new.manifest)
    clipped, rng, losses = _clipped(policy, match, shown), np.random.default_rng(recipe.seed), []
    batch = recipe.batch or (128 if isinstance(policy, BuiltinPolicy) else 16)
    with progress.bar("Imitating", recipe.steps) as advance:
        readers = [partial(_read, match, row) for row in shown]
        for loss in offline.imitate(policy, readers, recipe.steps, batch, recipe.learning_rate, rng):
            losses.append(loss)
            advance()
    row = add_policy(store, policy, "sft")
    progress.note(f"Saved as {row.id}")

    def mark(measured: Json | None) -> None:
        with store.transaction() as session:
            version = found(session, PolicyRow, row.id)
            version.offline = {"dataset": dataset.id, "held_out": measured}
            version.parent_id = parent.id if parent and parent.id != row.id else version.parent_id

    mark(None)
    with progress.bar("Measuring", 1):
        measured = offline.compare(
            policy, reference, (_compared(match, groups[at]) for at in sorted(apart)), rng
        )
    mark(measured)
    curve = loss_curve(losses)
    return {
        "policy": row.id,
        "base": parent and parent.id,
        "dataset": dataset.id,
        **curve[-1],
        "losses": curve,
        "episodes": len(shown),
        "unknown_outcomes": sum(each.success is None for each in shown),
        "frames": sum(each.steps for each in shown),
        "clipped": clipped,
        "left_out": left_out,
        "held_out": measured,
        "evaluated_on_robot": False,
    }
