"""One iteration's update: TPO with an anchor, until the KL limit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from grape_vla.config import Training
from grape_vla.errors import GrapeError
from grape_vla.gradients import Crew, Group, Measured, Passes, measure
from grape_vla.policies.policy import Advice, Policy
from grape_vla.resuming import Bookmark

_CHECK_EVERY = 8  # Batches between measurements of the KL.
_KL_BATCHES = 4  # Batches' worth of groups that it is measured on.
_WARM_UP = 12  # Batches.


@dataclass(frozen=True)
class Update:
    first_loss: float
    """The preference term before any update: ln 2."""
    loss: float
    margin: float
    accuracy: float
    """The preference term, the mean of r(chosen) − r(rejected), and how often that is positive, after it."""
    kl: float
    batches: int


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
) -> Update:
    """Updates `policy` in place, from groups that it sampled and that each have a pair."""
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
    probe = rng.permutation(len(groups))[: _KL_BATCHES * size].tolist()
    order = islice(_shuffled(len(groups), rng), batches * size, None)

    def survey(log_probs: Tensor | None = None) -> Measured:
        log_probs = passes.log_probs(probe) if log_probs is None else log_probs
        return measure([groups[index] for index in probe], log_probs, of(probe), settings.beta)

    def of(batch: Sequence[int]) -> Tensor:
        return torch.cat([references[index] for index in batch])

    first = last = survey(of(probe) if resumed else None)
    for _ in range(batches):
        advance()
    while batches < settings.max_batches:
        if bookmark and crew.rank == 0:
            bookmark.keep(batches, reference, parameters, before, optimizer)
        # Rising, since Adam's first steps would spend the KL on noise; then falling, so that it settles.
        share = min((batches + 1) / _WARM_UP, 1.0) * (1 - batches / settings.max_batches)
        optimizer.param_groups[0]["lr"] = share * settings.learning_rate
        optimizer.zero_grad()
        passes.backward(batch := list(islice(order, size)), of(batch), settings)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        batches += 1
        advance()
        if batches % _CHECK_EVERY == 0 or batches == settings.max_batches:
            if not (last := survey()).kl <= settings.max_kl:
                last = _back_off(parameters, before, survey, settings.max_kl)
                break
            before = [parameter.detach().clone() for parameter in parameters]
    return Update(
        first_loss=float(first.preference),
        loss=float(last.preference),
        margin=float(last.margins.mean()),
        accuracy=float((last.margins > 0).float().mean()),
        kl=float(last.kl),
        batches=batches,
    )


@torch.no_grad()
def _back_off(
    parameters: Sequence[Tensor], before: Sequence[Tensor], survey: Callable[[], Measured], max_kl: float
) -> Measured:
    """Halves the way from `before` until the KL is within its limit, and in the end undoes it."""
    for tries_left in range(12, -1, -1):
        for parameter, old in zip(parameters, before, strict=True):
            parameter.copy_((parameter + old) / 2 if tries_left else old)
        if (measured := survey()).kl <= max_kl:
            break
    return measured
