import contextlib
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import tracks

from grape_vla.costs import FUNCTIONS, ExpressionError, Role, Span, compile_expression
from grape_vla.errors import GrapeError

HALF = math.sqrt(0.5)
TRACKS = tracks(
    dt=0.5,
    hand=[(0, 0, 0), (3, 4, 0), (3, 4, 0), (3, 4, 12)],
    cup=(0, 0, 1),
    rotations={"cup": [(1, 0, 0, 0), (HALF, 0, 0, HALF), (HALF, HALF, 0, 0), (0, 1, 0, 0)]},
    contacts={("hand", "cup"): [0, 1, 1, 0]},
    opening=[1, 0.5, 0.25, 1],
)


def compiled(text, role=Role.COST):
    return compile_expression(text, ["hand", "cup"], role)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("first(distance(hand, cup))", 1),
        ("min(distance(hand, cup))", math.sqrt(26)),
        ("max(horizontal_distance(hand, cup))", 5),
        ("last(x(hand)) + last(y(hand)) * 2 - last(height(hand)) / 4", 8),
        ("max(displacement(hand))", 13),
        ("max(speed(hand))", 24),
        ("mean(speed(hand))", 34 / 3),
        ("max(acceleration(hand))", 48),
        ("min(tilt(cup))", 0),
        ("sum(tilt(cup))", 270),
        ("path_length(hand)", 17),
        ("integral(speed(hand))", 17),
        ("duration()", 1.5),
        ("mean(time())", 1),
        ("sum(contact(cup, hand))", 2),
        ("integral(contact(cup))", 1),
        ("any(contact(hand)) + any(contact(hand))", 2),
        ("all(contact(hand))", 0),
        ("any(opening() < 0.3 and not height(hand) > 1)", 1),
        ("all(opening() >= 1 or contact(cup))", 1),
        ("max(min(speed(hand), 11))", 11),
        ("abs(-duration()) ** 2", 2.25),
        ("  max(\r\n\tspeed(hand))\n", 24),
    ],
)
def test_values_equal_those_worked_by_hand(text, expected):
    assert compiled(text)(Span.whole(TRACKS)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "text", ["path_length(hand)", "duration()", "sum(speed(hand))", "integral(opening())"]
)
@pytest.mark.parametrize("cut", range(4))
def test_sums_over_stages_add_up_to_the_whole(text, cut):
    cost = compiled(text)
    assert cost(Span(TRACKS, 0, cut)) + cost(Span(TRACKS, cut, 3)) == pytest.approx(cost(Span.whole(TRACKS)))


def test_a_gap_is_how_far_a_condition_is_from_holding():
    def gap(text):
        return compiled(text, Role.CONDITION).gap(Span.whole(TRACKS)).tolist()

    assert gap("x(hand) > 5") == [5, 2, 2, 2]
    assert gap("x(hand) > 5 and contact(cup)") == [6, 2, 2, 3]
    assert gap("x(hand) > 5 or opening() < 0.5") == [0.5, 0, 0, 0.5]


