"""Asks a model, checks its answer, sends faults back, and keeps a record of it all."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import BaseModel

from grape_vla.errors import GrapeError
from grape_vla.models.chat import BadAnswer, ChatModel, ModelError, Question

MAX_REPAIRS = 2
MAX_CACHED = 10_000

Result = TypeVar("Result")


class Fault(GrapeError):
    """An answer of the right form says something that can't be. The message is for the model and the user."""


class Exchange(BaseModel, use_attribute_docstrings=True):
    model: str
    purpose: str
    prompt: list[dict[str, str]]
    """The messages, in full."""
    images: list[str]
    """SHA-256 of each."""
    answer: str
    fault: str | None = None
    """Why the answer was sent back."""


def _parsed(answer: str, question: Question) -> Any:
    """Not every server keeps to a schema, and models that aren't kept to one like to fence their JSON."""
    try:
        value = json.loads(re.sub(r"\A```(json)?|```\Z", "", answer.strip()))
    except (ValueError, RecursionError):
        raise BadAnswer("That is not valid JSON.", answer) from None
    if fault := best_match(Draft202012Validator(question.schema).iter_errors(value)):
        keys = json.dumps(list(question.schema["properties"]), ensure_ascii=False)
        reason = (
            f"That doesn't fit the form, whose keys are {keys}. At {fault.json_path}: {fault.message[:200]}."
        )
        raise BadAnswer(reason, answer)
    return value


@dataclass
class Asker:
    model: ChatModel
    cache: Path | None = None
    exchanges: list[Exchange] = field(default_factory=list)

    def ask(self, question: Question, read: Callable[[Any], Result]) -> Result:
        """`read` takes the answer's JSON value, and may raise a Fault. The last such fault is raised."""
        for repairs in range(MAX_REPAIRS + 1):
            exchange = Exchange(
                model=self.model.name,
                purpose=question.lesson.name,
                prompt=question.messages,
                images=question.image_hashes,
                answer="",
            )
            self.exchanges.append(exchange)
            try:
                return read(self._value(question, exchange))
            except Fault as fault:
                exchange.fault = str(fault)
                if repairs == MAX_REPAIRS:
                    raise
            except BadAnswer as fault:
                exchange.answer, exchange.fault = fault.answer, str(fault)
            question = question.after(exchange.answer, exchange.fault)
        raise ModelError(
            f"The model {self.model.name} gave no usable answer in {MAX_REPAIRS + 1} tries. {exchange.fault} "
            f"It said: {exchange.answer[:200]!r}"
        )

    def _value(self, question: Question, exchange: Exchange) -> Any:
        key = hashlib.sha256(json.dumps([exchange.model_dump(), question.schema]).encode()).hexdigest()
        if self.cache:
            with suppress(OSError, ValueError, BadAnswer):  # Not there, or half written.
                exchange.answer = (self.cache / key).read_text(encoding="utf-8")
                return _parsed(exchange.answer, question)
        exchange.answer = self.model.answer(question)
        value = _parsed(exchange.answer, question)
        if self.cache:
            self.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.cache / key).write_text(exchange.answer, encoding="utf-8")
            with suppress(FileNotFoundError):  # Another process is trimming too.
                for old in sorted(self.cache.iterdir(), key=lambda each: each.stat().st_mtime)[:-MAX_CACHED]:
                    old.unlink()
        return value
