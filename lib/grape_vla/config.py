"""A run's settings. `grape align --config FILE` takes the same keys."""

from typing import Literal

from pydantic import Field

from grape_vla.documents import Document

MAX_EPISODES = 100_000


class Training(Document):
    beta: float = Field(0.03, gt=0)
    """β of the implicit reward."""
    anchor: float = Field(0.7, ge=0)
    """The weight of the SFT loss on each group's best wins. Without it, TPO is erratic."""
    learning_rate: float = Field(8e-4, gt=0, le=1)
    """A large policy has defaults of its own for this and the next two."""
    batch_groups: int = Field(12, ge=1)
    max_batches: int = Field(96, ge=1, le=1_000_000)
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
    """Fresh starts for each task, in each iteration."""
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
    iterations: int = Field(10, ge=1, le=100)
    groups: int = Field(24, ge=1, le=5000)
    """Starts for each task, in each iteration."""
    group_size: int = Field(6, ge=2, le=64)
    seed: int = Field(0, ge=0, lt=2**63)
    """Picks the training and promotion starts, and the sampling."""
    episodes: int = Field(400, ge=1, le=MAX_EPISODES)
    """Of the final evaluation, over all tasks."""
    evaluation_seed: int = Field(0, ge=0, lt=2**63)
    """Picks the final evaluation's starts, as `grape eval --seed` does."""
    preflight: bool | None = None
    """Whether to check first that the policy can learn in the suite. By default, only in a joined one."""
    training: Training = Training()
    gate: Gate = Gate()
