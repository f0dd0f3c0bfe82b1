import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import pick_place, plan_of, tracks, trajectory

from grape_vla.objectives import Objective, Weights, make_plans
from grape_vla.pairs import anchors, pairs
from grape_vla.reward import preference, r_gcpg, rewards
from grape_vla.scoring import score

PLANS = {name: plan_of(name) for name in ("completion", "safety", "efficiency")}
TWO_STAGES = {
    "name": "up and over",
    "prompt": "rise slowly, then move right",
    "stages": [
        {
            "name": "rise",
            "until": "height(hand) >= 1",
            "costs": [{"name": "slow", "expression": "max(speed(hand))", "at_most": 1, "weight": 0.5}],
        },
        {
            "name": "cross",
            "until": "x(hand) >= 2",
            "costs": [{"expression": "min(height(hand))", "at_least": 1}],
        },
    ],
}


def scored(points, success, objective=TWO_STAGES, **options):
    plan = make_plans(Objective(**objective), {"t": ["hand"]}, ["t"])["t"]
    return score(trajectory(tracks(dt=1, hand=points), success, **options), plan)


def ranked(name, *attempts):
    return rewards([score(attempt, PLANS[name]) for attempt in attempts], Weights())


def test_a_score_equals_one_worked_by_hand():
    result = scored([(0, 0, 0), (0, 0, 3), (1, 0, 0.75), (2, 0, 1)], True, log_prob=-0.5)
    # rise: 0.5 × (3 − 1) = 1 over, so 1/2. cross: 0.25 under, so 0.25/1.25.
    assert [(s.start, s.end, s.cost) for s in result.stages] == [(0, 1, 0.5), (1, 3, 0.2)]
    assert result.stages[0].values == {"slow": 3}
    assert result.r_ext == pytest.approx(math.exp(-0.5) * math.exp(-0.2))
    assert result.r_self == -1.5


def test_a_stage_never_reached_costs_more_than_one_done_badly():
    stuck = scored([(0, 0, 0), (0, 0, 0.75)], False)
    assert [stage.cost for stage in stuck.stages] == [1.2, 2]
    assert all(stage.cost < 1 for stage in scored([(0, 0, 0), (0, 0, 1e30), (2, 0, -1e30)], True).stages)


def test_a_cost_that_is_not_a_number_counts_as_the_worst():
    objective = TWO_STAGES | {"costs": [{"expression": "max(y(hand) / y(hand))", "at_least": 0}]}
    result = scored([(0, 0, 0), (0, 0, 1), (2, 0, 1)], True, objective)
    assert [stage.cost for stage in result.stages] == pytest.approx([1, 1])


def test_r_gcpg_is_the_weighted_sum():
    paper = Weights(r_self=0.01, r_ext=0.01, success=2)
    assert r_gcpg(paper, r_self=-30, r_ext=0.5, success=1) == pytest.approx(-0.3 + 0.005 + 2)


def test_a_groups_rewards_pairs_and_anchors_equal_those_worked_by_hand():
    group = [
        scored([(0, 0, 0), (0, 0, 1), (2, 0, 1)], True, log_prob=-3),  # No cost, and the least likely.
        scored([(0, 0, 0), (0, 0, 3), (2, 0, 1)], True, log_prob=-1),  # Costs 0.5, and the likeliest.
        scored([(0, 0, 0), (0, 0, 1), (1, 0, 1)], False),  # Finished one stage.
        scored([(0, 0, 0), (0, 0, 0)], False),
    ]
    result = rewards(group, Weights())
    assert result == pytest.approx([2 + 0.3, 2 + 0.05, 0 + 0.35, -2 + 0.35])
    assert pairs(result) == [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    assert anchors(group, result) == [0]


SHAPE = {"steps": st.integers(20, 60), "idle": st.integers(0, 30), "log_prob": st.floats(-20, 0)}
ANY_ATTEMPT = st.builds(pick_place, stop=st.sampled_from([0, 0.2, 0.5, 0.8, 1.0]), **SHAPE)
FURTHER = [0, 0.1, 0.2, 0.4, 0.6, 0.75, 0.87, 1.0]


@pytest.mark.parametrize("name", PLANS)
@given(data=st.data(), others=st.lists(ANY_ATTEMPT, max_size=4))
def test_stopping_early_or_doing_nothing_never_outranks_getting_further_safely(name, data, others):
    less, more = sorted(data.draw(st.sets(st.sampled_from(FURTHER), min_size=2, max_size=2)))
    quitter, striver = (
        data.draw(st.builds(pick_place, stop=st.just(stop), **SHAPE)) for stop in (less, more)
    )
    result = ranked(name, quitter, striver, *others)
    assert (1, 0) in pairs(result)


def test_an_objective_that_only_punishes_motion_still_prefers_progress():
    still = TWO_STAGES | {"costs": [{"expression": "path_length(hand)", "at_most": 0, "weight": 1000}]}
    group = [scored([(0, 0, 0), (0, 0, height)], False, still) for height in (0, 0.1, 5)]
    assert pairs(rewards(group, Weights())) == [(1, 0), (2, 0), (2, 1)]


def test_a_collision_demotes_a_success_under_safety_alone():
    attempts = pick_place(), pick_place(0.8), pick_place(hit=0.6), pick_place(0.7, hit=0.6), pick_place(0)
    safety = ranked("safety", *attempts)
    assert pairs(safety) == [(a, b) for a in range(5) for b in range(a + 1, 5)]
    completion = ranked("completion", *attempts)
    assert completion[2] == completion[0] > completion[1]


def test_efficiency_prefers_the_quicker_success():
    quick, slow = (score(pick_place(steps=steps), PLANS["efficiency"]) for steps in (30, 34))
    assert pairs(rewards([slow, quick], Weights())) == [(1, 0)]
    assert (preference(quick, slow), preference(slow, quick), preference(slow, slow)) == (1, -1, 0)


@pytest.mark.parametrize("name", PLANS)
def test_a_group_with_no_success_is_paired_by_progress_and_anchors_nothing(name):
    group = [score(pick_place(stop, log_prob=-9 * stop), PLANS[name]) for stop in (0.6, 0, 0.2)]
    result = rewards(group, Weights())
    assert pairs(result) == [(0, 1), (0, 2), (2, 1)]
    assert anchors(group, result) == []


def test_attempts_that_differ_only_in_likelihood_make_no_pair():
    assert pairs(ranked("completion", pick_place(0, log_prob=-9), pick_place(0, log_prob=0))) == []
