"""Finds the keypoint that a user's words name."""

import re
from dataclasses import dataclass

from PIL.ImageColor import colormap

from grape_vla.models.asking import Asker
from grape_vla.models.chat import Question, one_of, record
from grape_vla.writing.lesson import lesson
from grape_vla.writing.scene import Scene
from grape_vla.writing.stages import Staging

ROBOT, TABLE, NONE = "robot", "the table", "none"

_FILLER = {"the", "a", "my", "your", "our", "its", "that", "this", "s", "of", "centre", "center", "middle"}
_WHOLE_ROBOT = {"robot", "you", "yourself"}
_ACTOR = {
    "gripper",
    "hand",
    "arm",
    "end",
    "effector",
    "tool",
    "tcp",
    "ee",
    "eef",
    "jaw",
    "flange",
    "wrist",
    "finger",
    "claw",
    "robot",
}
_LOAD = {"object", "it", "item", "payload", "load", "part", "workpiece"}
_GOAL = {"goal", "target", "destination"}
_BYSTANDERS = {"anything", "everything", "obstacle", "else", "other", "thing", "surrounding"}
_TABLE = {"table", "tabletop", "top", "surface", "floor", "ground", "desk", "bench"}
_NO_NAMES = {
    "carrying",
    "carried",
    "held",
    "grasped",
    "moving",
    "neighbouring",
    "neighboring",
    "nearby",
    "own",
}
_NO_NAMES |= {
    "apex",
    "peak",
    "tip",
    "speed",
    "velocity",
    "height",
    "tilt",
    "position",
    "pose",
    "motion",
    "path",
}
"""Words that come along with a thing's name."""


class Absent(Exception):
    def __init__(self, thing: str) -> None:
        self.thing = thing


def _words(text: str) -> set[str]:
    return {re.sub(r"(?<=\w\w[^s])s$", "", word) for word in re.findall("[a-z0-9]+", text.lower())} - _FILLER


@dataclass(frozen=True)
class Things:
    asker: Asker
    scene: Scene
    staging: Staging

    def keypoints(self, thing: str, clause: str) -> list[str]:
        """The robot as a whole is its actor and what that carries. Raises Absent."""
        if len(coloured := re.findall(rf"\b(\w+ )?{re.escape(thing)}\b", clause.lower())) == 1:
            thing = (
                coloured[0] * (coloured[0].strip() in colormap) + thing
            )  # The model may leave a colour out.
        staging, words = self.staging, _words(thing) - _NO_NAMES or _words(thing)
        nouns = self.scene.task.nouns
        # The task's own things come first: "the puck" is the one to be moved, though another lies beside it.
        ordered = [staging.actor, *staging.loads, *staging.goals, *staging.bystanders]
        if words <= _WHOLE_ROBOT:
            return [staging.actor, *staging.loads]
        for wanted in (words, words - {"one"}):
            for name in ordered:
                if wanted and wanted <= _words(f"{name} {nouns.get(name, '')}"):
                    return [name]
        for known, names in (
            (_ACTOR, [staging.actor]),
            (_LOAD, staging.loads or [staging.actor]),
            (_GOAL, staging.goals[-1:]),
            (_BYSTANDERS, staging.bystanders),
            (_TABLE, [TABLE]),
        ):
            if words <= known:
                if not names:
                    raise Absent(thing)
                return names
        return [self._synonym(thing)]

    def _synonym(self, thing: str) -> str:
        by_noun = {noun: name for name, noun in self.scene.task.shown_nouns.items()}
        asked = f"In the scene: {', '.join(by_noun)}\nThe user says: the {thing}"
        question = Question(lesson("things"), (asked,), record(same_as=one_of(*by_noun, NONE)))
        if (noun := self.asker.ask(question, lambda answer: answer["same_as"])) not in by_noun:
            raise Absent(thing)
        return by_noun[noun]
