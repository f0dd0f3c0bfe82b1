"""TPO's loss over whole trajectories, and its exact gradient, in memory that doesn't grow with their length.

The loss depends on the weights only through each step's log-probability. So those are computed without
gradients, the loss gives each a weight, and pieces of a few steps are back-propagated with those weights.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from grape_vla.config import Training
from grape_vla.policies.policy import Policy, is_thread_safe
from grape_vla.tpo import implicit_rewards, kl_from_reference, sft_loss, tpo_loss

_THREADS = 4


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


@dataclass(frozen=True)
class Measured:
    preference: Tensor
    anchor: Tensor
    margins: Tensor
    kl: Tensor


def measure(groups: Sequence[Group], log_probs: Tensor, reference: Tensor, beta: float) -> Measured:
    """Each trajectory is computed once, however many pairs it is in."""
    lengths = torch.cat([group.lengths for group in groups])
    offsets = np.cumsum([0, *(len(group.lengths) for group in groups[:-1])])
    placed = list(zip(groups, offsets.tolist(), strict=True))
    pairs = torch.tensor([(at + a, at + b) for group, at in placed for a, b in group.pairs])
    anchored = torch.zeros(len(lengths), dtype=torch.bool)
    anchored[[at + index for group, at in placed for index in group.anchors]] = True
    chosen, rejected = implicit_rewards(log_probs, reference, lengths, beta)[pairs].T
    imitated = log_probs[anchored.repeat_interleave(lengths)]
    return Measured(
        preference=tpo_loss(chosen, rejected),
        anchor=sft_loss(imitated) if len(imitated) else torch.zeros(()),
        margins=chosen - rejected,
        kl=kl_from_reference(log_probs, reference),
    )


class Crew:
    """The processes that share an update: an `accelerate.Accelerator`'s, or this one alone."""

    def __init__(self, accelerator: Any = None) -> None:
        self._accelerator = accelerator
        self.rank: int = accelerator.process_index if accelerator else 0
        self.size: int = accelerator.num_processes if accelerator else 1

    def total(self, tensor: Tensor) -> Tensor:
        if self.size == 1:
            return tensor
        summed: Tensor = self._accelerator.reduce(tensor.to(self._accelerator.device), "sum")
        return summed.to(tensor.device)


class Passes:
    """A piece is always cut alike and goes to the same process, so it rounds alike and is cached once."""

    def __init__(self, policy: Policy, groups: Sequence[Group], at_once: int, crew: Crew) -> None:
        self.policy, self.groups, self.at_once, self.crew = policy, groups, at_once, crew
        turns = count()
        self._mine = [
            [at for at in range(0, len(group.sampled), at_once) if next(turns) % crew.size == crew.rank]
            for group in groups
        ]

    def _pieces(self, batch: Sequence[int]) -> Iterator[tuple[Group, slice, slice]]:
        """Each with its rows in its group, and in the batch."""
        offset = 0
        for index in batch:
            group = self.groups[index]
            for at in self._mine[index]:
                end = min(at + self.at_once, len(group.sampled))
                yield group, slice(at, end), slice(offset + at, offset + end)
            offset += len(group.sampled)

    def _of(self, group: Group, rows: slice) -> Tensor:
        return self.policy.log_likelihood(group.encoded[rows], group.sampled[rows])

    def _gathered(self, batch: Sequence[int], values: Sequence[Tensor]) -> Tensor:
        whole = torch.zeros(sum(len(self.groups[index].sampled) for index in batch))
        for (_, _, place), value in zip(self._pieces(batch), values, strict=True):
            whole[place] = value.detach()
        return self.crew.total(whole)

    def log_probs(self, batch: Sequence[int], with_frames: bool = False) -> Tensor:
        """Without gradients. `with_frames` if they are still to be read, which threads can speed up."""

        def run(piece: tuple[Group, slice, slice]) -> Tensor:
            with torch.no_grad():
                return self._of(*piece[:2])

        pieces = list(self._pieces(batch))
        values = list(map(run, pieces[:1]))  # Alone, since it may load what the others need.
        with ThreadPoolExecutor(_THREADS) as threads:
            values += (threads.map if with_frames and is_thread_safe(self.policy) else map)(run, pieces[1:])
        return self._gathered(batch, values)

    def backward(self, batch: Sequence[int], reference: Tensor, settings: Training) -> None:
        """Adds the gradient of the batch's loss to the policy's."""
        pieces = list(self._pieces(batch))
        fits = sum(rows.stop - rows.start for _, rows, _ in pieces) <= self.at_once
        kept = [self._of(group, rows) for group, rows, _ in pieces] if fits else None
        log_probs = (self.log_probs(batch) if kept is None else self._gathered(batch, kept)).requires_grad_()
        measured = measure([self.groups[index] for index in batch], log_probs, reference, settings.beta)
        (weights,) = torch.autograd.grad(measured.preference + settings.anchor * measured.anchor, log_probs)
        for number, (group, rows, place) in enumerate(pieces):
            value = self._of(group, rows) if kept is None else kept[number]
            value.backward(weights[place].to(value))
        if self.crew.size > 1:
            parameters = list(self.policy.trainable())
            own = [
                each.new_zeros(each.numel()) if each.grad is None else each.grad.flatten()
                for each in parameters
            ]
            totals = self.crew.total(torch.cat(own)).split([each.numel() for each in parameters])
            for parameter, total in zip(parameters, totals, strict=True):
                parameter.grad = total.view_as(parameter)
