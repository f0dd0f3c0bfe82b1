"""A run's settings. `grape align --config FILE` takes the same keys."""

from collections.abc import Sequence
from typing import Literal, Self, TypeVar

from pydantic import Field

from grape_vla import options
from grape_vla.documents import Document

MAX_EPISODES = 100_000

Settings = TypeVar("Settings", bound=Document)


class Training(Document):
    beta: float = Field(0.03, gt=0)
    """β of the implicit reward."""
    anchor: float = Field(0.7, ge=0)
    """The weight of the SFT loss on each group's best wins. Without it, TPO is erratic."""
    learning_rate: float = Field(8e-4, gt=0, le=1)
    """A large policy has defaults of its own for this and the next two."""
    batch_groups: int = Field(12, ge=1)
    max_batches: int = Field(96, ge=1, le=1_000_000)
    """By default 48 on more than two tasks of a suite, with no hard limit."""
    max_kl: float = Field(0.6, gt=0)
    """Training stops here, in nats a step from the iteration's starting policy."""
    steps_at_once: int | None = Field(None, ge=1, le=1_000_000)
    """Decisions in one pass. It sets the memory, not the update. By default the policy's own."""
    gradient_checkpointing: bool | None = None
    """By default, on for a base of over 1 GB."""
    feature_cache_gb: float = Field(4, ge=0, le=4096)
    """Frozen vision features that each process keeps. The rest are computed again when needed."""
    processes: int | None = Field(None, ge=1, le=64)
    """By default, one for each GPU for a base of over 1 GB, and otherwise one."""


class Gate(Document):
    starts: int = Field(24, ge=1, le=1000)
    """Fresh starts for each task, in each iteration. By default 16 on over two tasks with no hard limit."""
    margin: float = Field(0.05, ge=0, le=1)
    """How far a task's success may fall, beyond one standard error, from the parent's or the base's."""


class Config(Document):
    objective: str = "completion"
    """A name, or a YAML file's path."""
    policy: str = "base"
    suite: str = "tabletop"
    dataset: str | None = Field(None, max_length=200)
    """Recordings to train on, in place of a suite."""
    held_out: float = Field(0.2, ge=0, le=0.5)
    """The share of a dataset's groups that is measured on, and never trained on."""
    tasks: tuple[str, ...] = ()
    """Empty for all that the objective has stages for."""
    method: Literal["tpo"] = "tpo"
    iterations: int = Field(options.ITERATIONS, ge=1, le=100)
    """By default 12 on over two tasks with no hard limit."""
    groups: int = Field(options.GROUPS, ge=1, le=5000)
    """Starts for each task, in each iteration. By default 12 on over two tasks with no hard limit."""
    group_size: int = Field(options.GROUP_SIZE, ge=2, le=64)
    seed: int = Field(0, ge=0, lt=2**63)
    """Picks the training and promotion starts, and the sampling."""
    episodes: int = Field(options.EPISODES, ge=1, le=MAX_EPISODES)
    """Of the final evaluation, over all tasks."""
    evaluation_seed: int = Field(0, ge=0, lt=2**63)
    """Picks the final evaluation's starts, as `grape eval --seed` does."""
    preflight: bool | None = None
    """Whether to check first that the policy can learn in the suite. By default, only in a joined one."""
    training: Training = Training()
    gate: Gate = Gate()

    def for_tasks(self, tasks: Sequence[str], hard_limits: bool) -> Self:
        """Tasks teach each other, so with more than two, rollouts go further in more and smaller iterations.

        That doesn't hold under a hard limit, where wins are rare at first.
        """
        sized = self
        if len(tasks) > 2 and not hard_limits:
            sizes = {
                "iterations": options.ITERATIONS_WITH_MANY_TASKS,
                "groups": options.GROUPS_WITH_MANY_TASKS,
            }
            gate, training = _unless_set(self.gate, starts=16), _unless_set(self.training, max_batches=48)
            sized = _unless_set(self, **sizes).model_copy(update={"gate": gate, "training": training})
        return sized.model_copy(update={"tasks": tuple(tasks)})


def _unless_set(settings: Settings, **defaults: int) -> Settings:
    unset = {name: value for name, value in defaults.items() if name not in settings.model_fields_set}
    return settings.model_copy(update=unset)
