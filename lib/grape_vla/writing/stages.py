"""The model writes a task's stages and their end conditions, which then split every trajectory for free."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grape_vla.costs import ExpressionError, Role, Span, compile_expression
from grape_vla.models.asking import Asker, Fault
from grape_vla.models.chat import Question, Schema, matching, one_of, record, some
from grape_vla.objectives.plan import Plan, PlannedStage
from grape_vla.scoring import score
from grape_vla.writing.lesson import lesson
from grape_vla.writing.scene import Scene
from grape_vla.writing.vocabulary import STAGE_WORDS

MAX_STAGES = 20
_MUST_END = 0.8  # The share of successes in which a stage must end.
_ENOUGH = 4  # Successes, to tell where things end.
_SLACK, _MOVED = 0.005, 0.02  # Metres.


@dataclass(frozen=True)
class WrittenStage:
    name: str
    kind: str
    until: str

    @property
    def about(self) -> list[str]:
        """The keypoints of its condition, in order. The first is what moves."""
        return list(dict.fromkeys(re.findall(r"(?:\(|, )(\w+)(?=[,)])", self.until)))


@dataclass(frozen=True)
class Staging:
    """A task's stages, and the parts that its keypoints play in them."""

    stages: tuple[WrittenStage, ...]
    keypoints: tuple[str, ...]

    @property
    def actor(self) -> str:
        return self.stages[0].about[0]

    @property
    def loads(self) -> list[str]:
        """What the actor moves."""
        moved = (stage.about[:2] if stage.kind == "grasp" else stage.about[:1] for stage in self.stages)
        return [name for name in dict.fromkeys(n for names in moved for n in names) if name != self.actor]

    @property
    def goals(self) -> list[str]:
        named = dict.fromkeys(name for stage in self.stages for name in stage.about)
        return [name for name in named if name not in (self.actor, *self.loads)]

    @property
    def bystanders(self) -> list[str]:
        return [name for name in self.keypoints if name not in (self.actor, *self.loads, *self.goals)]

    @cached_property
    def plan(self) -> Plan:
        """With no costs."""
        compiled = (compile_expression(each.until, self.keypoints, Role.CONDITION) for each in self.stages)
        return Plan(
            tuple(PlannedStage(s.name, c, ()) for s, c in zip(self.stages, compiled, strict=True)), ()
        )


def _schema(scene: Scene) -> Schema:
    name, number = f"({'|'.join(map(re.escape, scene.task.keypoints))})", r"[0-9]{1,2}(\.[0-9]{1,3})?"
    atoms = [
        rf"(horizontal_)?distance\({name}, {name}\) [<>] {number}",
        rf"(height|displacement)\({name}\) [<>] {number}",
        *[rf"(not )?contact\({name}, {name}\)"] * (scene.tracks.contacts is not None),
        *[rf"opening\(\) [<>] {number}"] * (scene.tracks.opening is not None),
    ]
    atom = f"({'|'.join(atoms)})"
    stage = record(stage=one_of(*STAGE_WORDS), until=matching(f"{atom}( and {atom})?"))
    return record(stages=some(stage, MAX_STAGES))


def _endings(scene: Scene) -> str:
    """Where things lie after a success, since no model can guess a task's tolerance."""
    successes = [each.tracks.positions for each in scene.rollouts if each.success]
    if len(successes) < _ENOUGH:
        return ""
    first, last = (
        {n: np.array([each[n][row] for each in successes]) for n in successes[0]} for row in (0, -1)
    )
    moved = [name for name in first if np.linalg.norm(last[name] - first[name], axis=1).min() > _MOVED]
    apart = {
        (a, b): np.linalg.norm((last[a] - last[b])[:, :2], axis=1).max()
        for a in moved
        for b in first
        if b not in moved
    }
    facts = []
    for goal in dict.fromkeys(b for _, b in apart):
        nearest = min(moved, key=lambda name: apart[name, goal])
        if apart[nearest, goal] < np.median(np.linalg.norm(first[nearest] - first[goal], axis=1)) / 4:
            within, below = (
                math.ceil(100 * n) / 100 for n in (apart[nearest, goal], last[nearest][:, 2].max() + _SLACK)
            )
            facts.append(f"{nearest} within {within:g} of {goal}, below a height of {below:g}")
    return f"\nSuccesses end with: {'; '.join(facts)}" if facts else ""


def _asked(scene: Scene) -> str:
    task, tracks = scene.task, scene.tracks
    called = {
        name: name if noun == name else f"{name} (the {noun})" for name, noun in task.shown_nouns.items()
    }
    seen = ", ".join(f"{called[name]} at height {tracks.positions[name][0, 2]:.2f}" for name in called)
    senses = [
        "positions",
        *["contact"] * (tracks.contacts is not None),
        *["opening"] * (tracks.opening is not None),
    ]
    return f"Task: {task.instruction}\nFirst frame: {seen}\nSensed: {', '.join(senses)}{_endings(scene)}"


def _named(written: Sequence[dict[str, str]]) -> tuple[WrittenStage, ...]:
    kinds = [each["stage"] for each in written]
    counts = (kinds[: index + 1].count(kind) for index, kind in enumerate(kinds))
    return tuple(
        WrittenStage(kind + f" {count}" * (count > 1), kind, each["until"])
        for kind, count, each in zip(kinds, counts, written, strict=True)
    )


def _check(staging: Staging, scene: Scene) -> None:
    try:
        plan = staging.plan
    except ExpressionError as error:
        raise Fault(f"`{error.text}` is not a condition: {error.reason}.") from None
    if not staging.stages[0].about:
        raise Fault("The first stage must end with the robot at some keypoint.")
    for name, limit in re.findall(
        r"height\((\w+)\) < ([\d.]+)", " ".join(each.until for each in staging.stages)
    ):
        if abs(float(limit) - (rest := scene.tracks.positions[name][0, 2])) < _SLACK:
            raise Fault(
                f"{name} rests at a height of {rest:.2f}, so `height({name}) < {limit}` is left to chance."
            )
    assert plan.stages[0].until
    if len(plan.stages) > 1 and all(
        plan.stages[0].until(Span.whole(each.tracks))[0] for each in scene.rollouts
    ):
        raise Fault(f"`{staging.stages[0].until}` holds already in the first frame.")
    successes = [score(each, plan) for each in scene.rollouts if each.success]
    for index, stage in enumerate(staging.stages):
        stuck = [each.gap for each in successes if not each.stages[index].finished]
        if len(stuck) > max(1, (1 - _MUST_END) * len(successes)):
            raise Fault(
                f"`{stage.until}` never comes true in {len(stuck)} of {len(successes)} successful attempts, "
                f"which miss it by up to {np.max(stuck):.3f}. Loosen it, or leave that stage out."
            )


def write_stages(asker: Asker, scene: Scene) -> Staging:
    """The answer is cached, so this costs time once for each task."""

    def read(answer: dict[str, Any]) -> Staging:
        staging = Staging(_named(answer["stages"]), scene.task.keypoints)
        _check(staging, scene)
        return staging

    images = (scene.first_frame,) if asker.model.sees else ()
    return asker.ask(Question(lesson("stages"), (_asked(scene),), _schema(scene), images, 900), read)
