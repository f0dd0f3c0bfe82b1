"""One iteration's update: TPO with an anchor, until the KL limit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from grape_vla.config import Training
from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Policy
from grape_vla.tpo import implicit_rewards, kl_from_reference, sft_loss, tpo_loss

MAX_MISMATCH = 0.01  # Mean nats a step between rollout and training; rounding is a thousand times less.
_CHECK_EVERY = 8  # Batches between measurements of the KL.
_KL_GROUPS = 48
_WARM_UP = 12  # Batches.


@dataclass(frozen=True)
class Group:
    """A group's trajectories, with their steps laid end to end."""

    encoded: Tensor
    sampled: Tensor
    log_probs: Tensor
    """As recorded at rollout."""
    lengths: Tensor
    pairs: Sequence[tuple[int, int]]
    anchors: Sequence[int]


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


@dataclass(frozen=True)
class _Measured:
    preference: Tensor
    anchor: Tensor
    margins: Tensor
    kl: Tensor


def _measure(policy: Policy, batch: Sequence[tuple[Group, Tensor]], beta: float) -> _Measured:
    """Each trajectory is computed once, however many pairs it is in."""
    groups = [group for group, _ in batch]
    lengths = torch.cat([group.lengths for group in groups])
    reference = torch.cat([reference for _, reference in batch])
    log_probs = policy.log_likelihood(
        torch.cat([group.encoded for group in groups]), torch.cat([group.sampled for group in groups])
    )
    offsets = np.cumsum([0, *(len(group.lengths) for group in groups[:-1])])
    placed = list(zip(groups, offsets.tolist(), strict=True))
    pairs = torch.tensor([(at + a, at + b) for group, at in placed for a, b in group.pairs])
    anchored = torch.zeros(len(lengths), dtype=torch.bool)
    anchored[[at + index for group, at in placed for index in group.anchors]] = True
    chosen, rejected = implicit_rewards(log_probs, reference, lengths, beta)[pairs].T
    imitated = log_probs[anchored.repeat_interleave(lengths)]
    return _Measured(
        preference=tpo_loss(chosen, rejected),
        anchor=sft_loss(imitated) if len(imitated) else torch.zeros(()),
        margins=chosen - rejected,
        kl=kl_from_reference(log_probs, reference),
    )


def _shuffled(count: int, rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from rng.permutation(count).tolist()


def train(
    policy: Policy,
    groups: Sequence[Group],
    settings: Training,
    rng: np.random.Generator,
    advance: Callable[[], None] = lambda: None,
) -> Update:
    """Updates `policy` in place, from groups that it sampled and that each have a pair."""
    with torch.no_grad():  # The reference is the policy as it is now, so no second copy is needed.
        data = [(group, policy.log_likelihood(group.encoded, group.sampled)) for group in groups]
    mismatch = float(torch.cat([reference - group.log_probs for group, reference in data]).abs().mean())
    if not mismatch < MAX_MISMATCH:
        raise GrapeError(
            f"The policy's log-probabilities in training differ from those at rollout by {mismatch:.3g} nats "
            "a step. Turn dropout off, and use the same preprocessing and temperature in both."
        )
    probe = [data[index] for index in rng.permutation(len(data))[:_KL_GROUPS]]
    parameters = list(policy.trainable())
    optimizer = torch.optim.Adam(parameters, settings.learning_rate)
    # Rising, since Adam's first steps would spend the KL on noise; then falling, so that the update settles.
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda batch: min((batch + 1) / _WARM_UP, 1.0) * (1 - batch / settings.max_batches)
    )
    order = _shuffled(len(data), rng)

    def survey() -> _Measured:
        with torch.no_grad():
            return _measure(policy, probe, settings.beta)

    first = last = survey()
    batches = 0
    while batches < settings.max_batches:
        before = [parameter.detach().clone() for parameter in parameters]
        for _ in range(min(_CHECK_EVERY, settings.max_batches - batches)):
            batch = [data[index] for index in islice(order, min(settings.batch_groups, len(data)))]
            measured = _measure(policy, batch, settings.beta)
            optimizer.zero_grad()
            (measured.preference + settings.anchor * measured.anchor).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            schedule.step()
            batches += 1
            advance()
        last = survey()
        if not last.kl <= settings.max_kl:
            last = _back_off(parameters, before, survey, settings.max_kl)
            break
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
    parameters: Sequence[Tensor], before: Sequence[Tensor], survey: Callable[[], _Measured], max_kl: float
) -> _Measured:
    """Halves the way from `before` until the KL is within its limit, and in the end undoes it."""
    for tries_left in range(12, -1, -1):
        for parameter, old in zip(parameters, before, strict=True):
            parameter.copy_((parameter + old) / 2 if tries_left else old)
        if (measured := survey()).kl <= max_kl:
            break
    return measured
