"""Finds the numbers in a sentence, and converts them. No model copies or scales a number."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from text_to_num import text2num

from grape_vla.errors import GrapeError


class Unit(StrEnum):
    METRES = "m"
    SPEED = "m/s"
    ACCELERATION = "m/s²"
    SECONDS = "s"
    DEGREES = "degrees"
    STEPS = "steps"
    NONE = ""


@dataclass(frozen=True)
class Quantity:
    text: str
    value: float
    unit: Unit
    start: int
    end: int


_LENGTHS = {
    "mm|millimet(?:er|re)s?": 0.001,
    "cms?|centimet(?:er|re)s?": 0.01,
    "m|met(?:er|re)s?": 1.0,
    # "in" is a unit unless a phrase follows that it begins, as in "0.3 in the carry".
    'inch(?:es)?|in(?! (?:the|a|an|total|all|any|each|every)\\b)|["″”]': 0.0254,
    "ft|foot|feet": 0.3048,
}
_SECOND = "(?:s|secs?|seconds?)"
_PER_SECOND = f" ?(?:/ ?|per |a |every |each ){_SECOND}"
_UNITS = [
    *(
        (f"(?:{length}){rate}", scale, unit)
        for rate, unit in (
            (f"{_PER_SECOND}(?: ?\\^? ?[2²]| squared|{_PER_SECOND})", Unit.ACCELERATION),
            (_PER_SECOND, Unit.SPEED),
            ("", Unit.METRES),
        )
        for length, scale in _LENGTHS.items()
    ),
    ("km/h|kph", 1 / 3.6, Unit.SPEED),
    ("mph", 0.44704, Unit.SPEED),
    ("ms|milliseconds?", 0.001, Unit.SECONDS),
    (_SECOND, 1.0, Unit.SECONDS),
    ("mins?|minutes?", 60.0, Unit.SECONDS),
    ("°|degs?|degrees?", 1.0, Unit.DEGREES),
    ("rads?|radians?", 180 / math.pi, Unit.DEGREES),
    ("steps|timesteps", 1.0, Unit.STEPS),
]
_WORD = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)\\b"
)
_FRACTIONS = {"half": 0.5, "quarter": 0.25, "third": 1 / 3, "tenth": 0.1}
_PART = "|".join(_FRACTIONS)
_NUMBER = re.compile(
    rf"(?<![\w.])(?:(?P<digits>(?:\d+ )?\d+/[1-9]\d*|\d+(?:[.,]\d+)*|\.\d+)"
    rf"|(?:(?P<count>an?|one|two|three)[ -])?(?P<part>{_PART})s?(?: of)?(?: an?\b)?"
    rf"|(?:a )?(?P<words>{_WORD}(?:[ -](?:point |(?<=hundred )and )?{_WORD})*)"
    rf"|(?P<article>an?\b))(?: and a (?P<more>{_PART})\b)?",
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?(?:and|to|[-–]) ?", re.IGNORECASE)


def _in_words(words: str) -> float:
    whole, _, decimals = words.lower().partition(" point ")
    digits = "".join(str(text2num(each, "en")) for each in decimals.split())
    return float(f"{text2num(whole, 'en')}.{digits}")


def _value(number: re.Match[str]) -> float:
    more = _FRACTIONS.get((number["more"] or "").lower(), 0.0)
    if digits := number["digits"]:
        if re.fullmatch(r"[1-9]\d*,\d{3}", digits):
            raise GrapeError(f"{digits} could be thousands or a decimal. Write it without the comma.")
        return float(sum(map(Fraction, digits.replace(",", ".").split()))) + more
    if part := number["part"]:
        return _FRACTIONS[part.lower()] * {"two": 2, "three": 3}.get((number["count"] or "").lower(), 1)
    return (_in_words(number["words"]) if number["words"] else 1.0) + more


def quantities(text: str) -> list[Quantity]:
    """In order. Digits count with no unit too, so that the caller can't overlook them."""
    found: list[Quantity] = []
    unit_of_next: tuple[int, float, Unit] | None = None
    for number in reversed(list(_NUMBER.finditer(text))):
        rest = text[number.end() :]
        for pattern, scale, unit in _UNITS:  # noqa: B007 (read after the loop)
            if written := re.match(
                rf"[ -]?(?:{pattern})(?![\w/])(?P<half> and a half\b)?", rest, re.IGNORECASE
            ):
                break
        else:
            scale, unit = 1.0, Unit.NONE
            if (
                unit_of_next
                and not number["article"]
                and _RANGE.fullmatch(text, number.end(), unit_of_next[0])
            ):
                _, scale, unit = unit_of_next  # "5 to 10 cm"
            elif not number["digits"]:
                continue
        end = number.end() + (written.end() if written else 0)
        if number["article"] and re.match(r" second (?!or\b|at\b|and\b|tops\b|max|flat\b)\w", rest):
            continue  # "a second puck"
        try:
            value = (_value(number) + (0.5 if written and written["half"] else 0)) * scale
        except ValueError:
            raise GrapeError(f"Can't read the number {number[0]!r}. Write it in plain digits.") from None
        # What lies within it is no number of its own: the 2 of m/s^2, or the "a second" of "5 cm a second".
        found = [each for each in found if each.start >= end]
        found.insert(0, Quantity(text[number.start() : end], round(value, 9), unit, number.start(), end))
        unit_of_next = number.start(), scale, unit
    return found
