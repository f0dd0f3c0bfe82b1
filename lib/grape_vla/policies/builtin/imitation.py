"""Supervised fine-tuning of the action head."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from grape_vla.policies.builtin.head import tokenize
from grape_vla.policies.builtin.model import BuiltinPolicy
from grape_vla.policies.policy import Demonstration
from grape_vla.tpo import sft_loss

_BATCH = 128


def checkpoint_steps(steps: int) -> list[int]:
    """Evenly spaced, and closer together early on, when imitation changes fastest."""
    return sorted({max(steps * sixteenths // 16, 1) for sixteenths in (1, 2, 4, 8, 12, 16)})


def imitate(
    policy: BuiltinPolicy, demonstrations: Sequence[Demonstration], steps: int, rng: np.random.Generator
) -> Iterator[tuple[int, float]]:
    """Trains `policy` in place, yielding the step and the whole loss at each checkpoint."""
    encoded = torch.cat([policy.encode(shown.observations) for shown in demonstrations])
    tokens = tokenize(torch.from_numpy(np.concatenate([shown.actions for shown in demonstrations])))
    # With less decay the head memorises the operator's tremor, and succeeds far less often.
    optimizer = torch.optim.AdamW(policy.trainable(), 2e-3, weight_decay=1.0, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    pauses = checkpoint_steps(steps)
    for step in range(1, steps + 1):
        rows = torch.from_numpy(rng.integers(len(tokens), size=_BATCH))
        optimizer.zero_grad()
        sft_loss(policy.log_likelihood(encoded[rows], tokens[rows])).backward()
        optimizer.step()
        schedule.step()
        if step in pauses:
            yield step, float(sft_loss(policy.log_likelihood(encoded, tokens)).detach())
