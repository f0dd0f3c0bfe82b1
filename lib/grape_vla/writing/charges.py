"""Turns a wish into expressions over a task's keypoints, each with the stages that it is charged in."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

from grape_vla.writing.quantities import Unit
from grape_vla.writing.scene import Scene
from grape_vla.writing.stages import Staging
from grape_vla.writing.things import TABLE, Things
from grape_vla.writing.vocabulary import ALWAYS, Scope
from grape_vla.writing.wishes import Refusal, Wish

NEAR = 0.15
"""Metres within which a thing is near, unless the user says."""


@dataclass(frozen=True)
class Charge:
    wish: Wish
    subjects: tuple[str, ...]
    others: tuple[str, ...]
    """What the subjects are to be far from, or not to touch."""
    measure: str
    """At each step, except for a duration or a path's length."""
    expression: str
    stages: tuple[str, ...]
    threshold: float | None
    """None is to be taken from rollouts."""
    near: str | None = None
    """A keypoint."""
    hard: bool = False
    """Whether it is a hard limit on `measure`, and no cost."""


def _stages(wish: Wish, subjects: list[str], staging: Staging) -> list[str]:
    stages, scope = staging.stages, wish.want.scope
    held = staging.actor not in subjects and subjects[0] in staging.loads
    if wish.word.startswith("ends") and staging.actor not in subjects:
        return [stages[-1].name]  # Wherever it was set down, it is judged where it stays.
    if wish.when != ALWAYS:
        named = [stage for stage in stages if stage.kind == wish.when]
        if not named and len(stages) == 1 and wish.when in ("reach", "carry"):
            named = list(stages)
        if not named:
            have = ", ".join(stage.name for stage in stages)
            raise Refusal(f"{wish.clause!r} is about the stage {wish.when!r}, and the task has only: {have}.")
        return [each.name for each in [stage for stage in named if subjects[0] in stage.about] or named]
    if scope is Scope.LAST:
        return [stages[-1].name]
    if scope is Scope.TRAVEL:
        kinds = ("carry",) if held or wish.function in ("distance", "contact") else ("reach", "carry")
        stages = tuple(stage for stage in stages if stage.kind in kinds) or stages
    return [stage.name for stage in stages]


def _measure(wish: Wish, subjects: list[str], others: list[str], staging: Staging) -> str:
    function = wish.function
    if function == "contact":
        if wish.word == "never" and len(subjects) > 1:
            return " or ".join(f"contact({other})" for other in others)
        return " or ".join(f"contact({a}, {b})" for a, b in product(subjects, others))
    if function == "distance":
        if wish.word != "far" and set(others) <= set(staging.goals):
            function = "horizontal_distance"  # A thing rests on its goal, so their centres never meet.
        each = (f"{function}({a}, {b})" for a, b in product(subjects, others))
        return reduce(lambda a, b: f"min({a}, {b})", each)
    return f"{function}({', '.join(subjects[: wish.measure.things])})"


def _check_sensed(wish: Wish, subjects: list[str], scene: Scene) -> None:
    tracks = scene.tracks
    lacking = {
        "contact": tracks.contacts is None,
        "opening": tracks.opening is None,
        "tilt": subjects[0] not in tracks.rotations,
    }
    if lacking.get(wish.function):
        raise Refusal(f"{wish.clause!r} needs {wish.function}(), which this environment doesn't report.")


def _check_allows_task(
    wish: Wish, subjects: list[str], others: list[str], charged: list[str], things: Things
) -> None:
    """Such a cost could be escaped only by failing."""
    staging = things.staging
    for stage in (each for each in staging.stages if each.name in charged or wish.word == "stays put"):
        apart = wish.word in ("far", "never") and any(
            {a, b} <= set(stage.about) for a in subjects for b in others
        )
        if wish.word == "never" and len(subjects) > 1:
            apart = apart or (stage.kind != "reach" and bool(set(others) & set(staging.loads)))
        apart = apart or (
            wish.word == "never"
            and stage.kind == "carry"
            and staging.actor in subjects
            and stage.about[0] in others
        )
        if apart or (
            wish.word == "stays put" and stage.kind in ("reach", "carry") and subjects[0] == stage.about[0]
        ):
            raise Refusal(
                f"{wish.clause!r} goes against the task, {things.scene.task.instruction!r}, whose stage "
                f"{stage.name!r} needs {stage.until}."
            )


