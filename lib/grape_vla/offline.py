"""Learning from recordings: their likelihood under a policy, imitation, and measures on held-out groups."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from grape_vla.errors import GrapeError
from grape_vla.evaluation import rate
from grape_vla.policies.policy import Advice, Observations, Policy, Tokenizing, chunked
from grape_vla.tpo import kl_from_reference
from grape_vla.trajectory import Trajectory

Reader = Callable[[], Trajectory]
"""Gives a recording with its frames, which are too large to keep."""
Compared = tuple[Sequence[Reader], Sequence[tuple[int, int]]]
"""A group, and its pairs by index."""

_BUFFER = 1 << 30  # Bytes of encoded frames that imitation shuffles at a time.
_KL_FRAMES = 16  # Of each recording.


def tokenizing(policy: Policy) -> Tokenizing:
    if not isinstance(policy, Tokenizing):
        raise GrapeError("To learn from recordings, this policy needs a `tokenize` method.")
    return policy


def _advice(policy: Policy) -> Advice:
    return getattr(policy, "advice", Advice())


def _encoded(policy: Policy, seen: Observations) -> Iterator[tuple[slice, Any]]:
    at_once = min(_advice(policy).steps_at_once, 256)
    for at in range(0, len(seen.instructions), at_once):
        with torch.no_grad():
            encoded = policy.encode(seen[at : at + at_once])
        yield slice(at, at + at_once), encoded


@torch.no_grad()
def _log_probs(policy: Policy, seen: Observations, sampled: NDArray[np.number]) -> Tensor:
    pieces = _encoded(policy, seen)
    return torch.cat([policy.log_likelihood(each, torch.from_numpy(sampled[rows])) for rows, each in pieces])


def replayed(policy: Tokenizing, recorded: Trajectory) -> tuple[Trajectory, int]:
    """As if the policy had sampled it, and how many of its actions were clipped for that."""
    chunk = policy.action_spec.chunk
    chunks, real = chunked(recorded.actions, chunk)
    (sampled, clipped), real = policy.tokenize(chunks[::chunk]), real[::chunk]
    log_probs, played = _log_probs(policy, Observations.of(recorded, chunk), sampled).numpy(), real.sum(1)
    shared = np.repeat(log_probs / played, played).astype(np.float32)
    return replace(recorded, sampled=sampled, log_probs=shared, encoded=None), int(
        (clipped.any(-1) & real).sum()
    )


def _kl(policy: Policy, reference: Policy, recorded: Trajectory, rng: np.random.Generator) -> float:
    """The recorded actions aren't the reference's, so it draws its own at the recorded frames."""
    seen = Observations.of(recorded, -(-recorded.steps // _KL_FRAMES))
    sampled = np.asarray(reference.act(seen, rng.spawn(len(seen.instructions))).sampled)
    return float(kl_from_reference(*(_log_probs(each, seen, sampled) for each in (policy, reference))))


def compare(
    policy: Tokenizing, reference: Tokenizing, groups: Iterable[Compared], rng: np.random.Generator
) -> dict[str, Any]:
    """A group's pairs share recordings, so each group counts once towards the accuracy and its interval."""
    kls, shares, counts = [], [], []
    for readers, pairs in groups:
        gains = []
        for recorded in (read() for read in readers):
            ours, theirs = (replayed(each, recorded)[0].log_probs for each in (policy, reference))
            gains.append(float((ours - theirs).sum()))
            kls.append(_kl(policy, reference, recorded, rng))
        counts.append(len(pairs))
        if pairs:
            shares.append(float(np.mean([(np.sign(gains[a] - gains[b]) + 1) / 2 for a, b in pairs])))
    accuracy = rate(shares)
    return {
        "groups": len(counts),
        "pairs": sum(counts),
        "kl": float(np.mean(kls)) if kls else None,
        "accuracy": accuracy.value,
        "interval": {"low": accuracy.low, "high": accuracy.high},
    }


def _examples(
    policy: Tokenizing, readers: Sequence[Reader], rng: np.random.Generator
) -> Iterator[tuple[Any, Tensor]]:
    """Without end. A video can only be read in order, so steps are shuffled a bufferful at a time."""
    while True:
        buffer, size, whole = list[tuple[Any, Tensor]](), 0, True
        for index in rng.permutation(len(readers)):
            recorded = readers[index]()
            sampled, _ = policy.tokenize(chunked(recorded.actions, policy.action_spec.chunk)[0])
            for rows, encoded in _encoded(policy, Observations.of(recorded)):
                buffer += zip(encoded, torch.from_numpy(sampled[rows]), strict=True)
                size += sum(row.nbytes for row in encoded)
            if size > _BUFFER:
                yield from (buffer[at] for at in rng.permutation(len(buffer)))
                buffer, size, whole = [], 0, False
        yield from (buffer[at] for at in rng.permutation(len(buffer)))
        while whole:
            yield from (buffer[at] for at in rng.permutation(len(buffer)))


def imitate(
    policy: Tokenizing,
    readers: Sequence[Reader],
    steps: int,
    batch: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Trains `policy` in place, yielding each batch's loss in nats a decision."""
    parameters, advice = list(policy.trainable()), _advice(policy)
    if set_checkpointing := getattr(policy, "set_gradient_checkpointing", None):
        set_checkpointing(advice.gradient_checkpointing)
    optimizer, examples = torch.optim.AdamW(parameters), _examples(policy, readers, rng)
    for step in range(steps):
        share = min((step + 1) / (steps / 20 + 1), 1) * (1 - step / steps)
        optimizer.param_groups[0]["lr"], loss = share * learning_rate, 0.0
        optimizer.zero_grad()
        for at in range(0, batch, advice.steps_at_once):
            rows, sampled = zip(*islice(examples, min(advice.steps_at_once, batch - at)), strict=True)
            encoded = torch.stack(rows) if isinstance(rows[0], Tensor) else list(rows)
            part = -policy.log_likelihood(encoded, torch.stack(sampled)).sum() / batch
            part.backward()
            loss += part.item()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        yield loss
