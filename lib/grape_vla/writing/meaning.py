"""Checks that a cost means what was asked. Small models write valid costs that mean the opposite.

Code says the cost in English, and says its opposite. In a conversation of its own, which doesn't show what
was written, the model picks the one that the user wants.
"""

import re
from collections.abc import Sequence
from itertools import combinations

from grape_vla.costs.english import Nouns
from grape_vla.models.asking import Asker
from grape_vla.models.chat import Question, one_of, record
from grape_vla.objectives.objective import Cost
from grape_vla.suites.suite import Task
from grape_vla.writing.charges import Charge
from grape_vla.writing.clauses import clauses
from grape_vla.writing.lesson import lesson
from grape_vla.writing.vocabulary import ALWAYS
from grape_vla.writing.wishes import Refusal

NEITHER = "neither"
_FURTHER = "a further wish"

_LESS_OR_MORE = {
    "distance": ("{a} is close to {b}", "{a} is far from {b}", "the gap between {a} and {b}"),
    "contact": ("{a} does not touch {b}", "{a} touches {b}", ""),
    "speed": ("{a} moves slowly", "{a} moves fast", "the speed of {a}"),
    "acceleration": ("{a} moves smoothly", "{a} moves abruptly", "the acceleration of {a}"),
    "height": ("{a} is low", "{a} is high", "the height of {a}"),
    "tilt": ("{a} stays upright", "{a} tilts", "the tilt of {a}"),
    "displacement": ("{a} stays in place", "{a} is shifted", "the shift of {a}"),
    "path_length": ("{a} takes a short path", "{a} takes a long path", "the path of {a}"),
    "duration": ("it is done quickly", "it is done slowly", "the time taken"),
    "opening": ("the gripper is closed", "the gripper is open", ""),
}
"""Less of each measure, more of it, and what to call it beside a number."""
_TOTALS = {"travelled": "path_length", "time": "duration"}
_FUNCTION = re.compile(rf"({'|'.join([*_LESS_OR_MORE, *_TOTALS])})\(")


def _both_ways(charge: Charge, cost: Cost, nouns: Nouns) -> tuple[str, str]:
    """What the cost asks, and its opposite. The measure and the direction are read from the cost itself."""
    function = _FUNCTION.findall(cost.expression)[0]
    a = "the robot" if len(charge.subjects) > 1 else f"the {nouns[charge.subjects[0]]}"
    b = " or ".join(f"the {nouns[name]}" for name in charge.others)
    less, more, measure = (each.format(a=a, b=b) for each in _LESS_OR_MORE[_TOTALS.get(function, function)])
    if number := charge.wish.number:
        less, more = f"{measure} is under {number.text}", f"{measure} is over {number.text}"
    return (more, less) if cost.at_most is None else (less, more)


def _in_context(request: str, clause: str) -> str:
    return (
        f"Request: {request}\nAbout this part: {clause}"
        if len(clauses(request)) > 1
        else f"Request: {clause}"
    )


def _pick(asker: Asker, context: str, options: Sequence[str]) -> str:
    asked = f"{context}\nWhen the user is satisfied, either {options[0]}, or {options[1]}."
    question = Question(lesson("meaning"), (asked,), record(satisfied_when=one_of(*options, NEITHER)))
    return str(asker.ask(question, lambda answer: answer["satisfied_when"]))


def verify(asker: Asker, request: str, charge: Charge, cost: Cost, nouns: Nouns) -> None:
    """Two independent readings must agree. The words around a number, which code reads, count as one."""
    meant, opposite = _both_ways(charge, cost, nouns)
    clause, options = charge.wish.clause, sorted([meant, opposite])
    picked = _pick(asker, _in_context(request, clause), options)
    if (
        picked != meant and len(clauses(request)) > 1
    ):  # Another clause may ask the opposite, of another stage.
        picked = meant if _pick(asker, f"Request: {clause}", options) == meant else picked
    if picked != meant and not (picked == opposite and charge.wish.seconded):
        second = f"as {opposite!r}" if picked == opposite else "as something else"
        raise Refusal(
            f"{charge.wish.clause!r} was read once as {meant!r} and once {second}, so its meaning isn't "
            "sure. Say it more plainly, as in 'keep the puck below 10 cm'."
        )


def is_further_wish(asker: Asker, request: str, clause: str, task: Task) -> bool:
    """A second look at a clause that was read as a remark, or as the task itself."""
    instruction = task.instruction
    for noun, *others in (re.split(" *, *", each) for each in task.nouns.values()):
        instruction = instruction.replace(noun, f"{noun} (or {', '.join(others)})" if others else noun, 1)
    asked, kinds = (
        f"Task: {instruction}\n{_in_context(request, clause)}",
        one_of("background", "the task", _FURTHER),
    )
    return bool(
        asker.ask(Question(lesson("remarks"), (asked,), record(it_is=kinds)), dict)["it_is"] == _FURTHER
    )


def _clash(one: Charge, other: Charge) -> bool:
    a, b = one.wish, other.wish
    if one.near != other.near or not (a.when == b.when or set(one.stages) & set(other.stages)):
        return False
    if {a.function, b.function} == {"speed", "duration"}:  # Slow and soon done, of the same motion.
        unbounded = one.threshold is None and other.threshold is None and one.subjects == other.subjects
        return unbounded and a.when == b.when and a.want.low == b.want.low
    same = a.function == b.function and set(one.subjects) & set(other.subjects) and one.others == other.others
    if not same or a.want.low == b.want.low:
        return False
    ceiling, floor = (one, other) if a.want.low else (other, one)
    if a.function in ("duration", "path_length") and ceiling.wish.when not in (ALWAYS, floor.wish.when):
        return False  # A stage may be short though the whole is long.
    if ceiling.threshold is None or floor.threshold is None:
        return ceiling.threshold == floor.threshold
    return floor.threshold > ceiling.threshold


def check_consistent(charges: Sequence[Charge]) -> None:
    for one, other in combinations(charges, 2):
        if _clash(one, other):
            clauses = " and ".join(map(repr, dict.fromkeys((one.wish.clause, other.wish.clause))))
            raise Refusal(f"No attempt can do all of {clauses}: the wishes contradict each other.")
