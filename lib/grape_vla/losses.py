"""What each method minimises, over groups of attempts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

from grape_vla.config import Training
from grape_vla.options import LossName
from grape_vla.tpo import clipped, leave_one_out, sft_loss, tpo_loss, trajectory_sums


class Rows(Protocol):
    def __getitem__(self, rows: slice, /) -> Any: ...


@dataclass(frozen=True)
class Group:
    """A group's trajectories, with their decisions laid end to end."""

    encoded: Rows
    sampled: Tensor
    log_probs: Tensor
    """As recorded at rollout."""
    lengths: Tensor
    pairs: Sequence[tuple[int, int]]
    anchors: Sequence[int]
    rewards: Sequence[float] = ()
    weights: Sequence[float] = ()
    """Of the pairs, once the run is settling."""

    @cached_property
    def paired(self) -> Tensor:
        """The chosen in one row, and the rejected in another."""
        return torch.tensor(self.pairs, dtype=torch.long).view(-1, 2).T

    @cached_property
    def leads(self) -> Tensor:
        """For each decision, the pairs that its trajectory won less those that it lost."""
        won, lost = (torch.bincount(side, minlength=len(self.lengths)) for side in self.paired)
        return (won - lost).repeat_interleave(self.lengths)

    @cached_property
    def imitated(self) -> Tensor:
        """For each decision, whether it is an anchor's."""
        anchored = torch.tensor([member in self.anchors for member in range(len(self.lengths))])
        return anchored.repeat_interleave(self.lengths)

    @cached_property
    def advantages(self) -> Tensor:
        """For each decision."""
        return leave_one_out(torch.tensor(self.rewards, dtype=torch.float)).repeat_interleave(self.lengths)


class Loss:
    """A batch's loss, as the sum of its groups' shares. This one is TPO's, with the anchor.

    A share depends on the weights only through each decision's *credit*, which depends on no other decision.
    """

    by_trajectory = True
    """Whether only the sum of each trajectory's credits matters, which saves a pass."""

    def __init__(self, batch: Sequence[Group], settings: Training) -> None:
        self.settings = settings
        self.pairs = max(sum(len(group.pairs) for group in batch), 1)
        self.imitated = max(sum(int(group.imitated.sum()) for group in batch), 1)
        self.decisions = sum(len(group.sampled) for group in batch)

    def members(self, group: Group) -> set[int]:
        """The trajectories that the share depends on."""
        return {*chain(*group.pairs), *group.anchors}

    def credits(self, group: Group, rows: slice, log_ratios: Tensor) -> Tensor:
        return clipped(log_ratios, group.leads[rows], self.settings.clip)

    def share(self, group: Group, credits: Tensor) -> Tensor:
        rewards = self.settings.beta * trajectory_sums(credits, group.lengths)
        preference = len(group.pairs) / self.pairs * tpo_loss(*rewards[group.paired])
        return preference + self.settings.anchor * self._imitation(group, credits)

    def _imitation(self, group: Group, credits: Tensor) -> Tensor:
        imitated = credits[group.imitated]
        return len(imitated) / self.imitated * sft_loss(imitated) if len(imitated) else imitated.sum()


class Settling(Loss):
    """TPO with what keeps RLOO steady: close pairs count for little, and a loser's push fades as it falls."""

    def __init__(self, batch: Sequence[Group], settings: Training) -> None:
        super().__init__(batch, settings)
        self.weight = sum(sum(group.weights) for group in batch)

    def credits(self, group: Group, rows: slice, log_ratios: Tensor) -> Tensor:
        return super().credits(group, rows, log_ratios).expm1()

    def share(self, group: Group, credits: Tensor) -> Tensor:
        chosen, rejected = (self.settings.beta * trajectory_sums(credits, group.lengths))[group.paired]
        preference = -F.logsigmoid(chosen - rejected) @ credits.new_tensor(group.weights) / self.weight
        return preference + self.settings.anchor * self._imitation(group, credits)


class Imitation(Loss):
    def members(self, group: Group) -> set[int]:
        return set(group.anchors)

    def credits(self, group: Group, rows: slice, log_ratios: Tensor) -> Tensor:
        return clipped(log_ratios, group.imitated[rows].int(), self.settings.clip)

    def share(self, group: Group, credits: Tensor) -> Tensor:
        return self._imitation(group, credits)


class StepwiseDpo(Loss):
    """Each decision of the chosen is preferred to the rejected's at the same step, while both last."""

    by_trajectory = False

    def members(self, group: Group) -> set[int]:
        return set(chain(*group.pairs))

    def share(self, group: Group, credits: Tensor) -> Tensor:
        rewards = (self.settings.beta * credits).split(group.lengths.tolist())
        sides = ((rewards[chosen], rewards[rejected]) for chosen, rejected in group.pairs)
        return torch.stack([tpo_loss(a[: len(b)], b[: len(a)]) for a, b in sides]).sum() / self.pairs


class Rloo(Loss):
    """REINFORCE against the mean reward of the group's other attempts, with PPO's clipped ratios."""

    def members(self, group: Group) -> set[int]:
        return set(range(len(group.lengths)))

    def credits(self, group: Group, rows: slice, log_ratios: Tensor) -> Tensor:
        return clipped(log_ratios, group.advantages[rows], self.settings.clip).exp()

    def share(self, group: Group, credits: Tensor) -> Tensor:
        return -(group.advantages * credits).sum() / self.decisions


LOSSES: dict[LossName, type[Loss]] = {
    "tpo": Loss,
    "settling": Settling,
    "paper": Loss,
    "step-dpo": StepwiseDpo,
    "bc": Imitation,
    "rloo": Rloo,
}
