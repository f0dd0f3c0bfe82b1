"""Runs a policy on requests. Whatever it makes of bad observations, the caller gets a cause and never NaN."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch
from pydantic import JsonValue

from grape_app.web.policy import ActReply, ActRequest, Decision, Query, set_state, state_of, unpack
from grape_policy.versions import Version
from grape_vla.errors import GrapeError
from grape_vla.rollout import checked_features


@contextmanager
def _running(version: Version) -> Iterator[None]:
    try:
        with torch.no_grad():
            yield
    except GrapeError:
        raise
    except Exception as error:
        raise GrapeError(f"{version.id} failed on these observations: {error!r}") from error


def _check_finite(version: Version, *arrays: np.ndarray) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise GrapeError(f"{version.id} gave values that aren't finite for these observations.")


def _generator(seed: int | str) -> np.random.Generator:
    return np.random.default_rng(seed) if isinstance(seed, int) else set_state(np.random.default_rng(0), seed)


def act(version: Version, requests: Sequence[ActRequest]) -> list[ActReply]:
    """One pass for them all. They have one form, and all sample or none does."""
    rngs = [_generator(seed) for request in requests for seed in request.seeds or ()]
    with _running(version):
        observations = unpack(requests)
        decided = version.policy.act(observations, rngs or None)
        actions, sampled, log_probs = map(np.asarray, (decided.actions, decided.sampled, decided.log_probs))
        _check_finite(version, actions, sampled, log_probs)
        states = [state_of(rngs[row]) if rngs else None for row in range(len(observations.instructions))]
        wanted = requests[0].with_encoded and decided.encoded is not None
        encoded = checked_features(decided.encoded, len(states)).tolist() if wanted else [None] * len(states)
        rows = zip(actions.tolist(), sampled.tolist(), log_probs.tolist(), states, encoded, strict=True)
        decisions = iter(
            [Decision(action=a, sampled=s, log_prob=p, next_seed=n, encoded=e) for a, s, p, n, e in rows]
        )
    types = (actions.dtype.name, sampled.dtype.name, log_probs.dtype.name)
    return [
        ActReply(policy=version.id, decisions=list(islice(decisions, len(request.observations))), types=types)
        for request in requests
    ]


def log_probs(version: Version, query: Query, sampled: list[JsonValue]) -> list[float]:
    with _running(version):
        policy = version.policy
        values = policy.log_likelihood(policy.encode(unpack([query])), torch.tensor(sampled)).numpy()
        _check_finite(version, values)
        return [float(value) for value in values]