def _sides(wish: Wish, things: Things) -> tuple[Wish, list[str], list[str]]:
    """What the wish is about, and what that is measured against."""
    staging = things.staging
    sides = [things.keypoints(thing, wish.clause) for thing in wish.things or ("robot",)]
    if (
        len(sides) == 2
        and set(sides[1]) <= {staging.actor, *staging.loads}
        and sides[0][0] in staging.bystanders
    ):
        sides.reverse()
    subjects, others = sides[0], sides[1] if len(sides) == 2 else []
    if others == [TABLE]:
        if wish.word not in ("far", "never", "close", "held"):
            raise Refusal(f"{wish.clause!r} is about the table, which is not a keypoint.")
        wish, others = (
            replace(wish, function="height", word="high" if wish.word in ("far", "never") else "low"),
            [],
        )
    if TABLE in (*subjects, *others):
        raise Refusal(f"{wish.clause!r} is about the table, which is not a keypoint.")
    if wish.word.startswith("ends") and staging.actor in subjects and others[0] in staging.goals:
        subjects = staging.loads[-1:] or subjects
    elif staging.actor in subjects and wish.word not in ("far", "never", "once"):
        subjects = subjects[:1]
    if others and not (subjects := [each for each in subjects if each not in others]):
        raise Refusal(f"{wish.clause!r} was read as a wish about a thing and itself. Name both things.")
    return wish, subjects, others


def _only_near(wish: Wish, subject: str, things: Things) -> tuple[str | None, str]:
    """The keypoint near which the wish holds, and what makes its measure zero elsewhere."""
    if not wish.near or wish.function in ("distance", "contact"):
        return None, ""
    if not wish.want.low or wish.want.scope is not Scope.EVERY:
        raise Refusal(f"In {wish.clause!r}: near a thing, only an upper limit at each step can be set.")
    if (near := things.keypoints(wish.near, wish.clause)[0]) in (TABLE, subject):
        raise Refusal(f"{wish.clause!r} was read as holding near the {wish.near}, which gives no distance.")
    return near, f" * (distance({subject}, {near}) < {wish.radius.value if wish.radius else NEAR:g})"


def _form(wish: Wish) -> str:
    want = wish.want
    if wish.when == ALWAYS and want.total:
        return want.total
    usual = want.bound if wish.number or wish.near else want.tendency or want.bound
    return next(
        (form for words, form in want.cued if re.search(rf"\b({words})s?\b", wish.clause.lower())), usual
    )


def _threshold(wish: Wish, scene: Scene) -> float | None:
    if wish.function == "contact":
        return 0 if wish.want.low else 1
    if wish.number and wish.number.unit is Unit.STEPS:
        return round(wish.number.value * float(scene.tracks.times[1] - scene.tracks.times[0]), 6)
    return wish.number.value if wish.number else None


def charges(wish: Wish, things: Things) -> list[Charge]:
    """Raises Absent for a thing that this task lacks."""
    wish, subjects, others = _sides(wish, things)
    _check_sensed(wish, subjects, things.scene)
    stages = _stages(wish, subjects, things.staging)
    _check_allows_task(wish, subjects, others, stages, things)
    near, mask = _only_near(wish, subjects[0], things)
    measure = _measure(wish, subjects, others, things.staging) + mask
    form = _form(wish)
    if form == "max({})" and not wish.want.low and wish.when == ALWAYS and len(stages) > 1:
        # A peak need be reached only once.
        form, stages = "last(peak({}))", [things.staging.stages[-1].name]
    charge = Charge(
        wish,
        tuple(subjects),
        tuple(others),
        measure,
        form.format(measure, a=subjects[0]),
        tuple(stages),
        _threshold(wish, things.scene),
        near,
        hard=(wish.word, wish.when) == ("never", ALWAYS),
    )
    if wish.word != "far" or things.scene.tracks.contacts is None:
        return [charge]
    # Keypoints are centres, so wide things can touch while they are the asked distance apart.
    touch = replace(wish, function="contact", word="never", number=None)
    measure = _measure(touch, subjects, others, things.staging)
    return [charge, replace(charge, wish=touch, measure=measure, expression=f"sum({measure})", threshold=0)]
