"""TPO's loss over whole trajectories, and its exact gradient, in memory that doesn't grow with their length.

The loss depends on the weights only through each trajectory's log-likelihood. So pieces of a few steps are
back-propagated into a gradient for each trajectory, and once its group is through, the loss weighs those.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from grape_vla.config import Training
from grape_vla.policies.policy import Policy, is_thread_safe
from grape_vla.tpo import implicit_rewards, kl_from_reference, sft_loss, tpo_loss

SPARE_BYTES = 2 << 30
"""For a group's gradients. Six of OpenVLA-7B's adapter at rank 32 just fit."""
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

    @property
    def imitated(self) -> int:
        """The anchors' decisions."""
        return int(self.lengths[sorted(set(self.anchors))].sum())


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


class _Piece(NamedTuple):
    rows: slice
    """Of its group."""
    member: int | None
    """The trajectory that it is part of. None for a whole group."""


def _cut(group: Group, at_once: int) -> Iterator[_Piece]:
    if len(group.sampled) <= at_once:
        yield _Piece(slice(0, len(group.sampled)), None)
        return
    start = 0
    for member, length in enumerate(group.lengths.tolist()):
        edges = (
            np.linspace(start, start := start + length, math.ceil(length / at_once) + 1).round().astype(int)
        )
        yield from (_Piece(slice(*ends), member) for ends in pairwise(edges.tolist()))


class Passes:
    """A piece is always cut alike and goes to the same process, so it rounds alike and is cached once."""

    def __init__(self, policy: Policy, groups: Sequence[Group], at_once: int, crew: Crew) -> None:
        self.policy, self.groups, self.at_once, self.crew = policy, groups, at_once, crew
        turns = count()
        self._mine = [
            [piece for piece in _cut(group, at_once) if next(turns) % crew.size == crew.rank]
            for group in groups
        ]

    def _of(self, group: Group, piece: _Piece) -> Tensor:
        return self.policy.log_likelihood(group.encoded[piece.rows], group.sampled[piece.rows])

    def log_probs(self, batch: Sequence[int], with_frames: bool = False) -> Tensor:
        """Without gradients. `with_frames` if they are still to be read, which threads can speed up."""
        parts = {index: torch.zeros(len(self.groups[index].sampled)) for index in batch}

        def run(work: tuple[int, _Piece]) -> None:
            index, piece = work
            with torch.no_grad():
                parts[index][piece.rows] = self._of(self.groups[index], piece)

        pieces = [(index, piece) for index in parts for piece in self._mine[index]]
        list(map(run, pieces[:1]))  # Alone, since it may load what the others need.
        with ThreadPoolExecutor(_THREADS) as threads:
            list((threads.map if with_frames and is_thread_safe(self.policy) else map)(run, pieces[1:]))
        return self.crew.total(torch.cat([parts[index] for index in batch]))

    def backward(self, batch: Sequence[int], reference: Tensor, settings: Training) -> None:
        """Adds the gradient of the batch's loss to the policy's."""
        groups, parameters = [self.groups[index] for index in batch], list(self.policy.trainable())
        pairs = sum(len(group.pairs) for group in groups)
        imitated = max(sum(group.imitated for group in groups), 1)

        def share(group: Group, own_reference: Tensor, log_probs: Tensor) -> Tensor:
            measured = measure([group], log_probs, own_reference, settings.beta)
            anchor = settings.anchor * group.imitated / imitated
            return len(group.pairs) / pairs * measured.preference + anchor * measured.anchor

        references = reference.split([len(group.sampled) for group in groups])
        for index, group, own in zip(batch, groups, references, strict=True):
            loss = partial(share, group, own)
            if len(group.sampled) > self.at_once:
                self._in_pieces(group, self._mine[index], loss, parameters)
            elif self._mine[index]:
                loss(self._of(group, *self._mine[index]).to(own)).backward()
        if self.crew.size > 1:
            flat = [
                each.new_zeros(each.numel()) if each.grad is None else each.grad.flatten()
                for each in parameters
            ]
            totals = self.crew.total(torch.cat(flat)).split([each.numel() for each in parameters])
            for parameter, total in zip(parameters, totals, strict=True):
                parameter.grad = total.view_as(parameter)

    def _in_pieces(
        self,
        group: Group,
        pieces: Sequence[_Piece],
        loss: Callable[[Tensor], Tensor],
        parameters: Sequence[Tensor],
    ) -> None:
        used = {*chain(*group.pairs), *group.anchors}
        pieces = [piece for piece in pieces if piece.member in used]
        parameters = [each for each in parameters if each.requires_grad]
        # If a gradient for each wouldn't fit, one pass finds the weights and a second applies them.
        once = len(used) * sum(each.nbytes for each in parameters) <= SPARE_BYTES
        log_probs = torch.zeros(len(group.sampled))
        sums: dict[int | None, tuple[int, Sequence[Tensor]]] = {}
        for piece in pieces:
            with torch.set_grad_enabled(once):
                value = self._of(group, piece)
            log_probs[piece.rows] = value.detach()
            if once:
                parts: Sequence[Tensor] = torch.autograd.grad(value.sum(), parameters, materialize_grads=True)
                if piece.member in sums:
                    parts = list(map(torch.add, parts, sums[piece.member][1]))
                sums[piece.member] = piece.rows.start, parts
        log_probs = self.crew.total(log_probs).requires_grad_()
        (weights,) = torch.autograd.grad(loss(log_probs), log_probs)
        for row, parts in sums.values():  # A trajectory's steps all have one weight.
            weight = float(weights[row])
            for parameter, part in zip(parameters, parts, strict=True):
                parameter.grad = (
                    weight * part if parameter.grad is None else parameter.grad.add_(part, alpha=weight)
                )
        for piece in () if once else pieces:
            value = self._of(group, piece)
            value.backward(weights[piece.rows].to(value))
