"""Teaches a large model to act, by imitation, as an adapter on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from pydantic import Field

from grape_app import episodes
from grape_app.policies import add_policy, add_version, resolve_policy
from grape_app.progress import Progress
from grape_app.suites import resolve_suite
from grape_app.workers import Workers
from grape_store.checkpoints import get_policy
from grape_store.store import Store
from grape_store.tables import Json
from grape_vla.config import MAX_EPISODES
from grape_vla.documents import Document, validate
from grape_vla.errors import GrapeError
from grape_vla.evaluation import metrics, spread_starts
from grape_vla.options import Precision
from grape_vla.policies.builtin import lessons
from grape_vla.policies.policy import Actor, Demonstration, Observations
from grape_vla.policies.vla.bases import CONFIG, open_base, read_json
from grape_vla.policies.vla.imitation import imitate
from grape_vla.policies.vla.manifest import Behaviour, Manifest, Scale
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.suites.suite import Suite, Task
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import ActionSpec, Floats, Start

_TRIES = 20  # For each demonstration that is wanted.
_POINTS = 8  # Of the loss curve.


class Shape(Document):
    """How a model that can't act yet is to."""

    chunk: int = Field(1, ge=1, le=128)
    bins: int | None = Field(None, ge=3, le=4096)
    image_size: int | None = Field(None, ge=16, le=4096)
    rank: int = Field(32, ge=1, le=512)
    precision: Precision = "auto"


class LargeRecipe(Shape):
    model: str
    suite: str = "tabletop"
    tasks: tuple[str, ...] = ()
    teacher: str | None = None
    """A policy whose successes are the demonstrations. By default, tabletop's scripted operator."""
    demonstrations: int = Field(50, ge=1, le=10_000)
    """For each task."""
    steps: int = Field(2000, ge=1, le=10_000_000)
    batch: int = Field(16, ge=1, le=4096)
    learning_rate: float = Field(5e-4, gt=0, le=1)
    episodes: int = Field(40, ge=1, le=MAX_EPISODES)
    seed: int = Field(0, ge=0, lt=2**63)


def _successes(teacher: Actor, suite: Suite, task: Task, recipe: LargeRecipe) -> Iterator[Demonstration]:
    tries = _TRIES * recipe.demonstrations
    for scene in scene_seeds(Purpose.DEMONSTRATION, derive_seed(recipe.seed, task.name), tries):
        (made,) = roll_out(teacher, suite, [Attempt(Start(task.name, scene), 0, derive_seed(scene))], True)
        if made.success:
            yield Demonstration(Observations.of(made), made.actions)
    raise GrapeError(
        f"The teacher succeeded fewer than {recipe.demonstrations} times in {tries} on {task.name!r}."
    )


def _source(store: Store, suite: Suite, recipe: LargeRecipe) -> Callable[[Task], Iterator[Demonstration]]:
    if recipe.teacher:
        teacher = get_policy(store.blobs, resolve_policy(store, recipe.teacher).files)
        teacher.action_spec.check_is(suite.action_spec)
        return lambda task: _successes(teacher, suite, task, recipe)
    if suite is not TABLETOP:
        raise GrapeError("Only tabletop has a scripted operator. Name a policy to imitate with --teacher.")
    return lambda task: lessons.demonstrations(task, recipe.seed)


class Pupil:
    """A model that is to learn to act. It is opened first, so that a wrong name is refused at once."""

    def __init__(self, model: str, shape: Shape) -> None:
        self.base, self.family, self.folder = open_base(model)
        self.shape = shape
        if self.family == "openvla" and (shape.bins or shape.image_size):
            raise GrapeError("OpenVLA has bins and an image size of its own.")

    def policy(self, spec: ActionSpec, name: str, actions: Floats, example: Observations) -> VlaPolicy:
        """`actions` set its scale, which `name` stands for."""
        shape, cameras = self.shape, tuple(example.images)
        behaviour = {
            "action_spec": replace(spec, chunk=shape.chunk),
            "scale": Scale.of(actions),
            "unnorm_key": name,
            "bins": shape.bins or read_json(self.folder / CONFIG).get("n_action_bins", 256),
            "cameras": cameras[:1] if self.family == "openvla" else cameras,
            "image_size": shape.image_size,
            "precision": shape.precision,
        }
        checked = validate(Behaviour, behaviour, "The recipe")
        policy = VlaPolicy(Manifest(family=self.family, base=self.base, behaviour=checked, rank=shape.rank))
        policy.check_consistent(example[:2])
        return policy


def loss_curve(losses: Sequence[float]) -> list[Json]:
    spans = np.array_split(np.arange(len(losses)), min(_POINTS, len(losses)))
    return [{"step": int(span[-1]) + 1, "loss": float(np.mean(np.take(losses, span)))} for span in spans]


def teach(store: Store, recipe: LargeRecipe, progress: Progress) -> Json:
    suite = resolve_suite(recipe.suite)
    tasks, source = suite.select(recipe.tasks), _source(store, suite, recipe)
    starts = spread_starts([task.name for task in tasks], recipe.episodes, Purpose.DEVELOPMENT, recipe.seed)
    pupil = Pupil(recipe.model, recipe)
    shown = []
    with progress.bar("Demonstrating", len(tasks) * recipe.demonstrations) as advance:
        for task in tasks:
            for demonstration in islice(source(task), recipe.demonstrations):
                shown.append(demonstration)
                advance()
    actions = np.concatenate([each.actions for each in shown])
    policy = pupil.policy(suite.action_spec, suite.name, actions, shown[0].observations)
    losses, rng = [], np.random.default_rng(recipe.seed)
    with progress.bar("Imitating", recipe.steps) as advance:
        for loss in imitate(policy, shown, recipe.steps, recipe.batch, recipe.learning_rate, rng):
            losses.append(loss)
            advance()
    row = add_policy(store, policy, "sft")
    progress.note(f"Saved as {row.id}")
    with Workers(suite, store.blobs, 1) as pool:
        (outcomes,) = episodes.measure(pool, [row.files], starts, progress, "Testing")
    add_version(store, row.files, policy.action_spec, "sft", tested := metrics(outcomes))
    curve = loss_curve(losses)
    return {"policy": row.id, **curve[-1], "metrics": tested, "frames": len(actions), "losses": curve}
