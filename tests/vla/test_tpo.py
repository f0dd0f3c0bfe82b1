import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from made_up import rover_policy

from grape_vla.config import Training
from grape_vla.errors import GrapeError
from grape_vla.losses import Group
from grape_vla.tpo import implicit_rewards, kl_from_reference, sft_loss, tpo_loss
from grape_vla.training import train


def test_the_tpo_loss_and_its_gradient_equal_those_worked_by_hand():
    # The chosen trajectory has two steps and the rejected three.
    log_probs = torch.tensor([-1.0, -2.0, -1.0, -1.0, -4.0], requires_grad=True)
    reference = torch.tensor([-2.0, -3.0, -1.0, -1.0, -1.0])
    chosen, rejected = implicit_rewards(log_probs, reference, torch.tensor([2, 3]), beta=0.1)
    assert [chosen.item(), rejected.item()] == pytest.approx([0.2, -0.3])
    loss = tpo_loss(chosen, rejected)
    assert loss.item() == pytest.approx(0.474077)  # ln(1 + e^−0.5)
    loss.backward()
    pull = 0.0377541  # 0.1 × σ(−0.5), on every step
    assert log_probs.grad.tolist() == pytest.approx([-pull, -pull, pull, pull, pull], rel=1e-5)


def test_the_sft_loss_equals_one_worked_by_hand():
    assert sft_loss(torch.tensor([0.5, 0.125]).log()).item() == pytest.approx(2 * math.log(2))


def test_the_kl_estimate_equals_the_exact_kl_on_a_perfect_sample():
    reference, policy = torch.tensor([0.75, 0.75, 0.75, 0.25]), torch.tensor([0.5, 0.5, 0.5, 0.5])
    exact = 0.75 * math.log(1.5) + 0.25 * math.log(0.5)
    assert kl_from_reference(policy.log(), reference.log()).item() == pytest.approx(exact, rel=1e-5)


def groups_that_prefer_going_up(policy, anchors=()):
    groups = []
    for _ in range(12):
        encoded = torch.tensor([1.0, 0, 0.5, 0]).repeat(8, 1)
        sampled = torch.tensor([0.8, 0]) + 0.3 * torch.randn(8, 2)
        sampled[:, 1] = sampled[:, 1].sort(descending=True).values
        log_probs = policy.log_likelihood(encoded, sampled).detach()
        groups.append(Group(encoded, sampled, log_probs, torch.tensor([3, 5]), [(0, 1)], anchors))
    return groups


def upward(policy):
    return policy.correction(torch.tensor([1.0, 0, 0.5, 0]))[1].item()


@pytest.mark.parametrize("learning_rate", [1e-3, 1e-2, 1.0])
def test_training_follows_the_pairs_and_never_passes_the_kl_limit(learning_rate):
    policy = rover_policy()
    settings = Training(learning_rate=learning_rate, max_kl=0.05, max_batches=500)
    update = train(policy, groups_that_prefer_going_up(policy), settings, np.random.default_rng(0))
    assert update.first_loss == pytest.approx(math.log(2), abs=1e-6)
    assert 0 < update.kl <= 0.05
    assert update.batches < 500
    assert update.loss < update.first_loss
    assert upward(policy) > 0


def test_the_anchor_pulls_towards_the_anchored_trajectories():
    policy = rover_policy()
    groups = groups_that_prefer_going_up(policy, anchors=[1])
    train(policy, groups, Training(anchor=10), np.random.default_rng(0))
    assert upward(policy) < 0


def test_training_stops_if_it_disagrees_with_the_rollouts():
    policy = rover_policy()
    groups = [
        replace(group, log_probs=group.log_probs + 0.1) for group in groups_that_prefer_going_up(policy)
    ]
    with pytest.raises(GrapeError, match="differ from those at rollout"):
        train(policy, groups, Training(), np.random.default_rng(0))
