"""The model reads each clause of a request as wishes: a measure in the cost language, which way, and when."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grape_vla.errors import GrapeError
from grape_vla.models.asking import Asker, Fault
from grape_vla.models.chat import Question, Schema, matching, one_of, record, some
from grape_vla.writing.bounds import is_upper_limit
from grape_vla.writing.clauses import clauses
from grape_vla.writing.lesson import lesson
from grape_vla.writing.quantities import Quantity, Unit, quantities
from grape_vla.writing.vocabulary import ALWAYS, MEASURES, STAGE_WORDS, TIMING, Measure, Want

REMARK, TASK, UNMEASURABLE = "remark", "task", "unmeasurable"
UNNAMED = ("robot", "gripper", "object", "goal", "anything")
"""For what a sentence leaves unsaid. Any other thing must be in the user's own words."""

_JOINS = re.compile(r"[,;&+]|\b(and|n?or|but|yet|then|without|while|whilst|with|plus|as well)\b|ly\b", re.I)
_WRITTEN = {
    name: (name, {"low" if want.low else "high": word for word, want in reversed(measure.wants.items())})
    for name, measure in MEASURES.items()
} | {
    "last": ("distance", {"low": "ends close", "high": "ends far"}),
    "contact": ("contact", {"never": "never", "once": "once", "always": "held"}),
}
"""By how a measure begins in an answer: its function, and the want that each word there stands for."""


class Refusal(GrapeError):
    """The request can't be made into costs that are known to mean it."""


@dataclass(frozen=True)
class Wish:
    clause: str
    function: str
    """A key of MEASURES, or REMARK, TASK or UNMEASURABLE."""
    things: tuple[str, ...] = ()
    """As the user calls them. If it is no measure, what it is about."""
    word: str = ""
    when: str = ALWAYS
    near: str | None = None
    """A thing, if the wish holds only close to it."""
    number: Quantity | None = None
    seconded: bool = False
    """Whether the words around the number agree with the direction that was read."""
    doubted: bool = False
    """Whether it is a remark that a second opinion took for a wish."""
    radius: Quantity | None = None
    """What `near` means, if the user said."""

    @property
    def measure(self) -> Measure:
        return MEASURES[self.function]

    @property
    def want(self) -> Want:
        return self.measure.wants[self.word]


def _most_wishes(clause: str) -> int:
    """Given room for more wishes than the words can join, a small model makes some up."""
    return max(1 + len(_JOINS.findall(clause)), len(quantities(clause)))


def _thing(text: str) -> str:
    word = f"({'|'.join(dict.fromkeys([*UNNAMED, *re.findall('[a-z][a-z0-9_]*', text.lower())]))})"
    return f"{word}( {word}){{0,2}}"


def _schema(text: str, parts: list[str]) -> Schema:
    about, thing, forms = {"$ref": "#/$defs/about"}, _thing(text), []
    for name, (function, wants) in _WRITTEN.items():
        call = rf"{function}\({', '.join([thing] * MEASURES[function].things)}\)"
        measure = rf"last\({call}\)" if name == "last" else call
        forms.append(
            record(
                about=about, measure=matching(measure), wanted=one_of(*wants), when={"$ref": "#/$defs/when"}
            )
        )
    forms.append(record(about=about, measure=one_of(REMARK, TASK, UNMEASURABLE)))
    wishes = {part: some({"$ref": "#/$defs/wish"}, _most_wishes(part)) for part in parts}
    shared = {
        "about": matching("[A-Za-z0-9 '-]{1,60}"),
        "wish": {"anyOf": forms},
        "when": matching("|".join([ALWAYS, *STAGE_WORDS, f"near {thing}"])),
    }
    return {**record(**wishes), "$defs": shared}


def _wish(clause: str, written: dict[str, str]) -> Wish:
    name, things = written["measure"].partition("(")[0], written["measure"].rpartition("(")[2].rstrip(")")
    if name not in _WRITTEN:
        return Wish(clause, name, (written["about"],))
    function, wants = _WRITTEN[name]
    wish = Wish(clause, function, tuple(filter(None, things.split(", "))), wants[written["wanted"]])
    when, _, near = written["when"].partition(" ")
    return replace(wish, near=near) if near else replace(wish, when=when)


