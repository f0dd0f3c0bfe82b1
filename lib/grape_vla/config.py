"""A run's settings. `grape align --config FILE` takes the same keys."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from grape_vla import options
from grape_vla.documents import Document
from grape_vla.objectives import DEFAULT, Objective, load_objective

MAX_EPISODES = 100_000

Settings = TypeVar("Settings", bound=Document)
Ablation = Literal["no-r-self", "no-r-ext", "no-success", "random-pair"]

PAPER_GROUP_SIZE = 5
_PUBLISHED = {
    "beta": 0.1,
    "anchor": 0.0,
    "clip": None,
    "learning_rate": 2e-5,
    "constant_rate": True,
    "batch_groups": 16,
    "max_batches": 10_000,
    "max_epochs": 1,
    "max_kl": None,
}
_BASELINES: Mapping[str, Mapping[str, Any]] = {
    "bc": {"imitate": "wins", "clip": None},
    "step-dpo": {"beta": 1.0, "clip": None, "learning_rate": 4.5e-3},
    "rloo": {"clip": 0.7, "learning_rate": 5e-4},
}
"""Where they differ from `tpo`. Each learning rate is the best of three, on a development seed."""


class Training(Document):
    """These defaults are those of the method `tpo`."""

    beta: float = Field(0.03, gt=0)
    """β of the implicit reward."""
    anchor: float = Field(0.2, ge=0)
    """The weight of the SFT loss beside TPO's."""
    imitate: Literal["best", "wins"] = "best"
    """What the SFT loss is on: the better half of each group's wins, or them all."""
    clip: float | None = Field(1.0, gt=0)
    """A decision stops counting once its log-probability has moved this far in its attempt's direction."""
    settle_after: int | None = Field(None, ge=0, le=100)
    """After this many iterations, `tpo` takes smaller steps, and weighs each pair by its gap in reward.

    It waits until half of the attempts succeed. By default 6 under `completion`, and otherwise never.
    """
    constant_rate: bool = False
    """Otherwise the learning rate rises for 12 batches, and falls to nothing by the last."""
    learning_rate: float = Field(1.5e-3, gt=0, le=1)
    """A large policy has defaults of its own for this and the next two."""
    batch_groups: int = Field(12, ge=1)
    max_batches: int = Field(96, ge=1, le=1_000_000)
    """By default 48 on more than two tasks of a suite."""
    max_epochs: int | None = Field(None, ge=1, le=1_000_000)
    """Passes over the groups, if these end before `max_batches`."""
    max_kl: float | None = Field(0.6, gt=0)
    """Training stops here, in nats a step from the iteration's starting policy."""
    steps_at_once: int | None = Field(None, ge=1, le=1_000_000)
    """Decisions in one pass. It sets the memory, not the update. By default the policy's own."""
    gradient_checkpointing: bool | None = None
    """By default, on for a base of over 1 GB."""
    feature_cache_gb: float = Field(4, ge=0, le=4096)
    """Frozen vision features that each process keeps. The rest are computed again when needed."""
    processes: int | None = Field(None, ge=1, le=64)
    """By default, one for each GPU for a base of over 1 GB, and otherwise one."""

    def settling(self) -> Self:
        """With the defaults, these are `rloo`'s."""
        smaller = {"learning_rate": self.learning_rate / 3, "clip": self.clip and 0.7 * self.clip}
        return self.model_copy(update=smaller)


class Gate(Document):
    starts: int = Field(24, ge=1, le=1000)
    """Fresh starts for each task, in each iteration. By default 16 on over two tasks."""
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
    method: options.Method = "tpo"
    """The others are baselines, each with defaults of its own for `training`."""
    ablation: Ablation | None = None
    """Pairs the attempts of a `tpo` run without a part of the reward, to measure what that part adds."""
    iterations: int = Field(options.ITERATIONS, ge=1, le=100)
    """On over two tasks, by default 12, or 20 if the objective has a hard limit."""
    groups: int = Field(options.GROUPS, ge=1, le=5000)
    """Starts for each task, in each iteration. By default 10 on over two tasks."""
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

    @model_validator(mode="after")
    def _method_applies(self) -> Self:
        if self.ablation and self.method != "tpo":
            raise ValueError(f"`ablation` applies only to the method `tpo`, and not to `{self.method}`")
        if self.dataset is not None and self.method == "rloo":
            raise ValueError("`rloo` needs attempts that the policy has just sampled, and a dataset has none")
        return self

    def for_method(self, policy_defaults: Mapping[str, float]) -> Self:
        """Fills in the training settings that the user left out. Published ones outrank a policy's own."""
        defaults = (
            _PUBLISHED if self.method == "paper" else {**_BASELINES.get(self.method, {}), **policy_defaults}
        )
        return self.model_copy(update={"training": _unless_set(self.training, **defaults)})

    def for_objective(self, objective: Objective) -> Self:
        """Settling adds success and slows the fall of costs, so it is only for `completion`."""
        settled = self.model_copy(update={"training": _unless_set(self.training, settle_after=6)})
        wanted = objective.version == load_objective(DEFAULT).version
        return settled if wanted and settled.settles_in(self.iterations) else self

    def settles_in(self, iteration: int) -> bool:
        """Never in an ablation, since the gaps would bring back the term that it takes out."""
        after = self.training.settle_after
        return self.method == "tpo" and not self.ablation and after is not None and iteration > after

    def for_tasks(self, tasks: Sequence[str], hard_limits: bool) -> Self:
        """Tasks teach each other, so with over two, rollouts go further in more and smaller iterations.

        A hard limit needs more of them: the policy stops breaking it long before it finds another way.
        """
        sized = self
        if len(tasks) > 2:
            rounds = (
                options.ITERATIONS_WITH_A_LIMIT_TOO if hard_limits else options.ITERATIONS_WITH_MANY_TASKS
            )
            sizes = {"iterations": rounds, "groups": options.GROUPS_WITH_MANY_TASKS}
            gate, training = _unless_set(self.gate, starts=16), _unless_set(self.training, max_batches=48)
            sized = _unless_set(self, **sizes).model_copy(update={"gate": gate, "training": training})
        if self.method == "paper" and "group_size" not in self.model_fields_set:
            starts = math.ceil(sized.groups * sized.group_size / PAPER_GROUP_SIZE)  # For as many attempts.
            sizes = {"groups": _unless_set(self, groups=starts).groups, "group_size": PAPER_GROUP_SIZE}
            sized = sized.model_copy(update=sizes)
        return sized.model_copy(update={"tasks": tuple(tasks)})


def _unless_set(settings: Settings, **defaults: Any) -> Settings:
    unset = {name: value for name, value in defaults.items() if name not in settings.model_fields_set}
    return settings.model_copy(update=unset)
