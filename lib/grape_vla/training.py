"""One iteration's update: batches of a method's loss, until the KL limit."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from grape_vla.config import Training
from grape_vla.errors import GrapeError
from grape_vla.gradients import Crew, Passes
from grape_vla.losses import Group
from grape_vla.options import LossName
from grape_vla.policies.policy import Advice, Policy
from grape_vla.resuming import Bookmark
from grape_vla.tpo import implicit_rewards, kl_from_reference, tpo_loss

_CHECK_EVERY = 8  # Batches between measurements of the KL.
_KL_BATCHES = 4  # Batches' worth of groups that it is measured on.
_WARM_UP = 12  # Batches.


@dataclass(frozen=True)
class Update:
    """Whatever the method, these measure TPO's pairs, with no clipping. They are None if there were none."""

    first_loss: float | None
    """The preference term before any update: ln 2."""
    loss: float | None
    margin: float | None
    accuracy: float | None
    """The preference term, the mean of r(chosen) − r(rejected), and how often that is positive, after it."""
    kl: float
    batches: int


@dataclass(frozen=True)
class _Measured:
    kl: float
    preference: float | None = None
    margin: float | None = None
    accuracy: float | None = None


def _measure(groups: Sequence[Group], log_probs: Tensor, reference: Tensor, beta: float) -> _Measured:
    rewards = implicit_rewards(log_probs, reference, torch.cat([group.lengths for group in groups]), beta)
    by_group = zip(groups, rewards.split([len(group.lengths) for group in groups]), strict=True)
    chosen, rejected = torch.cat([own[group.paired] for group, own in by_group], dim=1)
    kl, margins = float(kl_from_reference(log_probs, reference)), chosen - rejected
    if not len(margins):
        return _Measured(kl)
    accuracy = float((margins > 0).float().mean())
    return _Measured(kl, float(tpo_loss(chosen, rejected)), float(margins.mean()), accuracy)


def _shuffled(count: int, rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from rng.permutation(count).tolist()


def _check_reference(reference: Tensor, groups: Sequence[Group], allowed: float) -> None:
    mismatch = float((reference - torch.cat([group.log_probs for group in groups])).abs().mean())
    if not mismatch < allowed:
        raise GrapeError(
            f"The policy's log-probabilities in training differ from those at rollout by {mismatch:.3g} nats "
            f"a step, where rounding explains {allowed:.3g}. Turn dropout off, and use the same weights, "
            "preprocessing and temperature in both."
        )


def train(
    policy: Policy,
    groups: Sequence[Group],
    settings: Training,
    rng: np.random.Generator,
    advance: Callable[[], object] = lambda: None,
    crew: Crew | None = None,
    bookmark: Bookmark | None = None,
    method: LossName = "tpo",
) -> Update:
    """Updates `policy` in place, from groups that it sampled and that each have something to teach."""
    advice, crew = getattr(policy, "advice", Advice()), crew or Crew()
    if set_checkpointing := getattr(policy, "set_gradient_checkpointing", None):
        wanted = settings.gradient_checkpointing
        set_checkpointing(advice.gradient_checkpointing if wanted is None else wanted)
    parameters = list(policy.trainable())
    optimizer = torch.optim.Adam(parameters)
    passes = Passes(policy, groups, settings.steps_at_once or advice.steps_at_once, crew)
    before = [parameter.detach().clone() for parameter in parameters]
    if resumed := bookmark and bookmark.restore(parameters, before, optimizer):
        batches, reference = resumed
    else:
        # The reference is the policy as it is now, so no second copy is needed. It is never a server's word.
        batches, reference = 0, passes.log_probs(range(len(groups)), with_frames=True)
        _check_reference(reference, groups, advice.mismatch)
    references = reference.split([len(group.sampled) for group in groups])
    size = min(settings.batch_groups, len(groups))
    most, max_kl = settings.max_batches, settings.max_kl or math.inf
    if settings.max_epochs:
        most = min(most, math.ceil(settings.max_epochs * len(groups) / size))
    probe = rng.permutation(len(groups))[: _KL_BATCHES * size].tolist()
    order = islice(_shuffled(len(groups), rng), batches * size, None)

    def survey(log_probs: Tensor | None = None) -> _Measured:
        log_probs = passes.log_probs(probe) if log_probs is None else log_probs
        return _measure([groups[index] for index in probe], log_probs, of(probe), settings.beta)

    def of(batch: Sequence[int]) -> Tensor:
        return torch.cat([references[index] for index in batch])

    first = last = survey(of(probe) if resumed else None)
    for _ in range(batches):
        advance()
    while batches < most:
        if bookmark and crew.rank == 0:
            bookmark.keep(batches, reference, parameters, before, optimizer)
        # Rising, since Adam's first steps would spend the KL on noise; then falling, so that it settles.
        share = min((batches + 1) / _WARM_UP, 1.0) * (1 - batches / most)
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 if settings.constant_rate else share)
        optimizer.zero_grad()
        passes.backward(batch := list(islice(order, size)), of(batch), settings, method)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        batches += 1
        advance()
        if batches % _CHECK_EVERY == 0 or batches == most:
            if not (last := survey()).kl < max_kl:
                last = _back_off(parameters, before, survey, max_kl)
                break
            before = [parameter.detach().clone() for parameter in parameters]
    return Update(first.preference, last.preference, last.margin, last.accuracy, last.kl, batches)


@torch.no_grad()
def _back_off(
    parameters: Sequence[Tensor], before: Sequence[Tensor], survey: Callable[[], _Measured], max_kl: float
) -> _Measured:
    """Halves the way from `before` until the KL is within its limit, and in the end undoes it."""
    for tries_left in range(12, -1, -1):
        for parameter, old in zip(parameters, before, strict=True):
            parameter.copy_((parameter + old) / 2 if tries_left else old)
        if (measured := survey()).kl < max_kl:
            break
    return measured
