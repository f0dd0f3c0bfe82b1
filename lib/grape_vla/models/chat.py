"""A question for a language or vision-language model, and the record of its answer."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, Self

from PIL.Image import Image

from grape_vla.errors import GrapeError

Schema = Mapping[str, Any]
Message = dict[Literal["role", "content"], str]


class ModelError(GrapeError):
    """The model is missing or failed, so nothing can be said of the request itself."""


class BadAnswer(ModelError):
    """It answered, but not in the form that was asked for. Another try may do."""

    def __init__(self, reason: str, answer: str) -> None:
        super().__init__(reason)
        self.answer = answer


@dataclass(frozen=True)
class Lesson:
    """What all questions of a kind begin with. A local model reads it once."""

    name: str
    instructions: str
    examples: tuple[tuple[str, Any], ...] = ()
    """Each is a question's text and the JSON value that answers it."""

    @property
    def messages(self) -> list[Message]:
        turns = (text for asked, answer in self.examples for text in (asked, json.dumps(answer)))
        return [{"role": "system", "content": self.instructions}, *_alternating(*turns)]


@dataclass(frozen=True)
class Question:
    lesson: Lesson
    turns: tuple[str, ...]
    """The text, then any answers that were sent back, each followed by its fault."""
    schema: Schema
    images: tuple[Image, ...] = ()
    """They go with the first turn."""
    max_tokens: int = 600

    @property
    def messages(self) -> list[Message]:
        return [*self.lesson.messages, *_alternating(*self.turns)]

    @property
    def image_hashes(self) -> list[str]:
        return [hashlib.sha256(f"{each.size}".encode() + each.tobytes()).hexdigest() for each in self.images]

    def after(self, answer: str, fault: str) -> Self:
        return replace(self, turns=(*self.turns, answer, f"{fault} Answer again, in the same form."))


class ChatModel(Protocol):
    @property
    def name(self) -> str:
        """Tells it from any model that might answer differently. It is stored, so it holds no secret."""

    @property
    def sees(self) -> bool:
        """Whether it takes images."""

    def answer(self, question: Question) -> str:
        """Its likeliest answer, as JSON text."""


def _alternating(*texts: str) -> list[Message]:
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def record(**fields: Schema) -> Schema:
    """An object with just these keys, all required, as OpenAI's strict mode wants."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(*choices: str) -> Schema:
    return {"type": "string", "enum": list(choices)}


def matching(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^({pattern})$"}


def some(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": 1, "maxItems": most}
