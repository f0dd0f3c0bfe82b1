"""Curves, reasons and quick re-scoring, each held against `score` itself."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import pick_place, plan_of, tracks, trajectory

from grape_vla.costs import ExpressionError, Role, compile_expression
from grape_vla.curves import curves
from grape_vla.objectives import Objective, Weights, load_objective, make_plans
from grape_vla.reasons import reason
from grape_vla.recharging import is_rechargeable, measuring, placed, recharged
from grape_vla.reward import rewards, terms
from grape_vla.scoring import score
from grape_vla.suites.tabletop import TABLETOP

SAFETY = plan_of("safety")
UP_AND_DOWN = trajectory(tracks(hand=[(0, 0, z) for z in (0, 1, 4, 2, 3)]), success=True)

attempts = st.builds(
    pick_place,
    stop=st.sampled_from([0.1, 0.5, 0.8, 1.0]),
    steps=st.integers(10, 60),
    hit=st.sampled_from([None, 0.05]),
    log_prob=st.floats(-5, 0),
)


def one_cost(**cost):
    objective = Objective(name="it", prompt="it", stages=[{"name": "all", "costs": [cost]}])
    return objective, make_plans(objective, {"task": ["hand"]}, ["task"])["task"]


@pytest.mark.parametrize(
    ("cost", "values", "violation"),
    [
        ({"expression": "max(height(hand))", "at_most": 3}, [1, 4, 2, 3], 2),
        ({"expression": "max(height(hand))", "at_most": 4}, [1, 4, 2, 3], None),
        ({"expression": "max(height(hand))", "at_least": 5}, [1, 4, 2, 3], 2),
        ({"expression": "min(height(hand))", "at_least": 2}, [1, 4, 2, 3], 1),
        ({"expression": "mean(height(hand))", "at_least": 3}, [1, 4, 2, 3], 1),
        ({"expression": "mean(height(hand))", "at_most": 2}, [1, 4, 2, 3], 2),
        ({"expression": "last(height(hand))", "at_most": 2}, [1, 4, 2, 3], 4),
        ({"expression": "first(height(hand))", "at_least": 2}, [0, 1, 4, 2, 3], 0),
        ({"expression": "path_length(hand)", "at_most": 5}, [0, 1, 4, 6, 7], 3),
        ({"expression": "path_length(hand)", "at_least": 9}, [0, 1, 4, 6, 7], 4),
        ({"expression": "max(1 / x(hand))", "at_most": 1}, [None] * 4, 1),
    ],
)
def test_a_violation_is_the_step_that_shows_it(cost, values, violation):
    plan = one_cost(**cost)[1]
    ((segment,),) = (curve.segments for curve in curves(UP_AND_DOWN.tracks, plan, score(UP_AND_DOWN, plan)))
    assert (segment.values, segment.violation) == (values, violation)


@given(attempts)
def test_curves_show_a_violation_in_just_the_stages_that_were_charged(attempt):
    scored = score(attempt, SAFETY)
    segments = [each for curve in curves(attempt.tracks, SAFETY, scored) for each in curve.segments]
    violated = {each.stage for each in segments if each.violation is not None}
    assert violated == {stage.name for stage in scored.stages if stage.finished and stage.cost > 0}


@given(
    attempts, st.sampled_from(["completion", "safety", "efficiency"]), st.floats(0.1, 3), st.floats(0.1, 9)
)
def test_recharging_gives_what_scoring_does(attempt, name, scale, weight):
    objective = load_objective(name)
    content = objective.model_dump()
    for cost in (cost for holder in (*content["stages"], content) for cost in holder["costs"]):
        side = "at_most" if cost["at_least"] is None else "at_least"
        cost |= {side: scale * cost[side], "weight": weight}
    moved = Objective.model_validate(content)
    assert measuring(moved) == measuring(objective)
    measured, real = (
        score(attempt, make_plans(each, TABLETOP.keypoints, ["pick-place"])["pick-place"])
        for each in (measuring(objective), moved)
    )
    quick = recharged(measured, {place.name: cost for place, cost in placed(moved)})
    assert [stage.cost for stage in quick.stages] == [stage.cost for stage in real.stages]
    assert (quick.r_ext, quick.breach, quick.gap) == (real.r_ext, real.breach, real.gap)


def test_what_is_not_a_number_is_not_recharged():
    assert not is_rechargeable(score(UP_AND_DOWN, one_cost(expression="max(1 / x(hand))", at_least=1)[1]))


@pytest.mark.parametrize(
    ("name", "better", "worse", "term", "words"),
    [
        ("safety", {}, {"stop": 0.5}, "success", "It succeeded"),
        ("safety", {}, {"hit": 0.5}, "success", "broke one at step 20"),
        ("safety", {"stop": 0.5}, {"stop": 0.1}, "success", "2 of 5 stages, and the other 0"),
        ("safety", {"stop": 0.5}, {"hit": 0.05}, "success", "before any hard limit was broken"),
        ("safety", {"stop": 0.6}, {"stop": 0.5}, "success", "came nearer"),
        ("efficiency", {"steps": 20}, {"steps": 60}, "r_ext", "“brisk"),
        ("safety", {}, {"log_prob": -4}, "r_self", "surer"),
    ],
)
def test_a_reason_names_the_term_that_decided(name, better, worse, term, words):
    plan = plan_of(name)
    scores = [score(pick_place(**each), plan) for each in (better, worse)]
    weighted = [each.weighted(Weights()) for each in terms(scores)]
    first, second = rewards(scores, Weights())
    assert first == sum(vars(weighted[0]).values()) > second
    said = reason(plan, *zip(scores, weighted, strict=True))
    assert said.term == term
    assert words in said.english


@given(st.lists(st.text(" \t\n", min_size=1, max_size=3), min_size=4, max_size=4))
def test_a_fault_is_placed_in_the_text_as_typed(gaps):
    source = "{}max({}speed(hnad)){}+ 1{}".format(*gaps)
    with pytest.raises(ExpressionError) as caught:
        compile_expression(source, ["hand"], Role.COST)
    assert source[slice(*caught.value.place_in(source))] == "hnad"


@given(st.text("max(hnd) \n+é", max_size=20))
def test_every_fault_lies_within_the_text(source):
    with pytest.raises(ExpressionError) as caught:
        compile_expression(source, [], Role.COST)
    start, end = caught.value.place_in(source)
    assert 0 <= start <= end <= len(source)
