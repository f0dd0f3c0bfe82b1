"""The equations of trajectory-wise preference optimisation."""

import torch
from torch import Tensor
from torch.nn import functional as F


def trajectory_sums(per_step: Tensor, lengths: Tensor) -> Tensor:
    """Sums the steps of trajectories laid end to end, so that none is cut or padded."""
    owner = torch.repeat_interleave(lengths)
    return per_step.new_zeros(len(lengths)).index_add(0, owner, per_step)


def implicit_rewards(log_probs: Tensor, reference: Tensor, lengths: Tensor, beta: float) -> Tensor:
    """r(ζ) = β (log π(ζ) − log π_ref(ζ)), from the log-probabilities of each step."""
    return beta * trajectory_sums(log_probs - reference, lengths)


def clipped(log_ratios: Tensor, directions: Tensor, limit: float | None) -> Tensor:
    """Stops each step's log π − log π_ref at `limit` in its direction, or in both where that is zero.

    Unclipped, the cheapest way to win a pair is to make a few of the loser's steps all but impossible.
    """
    if limit is None:
        return log_ratios
    capped = torch.where(directions >= 0, log_ratios.clamp(max=limit), log_ratios)
    return torch.where(directions <= 0, capped.clamp(min=-limit), capped)


def leave_one_out(rewards: Tensor) -> Tensor:
    """Each reward less the mean of the others."""
    return rewards - (rewards.sum() - rewards) / (len(rewards) - 1)


def tpo_loss(chosen: Tensor, rejected: Tensor) -> Tensor:
    """−log σ(r(chosen) − r(rejected)), averaged over pairs."""
    return -F.logsigmoid(chosen - rejected).mean()


def sft_loss(log_probs: Tensor) -> Tensor:
    """−log π, averaged over steps."""
    return -log_probs.mean()


def kl_from_reference(log_probs: Tensor, reference: Tensor) -> Tensor:
    """KL(π_ref ‖ π) in nats a step, estimated from steps that π_ref sampled. Never negative."""
    log_ratio = log_probs - reference
    return (log_ratio.exp() - 1 - log_ratio).mean()
