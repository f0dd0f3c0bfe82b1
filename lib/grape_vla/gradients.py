"""A loss's exact gradient over whole trajectories, in memory that doesn't grow with their length.

TPO's loss depends on the weights only through a sum over each trajectory's steps. So short pieces are
back-propagated into a gradient for each trajectory, and once its group is through, the loss weighs those.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from grape_vla.config import Training
from grape_vla.losses import LOSSES, Group, Loss
from grape_vla.options import LossName
from grape_vla.policies.policy import Policy, is_thread_safe

SPARE_BYTES = 2 << 30
"""For a group's gradients. Six of OpenVLA-7B's adapter at rank 32 just fit."""
_THREADS = 4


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

    def _credits(self, group: Group, piece: _Piece, reference: Tensor, loss: Loss) -> Tensor:
        return loss.credits(group, piece.rows, self._of(group, piece).to(reference) - reference[piece.rows])

    def backward(
        self, batch: Sequence[int], reference: Tensor, settings: Training, method: LossName = "tpo"
    ) -> None:
        """Adds the gradient of the batch's loss to the policy's."""
        groups, parameters = [self.groups[index] for index in batch], list(self.policy.trainable())
        loss = LOSSES[method](groups, settings)
        references = reference.split([len(group.sampled) for group in groups])
        for index, group, own in zip(batch, groups, references, strict=True):
            if len(group.sampled) > self.at_once:
                self._in_pieces(group, self._mine[index], own, loss, parameters)
            elif self._mine[index]:
                loss.share(group, self._credits(group, self._mine[index][0], own, loss)).backward()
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
        reference: Tensor,
        loss: Loss,
        parameters: Sequence[Tensor],
    ) -> None:
        used = loss.members(group)
        pieces = [piece for piece in pieces if piece.member in used]
        parameters = [each for each in parameters if each.requires_grad]
        # If a gradient for each wouldn't fit, one pass finds the weights and a second applies them.
        once = loss.by_trajectory and len(used) * sum(each.nbytes for each in parameters) <= SPARE_BYTES
        credits = torch.zeros(len(group.sampled))
        sums: dict[int | None, tuple[int, Sequence[Tensor]]] = {}
        for piece in pieces:
            with torch.set_grad_enabled(once):
                value = self._credits(group, piece, reference, loss)
            credits[piece.rows] = value.detach()
            if once:
                parts: Sequence[Tensor] = torch.autograd.grad(value.sum(), parameters, materialize_grads=True)
                if piece.member in sums:
                    parts = list(map(torch.add, parts, sums[piece.member][1]))
                sums[piece.member] = piece.rows.start, parts
        credits = self.crew.total(credits).requires_grad_()
        (weights,) = torch.autograd.grad(loss.share(group, credits), credits)
        for row, parts in sums.values():  # A trajectory's steps all have one weight.
            weight = float(weights[row])
            for parameter, part in zip(parameters, parts, strict=True):
                parameter.grad = (
                    weight * part if parameter.grad is None else parameter.grad.add_(part, alpha=weight)
                )
        for piece in () if once else pieces:
            self._credits(group, piece, reference, loss).backward(weights[piece.rows])
