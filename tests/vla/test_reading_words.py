"""What code, and no model, reads in a sentence: its numbers and clauses. And how it says a cost."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate

from grape_vla.costs import FUNCTIONS, english
from grape_vla.errors import GrapeError
from grape_vla.writing.bounds import is_upper_limit
from grape_vla.writing.clauses import clauses, tidy
from grape_vla.writing.lesson import lesson
from grape_vla.writing.quantities import quantities
from grape_vla.writing.wishes import _schema


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("5 cm, 15mm, 0.3 m", [(0.05, "m"), (0.015, "m"), (0.3, "m")]),
        ('2 inches or 2in or 2" or a foot', [(0.0508, "m")] * 3 + [(0.3048, "m")]),
        ("7,5 CM", [(0.075, "m")]),
        ("1½ in", [(0.0381, "m")]),
        ("3/4 inch", [(0.01905, "m")]),
        ("a 10-cm gap", [(0.1, "m")]),
        ("twenty-five centimetres", [(0.25, "m")]),
        ("a hundred and twenty mm", [(0.12, "m")]),
        ("zero point three m/s", [(0.3, "m/s")]),
        ("half a metre per second", [(0.5, "m/s")]),
        ("three quarters of an inch", [(0.01905, "m")]),
        ("an inch and a half", [(0.0381, "m")]),
        ("two and a half seconds", [(2.5, "s")]),
        ("30 cm a second", [(0.3, "m/s")]),
        ("10 in/s", [(0.254, "m/s")]),
        ("3 m/s^2 or 3 m/s²", [(3, "m/s²")] * 2),
        ("800 ms, 40 steps, 5°", [(0.8, "s"), (40, "steps"), (5, "degrees")]),
        ("between 5 and 9 cm", [(0.05, "m"), (0.09, "m")]),
        ("5-9 cm", [(0.05, "m"), (0.09, "m")]),
        ("0.3 in the carry", [(0.3, "")]),
        ("40 dB", [(40, "")]),
        ("the blue one, a second puck, one of them, keep it in a line", []),
    ],
)
def test_numbers_are_converted_by_code(text, found):
    assert [(each.value, each.unit) for each in quantities(tidy(text))] == found


@pytest.mark.parametrize(
    ("clause", "uppers"),
    [
        ("stay under 5 cm", [True]),
        ("never go under 5 cm", [False]),
        ("don't come within 5 cm", [False]),
        ("no closer to the vase than 5 cm", [False]),
        ("never fail to stay at least 5 cm away", [False]),
        ("limit it to 1 m/s", [True]),
        ("3 inches or more", [False]),
        ("half a second, tops", [True]),
        ("finish faster than 2 s", [True]),
        ("don't tip it, and stay below 5 cm", [True]),
        ("between 5 and 9 cm", [False, True]),
        ("under 0.3 m/s and over 0.1 m/s", [True, False]),
        ("keep 5 cm from the vase", [None]),
    ],
)
def test_which_way_a_number_cuts(clause, uppers):
    numbers = quantities(clause)
    assert [is_upper_limit(clause, numbers, index) for index in range(len(numbers))] == uppers


@pytest.mark.parametrize("text", ["1,200 mm", "1.2.3 cm", "twenty twenty cm"])
def test_an_ambiguous_number_is_refused(text):
    with pytest.raises(GrapeError, match="Write it"):
        quantities(text)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("keep 5 cm from the obstacle and carry the puck slowly", 2),
        ("While carrying, go slowly", 1),
        ("leave room between the puck and the vase", 1),
        ("keep it low and slow", 1),
        ("be done in two and a half seconds", 1),
        ("speed limit: 0.5 m/s", 1),
        ("Please:\n1. go slowly\n2. stay low", 2),
        ("final tolerance for the puck: 8 mm from the mat", 1),
        ("slide it to the mat without touching the vase", 2),
        ("placement phase: keep the error w.r.t. the goal small", 1),
        ("Go slowly. Stay low; don't tilt it, please!", 3),
        ("\ufeff- go slowly\r\n- stay low\r\n", 2),
    ],
)
def test_clauses(text, parts):
    assert len(clauses(tidy(text))) == parts


WORDS = [
    "keep",
    "low",
    "and",
    "but",
    ",",
    ".",
    ";",
    ":",
    "5",
    "cm",
    "while",
    "the",
    "-",
    "\n",
    "half",
    "a",
    "1/2",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=30))
def test_cutting_loses_no_word_or_number(words):
    try:
        parts = clauses(text := tidy(" ".join(words)))
    except GrapeError:
        return
    lost = set(re.findall(r"\w+", text)) - set(re.findall(r"\w+", " ".join(parts)))
    assert lost <= {"and", "but"} and all(parts)


@pytest.mark.parametrize(("text", "message"), [(" \n", "empty"), ("go " * 400, "at most 1000")])
def test_a_prompt_has_limits(text, message):
    with pytest.raises(GrapeError, match=message):
        tidy(text)


def test_each_worked_example_is_an_answer_that_the_model_could_give():
    for asked, answer in lesson("wishes").examples:
        validate(answer, _schema(asked, clauses(tidy(asked))))


@pytest.mark.parametrize(
    ("cost", "said"),
    [
        (("max(speed(object))", None, 0.3), "the maximum of the puck's speed is at most 0.3 m/s"),
        (("mean(height(object))", 0.05, 1), "the mean of the puck's height is at least 5 cm and at most 1 m"),
        (
            ("sum(contact(object))", None, 2),
            "the number of steps in which anything touches the puck is at most 2",
        ),
        (
            ("-duration() * (1 + time())", 0, None),
            "minus the stage's duration times (1 plus the time since the start) is at least 0",
        ),
    ],
)
def test_a_cost_in_english(cost, said):
    assert english.say_cost(*cost, {"object": "puck"}) == said


def test_every_function_can_be_said():
    assert set(english._PHRASES) == {
        f"{n}/{len(form.takes)}" for n, forms in FUNCTIONS.items() for form in forms
    }
