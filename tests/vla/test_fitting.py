import numpy as np
import pytest
from motions import motion

from grape_vla.errors import GrapeError
from grape_vla.fitting import Agreement, Judged, fit, preferences
from grape_vla.objectives import make_objective, make_plans
from grape_vla.reward import preference
from grape_vla.scoring import score
from grape_vla.suites.tabletop import TABLETOP


def objective(height, speed):
    costs = [{"expression": "max(height(object))", **height}, {"expression": "mean(speed(object))", **speed}]
    stages = [
        {"name": "fetch", "until": "contact(gripper, object)"},
        {"name": "carry", "until": "horizontal_distance(object, goal) < 0.04", "costs": costs},
        {"name": "finish"},
    ]
    return make_objective({"name": "mine", "prompt": "low and slow", "stages": stages}, "test")


def labelled(under, by, count=80):
    """Pairs as the objective `by` orders them, scored under another."""
    ours, theirs = (
        make_plans(each, TABLETOP.keypoints, ["pick-place"])["pick-place"] for each in (under, by)
    )
    rng, pairs = np.random.default_rng(0), []
    while len(pairs) < count:
        both = [motion(rng, "pick-place", TABLETOP.keypoints["pick-place"]).trajectory for _ in range(2)]
        if order := preference(*(score(each, theirs) for each in both)):
            pairs.append(Judged(ours, *(score(each, ours) for each in both[::order])))
    return pairs


USER = objective({"at_most": 0.05, "weight": 5}, {"at_most": 0.8, "weight": 0.2})


def test_agreement_counts_a_tie_apart():
    assert Agreement.of([1, 1, -1, 0]) == Agreement(4, 2, 1, 1, 0.5)
    assert Agreement.of([]).rate is None
    assert Agreement.of(preferences(labelled(USER, USER, 20))).rate == 1


def test_a_fit_finds_the_users_weights_and_a_threshold_that_no_attempt_reached():
    start = objective({"at_most": 0.6}, {"at_most": 0.1})
    fitted, after, held_out = fit(start, pairs := labelled(start, USER))
    assert Agreement.of(preferences(pairs)).rate < 0.65
    assert after.rate > 0.9 and held_out.rate > 0.85
    assert Agreement.of(preferences(labelled(fitted, USER))) == after


def test_contrary_labels_never_turn_a_cost_round():
    contrary = objective({"at_least": 0.5}, {"at_least": 3})
    fitted, *_ = fit(USER, labelled(USER, contrary, 20))
    assert all(cost.weight > 0 and cost.at_least is None for cost in fitted.stages[1].costs)


def test_a_fit_needs_enough_labels():
    with pytest.raises(GrapeError, match=r"needs 8 labelled pairs.*There are 3"):
        fit(USER, labelled(USER, USER, 3))
