import math

import pytest

from grape_vla.config import Config
from grape_vla.objectives import Weights
from grape_vla.score import Score, StageScore
from grape_vla.teaching import lesson


def attempt(success, cost, r_self=-20.0, gap=0.0):
    stage = StageScore("all", 0, 10, success, cost, {})
    return Score((stage,), 10, success, r_self, math.exp(-cost), gap, None)


NEAT, SLOPPY = attempt(True, 0.1, -30), attempt(True, 0.5)
NEAR, FAR = attempt(False, 1.1, -60, gap=0.1), attempt(False, 1.5, gap=1)
GROUP = [NEAT, SLOPPY, NEAR, FAR]
IN_ORDER = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]


def taught(group=GROUP, seed=0, **settings):
    return lesson(group, Weights(), Config.model_validate(settings).for_method({}), seed)


def test_the_default_takes_every_pair_and_imitates_the_better_wins():
    assert taught() == (IN_ORDER, [0])


def test_bc_imitates_every_win_unless_it_is_filtered_by_the_objective():
    assert taught(method="bc").anchors == [0, 1]
    assert taught(method="bc", training={"imitate": "best"}).anchors == [0]


def test_the_paper_takes_best_against_worst_by_raw_terms_in_which_likelihood_swamps_cost():
    assert taught(method="paper").pairs == [(1, 2)]
    assert taught([NEAR, FAR], method="paper").pairs == [(1, 0)]


def test_without_r_ext_only_wins_beat_losses():
    assert taught(ablation="no-r-ext") == ([(0, 2), (0, 3), (1, 2), (1, 3)], [1])


def test_without_the_success_term_a_costly_win_ties_with_a_near_miss():
    close = [attempt(True, 0.95), attempt(False, 1.01), FAR]
    assert taught(close, ablation="no-success").pairs == [(0, 2), (1, 2)]
    assert (0, 1) in taught(close).pairs


def test_without_r_self_likelihood_tips_no_pair():
    close = [attempt(True, 0.1, -10), attempt(True, 0.105, -40)]
    assert (taught(close).pairs, taught(close, ablation="no-r-self").pairs) == ([(0, 1)], [])


def test_a_random_pair_is_any_win_against_any_loss_and_repeats_with_its_seed():
    drawn = [taught(seed=seed, ablation="random-pair") for seed in range(40)]
    assert {each.pairs[0] for each in drawn} == {(0, 2), (0, 3), (1, 2), (1, 3)}
    assert all(each.anchors == [each.pairs[0][0]] for each in drawn)
    assert drawn[7] == taught(seed=7, ablation="random-pair")
    assert taught([NEAT, SLOPPY], ablation="random-pair") == ([], [])


def settled(own=(), **settings):
    return Config.model_validate(settings).for_method(dict(own)).for_tasks("abc", False)


def test_the_paper_has_the_published_settings_and_the_same_number_of_attempts():
    paper, ours = settled({"learning_rate": 0.1, "batch_groups": 3}, method="paper"), settled()
    training = paper.training
    assert (training.learning_rate, training.batch_groups, training.max_epochs) == (2e-5, 16, 1)
    assert (training.beta, training.anchor, training.clip, training.max_kl) == (0.1, 0, None, None)
    assert (paper.group_size, paper.groups * 5) == (5, ours.groups * ours.group_size)


def test_a_users_settings_outrank_a_policys_which_outrank_a_baselines():
    assert settled({"learning_rate": 0.1}, method="bc").training.learning_rate == 0.1
    given = settled({"learning_rate": 0.1}, method="paper", groups=3, training={"learning_rate": 0.2})
    assert (given.training.learning_rate, given.groups, given.group_size) == (0.2, 3, 5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "bc", "ablation": "no-r-ext"}, "not to `bc`"),
        ({"method": "rloo", "dataset": "d"}, "just sampled"),
    ],
)
def test_a_method_is_refused_where_it_would_be_meaningless(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Config.model_validate(settings)