def _bounded(wish: Wish, number: Quantity) -> Wish:
    """Where the words plainly say which way a number cuts, they outvote the reading. It is verified later."""
    numbers = quantities(wish.clause)
    upper = is_upper_limit(wish.clause, numbers, numbers.index(number))
    if upper is None or upper == wish.want.low:
        return replace(wish, number=number, seconded=upper is not None)
    _, wants = _WRITTEN["last" if wish.word.startswith("ends") else wish.function]
    return replace(wish, number=number, word=wants["low" if upper else "high"])


def _fits(number: Quantity, wish: Wish) -> bool:
    unit = Unit.SECONDS if number.unit is Unit.STEPS else number.unit
    return wish.function in MEASURES and unit is wish.measure.unit and unit is not Unit.NONE


def _numbered(clause: str, wishes: list[Wish]) -> list[Wish]:
    """Each number goes to the next wish of its unit. One that fits none would be lost, and so is a fault."""
    left = quantities(clause)
    for index, wish in enumerate(wishes):
        if number := next((each for each in left if _fits(each, wish)), None):
            left.remove(number)
            wishes[index] = _bounded(wish, number)
        elif index and (wishes[index - 1].function, wishes[index - 1].word) == (wish.function, wish.word):
            # "5 cm from the vase and the cup"
            wishes[index] = replace(wish, number=wishes[index - 1].number)
    for index, wish in enumerate(wishes):
        if wish.near and (radius := next((each for each in left if each.unit is Unit.METRES), None)):
            left.remove(radius)
            wishes[index] = replace(wish, radius=radius)
    if all(wish.function == REMARK for wish in wishes):
        left = [each for each in left if each.unit is not Unit.NONE]  # "I have 2 wishes"
    if left:
        if left[0].unit is Unit.NONE:
            raise Refusal(
                f"In {clause!r}, {left[0].text} has no unit that a cost can use. Give one, such as cm, "
                "inches, m/s, m/s², degrees or seconds."
            )
        suited = [name for name in MEASURES if _fits(left[0], Wish(clause, name))]
        raise Fault(f"In {clause!r}, nothing uses {left[0].text}, which is a limit on {' or '.join(suited)}.")
    return wishes


def _in_their_stages(wishes: Sequence[Wish]) -> Iterator[Wish]:
    """A small model makes stages up. One counts only if its clause has words for it, or shares the
    one before's."""
    shared = None
    for wish in wishes:
        timed = TIMING.search(wish.clause)
        if wish.when not in (ALWAYS, shared) and not (timed or STAGE_WORDS[wish.when].search(wish.clause)):
            wish = replace(wish, when=ALWAYS)
        shared = wish.when if timed or wish.when == shared else None
        yield wish


def read_wishes(asker: Asker, text: str, is_wish: Callable[[str], bool]) -> list[Wish]:
    """It isn't told what is in the scene, or it would take an absent thing for the nearest that is there.

    `is_wish` gives a second opinion on a clause that was read as a remark.
    """
    parts, queried = clauses(text), set[str]()

    def read(answer: dict[str, Any]) -> list[Wish]:
        found = list(_in_their_stages([_wish(part, each) for part in parts for each in answer[part]]))
        if wish := next((each for each in found if each.function == UNMEASURABLE), None):
            raise Refusal(
                f"{wish.clause!r} is about {wish.things[0]}, which can't be measured from keypoints. A cost "
                "can be on distances, contacts, speed, acceleration, height, tilt, paths and time."
            )
        wishes = []
        for part in parts:
            own = [each for each in found if each.clause == part]
            own = [each for each in own if each.function in MEASURES] or own[:1]
            if own[0].function == REMARK and is_wish(part):
                if part not in queried:
                    queried.add(part)
                    raise Fault(f"{part!r} asks for something, but was given no measure.")
                own = [replace(own[0], doubted=True)]  # Most such clauses only stress another.
            wishes += _numbered(part, own)
        return list(dict.fromkeys(wishes))

    question = Question(lesson("wishes"), (text,), _schema(text, parts), (), 200 + 150 * len(parts))
    return asker.ask(question, read)
