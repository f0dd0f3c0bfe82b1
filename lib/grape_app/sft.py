"""Makes a base policy: pretrain vision, imitate demonstrations, and keep the best checkpoint."""

from copy import deepcopy
from itertools import islice

import numpy as np
import torch
from pydantic import Field

from grape_app import episodes
from grape_app.policies import add_policy, resolve_policy
from grape_app.progress import Progress
from grape_app.workers import Workers
from grape_store.checkpoints import get_policy, put_policy
from grape_store.store import Store
from grape_store.tables import Json
from grape_vla.config import MAX_EPISODES
from grape_vla.documents import Document
from grape_vla.errors import GrapeError
from grape_vla.evaluation import metrics, spread_starts
from grape_vla.policies.builtin import lessons
from grape_vla.policies.builtin.imitation import checkpoint_steps, imitate
from grape_vla.policies.builtin.model import BuiltinPolicy, Manifest
from grape_vla.policies.builtin.pretraining import pretrain
from grape_vla.policies.builtin.text import embed
from grape_vla.seeds import Purpose
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.suites.tabletop.spec import CAMERA


class Recipe(Document):
    """The defaults made `base`."""

    demonstrations: int = Field(2, ge=1, le=1000)
    """For each task."""
    steps: int = Field(16_000, ge=1, le=10_000_000)
    episodes: int = Field(200, ge=1, le=MAX_EPISODES)
    """To judge each checkpoint, on development seeds."""
    vision: str | None = None
    """A policy whose vision to reuse, instead of pretraining."""
    frames: int = Field(100_000, ge=100, le=500_000)
    vision_steps: int = Field(14_000, ge=50, le=10_000_000)
    seed: int = Field(0, ge=0, lt=2**63)


def _seeing_policy(store: Store, recipe: Recipe, progress: Progress) -> BuiltinPolicy:
    """A policy with trained vision and a new head."""
    embed(["warm up"])  # If the text encoder can't be had, say so before the long part.
    torch.manual_seed(recipe.seed)
    policy = BuiltinPolicy(Manifest(camera=CAMERA, action_spec=TABLETOP.action_spec))
    if recipe.vision:
        donor = get_policy(store.blobs, resolve_policy(store, recipe.vision).files)
        if not isinstance(donor, BuiltinPolicy):
            raise GrapeError(f"{recipe.vision} is not a built-in policy, so its vision can't be reused.")
        policy.vision = donor.vision
        return policy
    with progress.bar("Rendering labelled frames", recipe.frames) as advance:
        frames = lessons.labelled_frames(recipe.frames, recipe.seed, advance)
    with progress.bar("Pretraining vision", recipe.vision_steps) as advance:
        error = pretrain(
            policy.vision, frames, recipe.vision_steps, np.random.default_rng(recipe.seed), advance
        )
    saved = add_policy(store, policy, "pretraining")
    progress.note(
        f"Vision is off by {1000 * error:.1f} mm on held-out frames. Reuse it with --vision {saved.id}"
    )
    return policy


def sft(store: Store, recipe: Recipe, workers: int | None, progress: Progress) -> Json:
    starts = spread_starts(list(TABLETOP.keypoints), recipe.episodes, Purpose.DEVELOPMENT, recipe.seed)
    policy = _seeing_policy(store, recipe, progress)
    shown = [
        demonstration
        for task in TABLETOP.tasks
        for demonstration in islice(lessons.demonstrations(task, recipe.seed), recipe.demonstrations)
    ]
    curve: list[Json] = []
    snapshots = []
    with progress.bar("Imitating", len(checkpoint_steps(recipe.steps))) as advance:
        for step, loss in imitate(policy, shown, recipe.steps, np.random.default_rng(recipe.seed)):
            curve.append({"step": step, "loss": loss})
            snapshots.append(deepcopy(policy))
            advance()
    with Workers(TABLETOP, store.blobs, workers) as pool:
        files = [put_policy(store.blobs, snapshot) for snapshot in snapshots]
        tried = episodes.measure(pool, files, starts, progress, "Testing each checkpoint")
    for point, outcomes in zip(curve, tried, strict=True):
        point["metrics"] = metrics(outcomes)
    best = max(range(len(curve)), key=lambda index: curve[index]["metrics"]["success_rate"])
    chosen = add_policy(store, snapshots[best], "sft", curve[best]["metrics"])
    return {"policy": chosen.id, **curve[best], "checkpoints": curve}
