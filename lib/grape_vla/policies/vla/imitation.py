"""Supervised fine-tuning of a large policy's adapter."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from grape_vla.encodings import Encoder, Encodings
from grape_vla.policies.policy import Demonstration, chunked
from grape_vla.policies.vla.policy import VlaPolicy

_CACHE = 4 << 30


def imitate(
    policy: VlaPolicy,
    demonstrations: Sequence[Demonstration],
    steps: int,
    batch: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Trains `policy` in place, yielding each batch's loss in nats a token."""
    spec, scale = policy.action_spec, policy.behaviour.scale
    chunks, real = map(
        np.concatenate, zip(*(chunked(each.actions, spec.chunk) for each in demonstrations), strict=True)
    )
    ids = torch.from_numpy(scale.encode(chunks, policy.tokens)).flatten(1)
    counted = torch.from_numpy(real).repeat_interleave(len(spec.names), 1)
    sources = [lambda shown=shown: shown.observations for shown in demonstrations]
    encodings = Encodings(Encoder(policy, _CACHE), sources, [len(each.actions) for each in demonstrations])
    parameters, at_once = list(policy.trainable()), policy.advice.steps_at_once
    policy.set_gradient_checkpointing(policy.advice.gradient_checkpointing)
    optimizer = torch.optim.AdamW(parameters)
    order: list[int] = []
    for step in range(steps):
        while len(order) < batch:
            order += rng.permutation(len(ids)).tolist()
        rows, order, loss = order[:batch], order[batch:], 0.0
        optimizer.param_groups[0]["lr"] = (
            learning_rate * min((step + 1) / (steps / 20 + 1), 1) * (1 - step / steps)
        )
        optimizer.zero_grad()
        for piece in (rows[at : at + at_once] for at in range(0, batch, at_once)):
            seen = [encodings[row : row + 1][0] for row in piece]
            part = -policy.token_log_probs(seen, ids[piece])[counted[piece]].sum() / counted[rows].sum()
            part.backward()
            loss += part.item()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        yield loss
