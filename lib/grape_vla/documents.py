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
        raise GrapeError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise GrapeError(f"{path} can't be read as YAML. Is it saved as UTF-8? {error}") from None
    if not isinstance(content, dict | None):
        raise GrapeError(f"{path} must hold `key: value` lines.")
    return content or {}


def validate(model: type[Model], content: Mapping[str, Any], source: str) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:10]:
            place = " > ".join(f"#{part + 1}" if isinstance(part, int) else part for part in fault["loc"])
            reason = {"extra_forbidden": "unknown key", "tuple_type": "should be a list"}.get(
                fault["type"], fault["msg"].removeprefix("Value error, ")
            )
            faults.append(f"\n  {place}: {reason}" if place else f"\n  {reason}")
        raise GrapeError(f"{source} is not valid:{''.join(faults)}") from None
