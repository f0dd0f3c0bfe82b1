"""Reads the YAML files that users write (objectives and settings) into checked models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from grape_vla.errors import GrapeError

MAX_BYTES = 256 * 1024
MAX_NESTING = 16


class Document(BaseModel):
    """A misspelt key is an error, never ignored."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )


Model = TypeVar("Model", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        if self.check_event(yaml.AliasEvent):  # A few lines of aliases can stand for gigabytes.
            raise yaml.MarkedYAMLError(problem="aliases (*name) aren't supported", problem_mark=mark)
        if self.depth == MAX_NESTING:
            raise yaml.MarkedYAMLError(problem=f"nested more than {MAX_NESTING} deep", problem_mark=mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:  # YAML would keep the last, and drop the first in silence.
                    raise yaml.MarkedYAMLError(
                        problem=f"`{key.value}` is given twice", problem_mark=key.start_mark
                    )
                seen.add(str(key.value))
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GrapeError(f"Can't read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise GrapeError(f"{path} is larger than the limit of {MAX_BYTES // 1024} KB.")
    try:
        content = yaml.load(data, _Loader)  # noqa: S506 (a SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "Indent with spaces, and quote text that has a colon in it."
        raise GrapeError(f"{path}{line}: not valid YAML: {error.problem}. {hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise GrapeError(f"{path} can't be read as YAML. Is it saved as UTF-8? {error}") from None
    if not isinstance(content, dict | None):
        raise GrapeError(f"{path} must hold `key: value` lines.")
    return content or {}


def _explain(model: type[BaseModel], fault: Mapping[str, Any]) -> str:
    place = " > ".join(f"#{part + 1}" if isinstance(part, int) else part for part in fault["loc"])
    reason = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "tuple_type":
        reason = "should be a list"
    elif fault["type"] in ("extra_forbidden", "model_type"):
        schema = model.model_json_schema()
        section = schema
        for part in fault["loc"][: -1 if fault["type"] == "extra_forbidden" else None]:
            field = section["items"] if isinstance(part, int) else section["properties"][part]
            section = schema["$defs"][field["$ref"].rpartition("/")[2]] if "$ref" in field else field
        lead = "unknown key" if fault["type"] == "extra_forbidden" else "should be `key: value` lines"
        reason = f"{lead}; the keys here are {', '.join(section['properties'])}"
    return f"{place}: {reason}" if place else reason


def validate(model: type[Model], content: Mapping[str, Any], source: str) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A list whose entries were all refused is also reported as too short.
        faults = [fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])]
        lines = "".join(f"\n  {_explain(model, fault)}" for fault in faults[:10])
        raise GrapeError(f"{source} is not valid:{lines}") from None
