import math
from dataclasses import replace

import pytest
import torch

from grape_vla.config import Training
from grape_vla.losses import LOSSES, Group
from grape_vla.tpo import clipped, leave_one_out

MOVED = [[0.5, 2.0], [-0.25, -3.0, 1.5]]
"""Log-ratios of a winner and a loser."""


def group_of(lengths, pairs, anchors=(), rewards=()):
    zeros = torch.zeros(sum(lengths))
    return Group(zeros, zeros, zeros, torch.tensor(lengths), pairs, anchors, rewards)


def loss_and_gradient(method, **settings):
    group = group_of([2, 3], [(0, 1)], [0], [1.0, -1.0])
    moved = torch.tensor(MOVED[0] + MOVED[1], requires_grad=True)
    loss = LOSSES[method]([group], Training(**settings))
    value = loss.share(group, loss.credits(group, slice(None), moved))
    return value.item(), torch.autograd.grad(value, moved)[0].tolist()


def softplus(x):
    return math.log1p(math.exp(x))


def test_a_decision_stops_counting_only_in_the_direction_that_it_is_pushed():
    moved = torch.tensor([2.0, -2.0]).repeat(3)
    directions = torch.tensor([3, 3, 0, 0, -1, -1])
    assert clipped(moved, directions, 1).tolist() == [1, -2, 1, -1, 2, -1]
    assert clipped(moved, directions, None) is moved


def test_tpo_with_its_clip_and_anchor_equals_the_loss_worked_by_hand():
    value, gradient = loss_and_gradient("tpo", beta=0.1, anchor=0.2, clip=1)
    margin = 0.1 * ((0.5 + 1) - (-0.25 - 1 + 1.5))
    assert value == pytest.approx(softplus(-margin) - 0.2 * (0.5 + 1) / 2)
    pull = 0.1 / (1 + math.exp(margin))
    assert gradient == pytest.approx([-pull - 0.1, 0, pull, 0, pull])


def test_with_no_clip_and_no_anchor_it_is_the_papers_loss():
    value, _ = loss_and_gradient("paper", beta=0.1, anchor=0, clip=None)
    assert value == pytest.approx(softplus(-0.1 * (sum(MOVED[0]) - sum(MOVED[1]))))


def test_step_dpo_compares_the_steps_that_both_attempts_have():
    value, gradient = loss_and_gradient("step-dpo", beta=1, clip=None)
    assert value == pytest.approx((softplus(-0.75) + softplus(-5)) / 2)
    assert gradient[4] == 0


def test_bc_learns_nothing_from_the_loser():
    assert loss_and_gradient("bc", clip=None)[1] == [-0.5, -0.5, 0, 0, 0]


def test_rloo_weighs_each_ratio_by_its_lead_over_the_others():
    assert leave_one_out(torch.tensor([3.0, 0, 0, 1])).tolist() == pytest.approx([8 / 3, -4 / 3, -4 / 3, 0])
    _, gradient = loss_and_gradient("rloo", clip=1)
    wanted = [-2 * math.exp(0.5), 0, 2 * math.exp(-0.25), 0, 2 * math.exp(1.5)]
    assert gradient == pytest.approx([each / 5 for each in wanted])


def test_settling_weighs_pairs_over_the_whole_batch_and_credits_ratios():
    weighed = [([(0, 1), (1, 2)], [1, 0.1]), ([(0, 2)], [0.4])]
    batch = [replace(group_of([1, 1, 1], pairs), weights=weights) for pairs, weights in weighed]
    loss, moved = LOSSES["settling"](batch, Training(beta=1, clip=None)), torch.tensor([4.0, 2, 1]).log()
    total = sum(loss.share(group, loss.credits(group, slice(None), moved)) for group in batch)
    assert total.item() == pytest.approx((softplus(-2) + 0.1 * softplus(-1) + 0.4 * softplus(-3)) / 1.5)


def test_every_pair_and_every_imitated_step_weighs_the_same_whatever_its_group():
    batch = [group_of([1, 1, 1], [(0, 1), (0, 2), (1, 2)], [0]), group_of([3, 1], [(0, 1)], [0])]
    loss = LOSSES["tpo"](batch, Training(beta=1, anchor=2, clip=None))
    total = sum(map(loss.share, batch, [torch.tensor([1.0, 0, 0]), torch.tensor([1.0, 1, 2, 0])]))
    preference = (2 * softplus(-1) + softplus(0) + softplus(-4)) / 4
    assert total.item() == pytest.approx(preference - 2 * (1 + 1 + 1 + 2) / 4)
