"""Writes a version out, loads it again, and checks that it acts as it did."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError

from grape_vla.errors import GrapeError
from grape_vla.options import Precision
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.merging import lost_in, safe_precision, write_merged
from grape_vla.policies.vla.policy import VlaPolicy

_MOST_OF_UPDATE = 0.25
_MOST = 0.05  # Nats a token, however large the update: most of one may be imitation, and little of it TPO.
_EXACT = 1e-3  # Nats a token that float32's rounding stays under.


@dataclass(frozen=True)
class Check:
    frames: int
    same_tokens: float
    """The share of the likeliest tokens that are unchanged."""
    gap: float
    """Mean nats a token between the export's log-probabilities and the version's."""
    update: float
    """The same between the version and its base: what an export that lost the adapter would show."""
    allowed: float


@torch.no_grad()
def compare(policy: VlaPolicy, exported: VlaPolicy, samples: Sequence[Observations]) -> Check:
    base = copy(policy)
    base.adapter = None
    columns = []
    for observations in samples:
        ours, theirs = policy.encode(observations), exported.encode(observations)
        decided, again = policy.decide(ours, None), exported.decide(theirs, None)
        ids = torch.from_numpy(decided.sampled)
        if not np.array_equal(exported.actions(ids.numpy()), decided.actions):
            raise GrapeError("The export turns the same tokens into other actions.")
        whole = policy.token_log_probs(ours, ids)
        # How far the version is from itself when only the batch changes.
        alone = torch.cat([policy.token_log_probs([row], ids[at : at + 1]) for at, row in enumerate(ours)])
        others = (exported.token_log_probs(theirs, ids), base.token_log_probs(ours, ids), alone)
        same = torch.from_numpy(again.sampled == decided.sampled)
        columns.append(torch.stack([same, *((each - whole).abs() for each in others)]))
    same_tokens, gap, update, rounding = (joined := torch.cat(columns, 1)).mean((1, 2)).tolist()
    return Check(
        joined.shape[1],
        same_tokens,
        gap,
        update,
        max(min(_MOST_OF_UPDATE * update, _MOST), 2 * rounding, _EXACT),
    )


def export(
    policy: VlaPolicy, folder: Path, merge: Precision | None, samples: Sequence[Observations]
) -> dict[str, object]:
    """Into an empty folder. With `merge`, a whole checkpoint in that precision; without, the adapter."""
    facts: dict[str, object] = {"merged": merge is not None, "base": policy.manifest.base.model_dump()}
    precision = safe_precision(policy) if merge == "auto" else merge
    try:
        write_merged(policy, precision, folder) if precision else policy.save(folder)
    except SafetensorError as error:
        raise GrapeError(f"Can't write the export. Is the disk full? {error}") from None
    if precision is None:
        exported = VlaPolicy.load(folder)
    else:
        exported = VlaPolicy(describe(str(folder)))
        facts |= {"precision": precision, "lost_in_bfloat16": lost_in(policy, torch.bfloat16)}
    check = compare(policy, exported, samples)
    if not check.gap <= check.allowed:
        raise GrapeError(
            f"The export doesn't act as the version does: its log-probabilities are {check.gap:.3g} nats a "
            f"token away, where {check.allowed:.3g} is allowed and the whole update is {check.update:.3g}. "
            "Nothing was written. Export it with --precision float32, or as an adapter."
        )
    return facts | {"check": vars(check)}