@pytest.mark.parametrize(
    ("text", "reason", "place"),
    [
        ("max(sped(hand))", "Did you mean 'speed'", "sped"),
        ("max(speed(vase))", "Unknown keypoint 'vase'", "vase"),
        ("MAX(speed(hand))", "Did you mean 'max'", "MAX"),
        ("max(distance(hand))", r"distance\(a, b\)", "distance(hand)"),
        ("speed(hand)", "one number for a stage", "speed(hand)"),
        ("max(hand)", "must be measured", "hand"),
        ("any(speed(hand))", "must be a condition", "speed(hand)"),
        ("max(duration())", "already one number", "max(duration())"),
        ("duration() / 0", "divides by zero", "0"),
        ("duration() < 2", "put its threshold in", "duration() < 2"),
        ("any(contact(cup, cup))", "two different", "contact(cup, cup)"),
        ("1 + 2", "measures nothing", "1 + 2"),
        ("max(speed(hand)", "never closed", "("),
        ("duration() ^ 2", "not part of", "^"),
        ("duration() == 2", "Compare with", "duration() == 2"),
    ],
)
def test_errors_name_the_cause_and_point_at_the_place(text, reason, place):
    with pytest.raises(ExpressionError, match=reason) as caught:
        compiled(text)
    assert text[caught.value.start : caught.value.end] == place
    assert str(caught.value).splitlines()[-1] == "  " + " " * caught.value.start + "^" * len(place)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "__import__(os)",
        "import os",
        "hand.__class__.__mro__",
        "max(speed(hand.real))",
        "duration().real",
        "open(hand)",
        "(lambda: 1)()",
        "[x for x in hand]",
        "sum(x for x in hand)",
        "max(*hand)",
        "max(value=speed(hand))",
        "duration() if 1 else 2",
        "9 ** 9 ** 9 ** 9",
        "duration() ** 1000",
        "duration() ** duration()",
        "((duration() ** 4) ** 4) ** 4",
        "duration() << 99999",
        "duration() * 1e999",
        "duration() * 1j",
        "duration() + " + "9" * 900,
        "(" * 400 + "duration()" + ")" * 400,
        "-" * 900 + "duration()",
        "not " * 200 + "any(contact(cup))",
        "1+" * 400 + "duration()",
        "duration()\0",
        "",
        pytest.param("duration()+" * 1_000_000, id="eleven megabytes"),
    ],
)
def test_hostile_expressions_are_refused_before_anything_runs(text):
    with pytest.raises(ExpressionError) as caught:
        compiled(text)
    assert len(str(caught.value)) < 600


def test_a_condition_cannot_look_at_the_whole_stage():
    with pytest.raises(ExpressionError, match="tested at each step"):
        compiled("max(height(hand)) > 1", Role.CONDITION)


@pytest.mark.parametrize("text", ["max(tilt(hand))", "any(contact(hand))", "max(opening())"])
def test_what_was_not_measured_is_an_error_and_never_zero(text):
    with pytest.raises(GrapeError, match="doesn't report"):
        compiled(text)(Span.whole(tracks(hand=[(0, 0, 0)] * 2)))


SEEN = replace(TRACKS, pixels={name: rows[:, :2] for name, rows in TRACKS.positions.items()})


def test_running_totals():
    made = Span.whole(tracks(hand=[(0, 0, 0), (0, 0, 3), (0, 0, 1)]))
    texts = ["travelled(hand)", "peak(height(hand))", "ever(height(hand) > 2)"]
    assert [compiled(f"last({text})")(made) for text in texts] == [5, 3, 1]
    with pytest.raises(GrapeError, match="wasn't tracked from pixels"):
        compiled("max(image_speed(hand))")(made)


LEAVES = st.sampled_from(["hand", "cup", "0", "2", "0.5", "duration()", "speed(hand)", "contact(cup)"])
OPERATORS = st.sampled_from(["+", "-", "*", "/", "**", "<", ">=", "and", "or"])
NAMES = st.sampled_from([*FUNCTIONS, "-", "not "])
TREES = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds("({} {} {})".format, inner, OPERATORS, inner)
        | st.builds("{}({})".format, NAMES, st.lists(inner, max_size=2).map(", ".join))
    ),
    max_leaves=5,
)


@given(TREES | TREES.map("max({})".format) | st.text(max_size=30))
def test_whatever_is_accepted_has_the_shape_that_its_role_needs(text):
    with contextlib.suppress(ExpressionError):
        assert np.shape(compiled(text)(Span(SEEN, 1, 1))) == ()
    with contextlib.suppress(ExpressionError):
        condition, whole = compiled(text, Role.CONDITION), Span.whole(SEEN)
        assert condition(whole).dtype == bool
        assert condition(whole).shape == condition.gap(whole).shape == (4,)
