"""Turns text into a syntax tree, within limits. Python's parser builds the tree; nothing ever executes it."""

import ast
import re
import warnings

from grape_vla.errors import GrapeError

MAX_LENGTH = 1000
MAX_DEPTH = 24

_FOREIGN = re.compile(r"[^A-Za-z0-9_ .,()+\-*/<>=!]")


class ExpressionError(GrapeError):
    """Its message shows the expression, with the fault underlined."""

    def __init__(self, reason: str, text: str, start: int, end: int | None = None) -> None:
        super().__init__(reason, text, start, end)
        self.reason, self.text, self.start, self.end = reason, text, start, max(end or 0, start + 1)

    def __str__(self) -> str:
        first = max(self.start - 40, 0)
        shown = "".join(c if c.isprintable() else "?" for c in self.text[first : first + 76])
        underline = " " * (self.start - first) + "^" * min(self.end - self.start, first + 76 - self.start)
        return f"{self.reason} (column {self.start + 1})\n  {shown}\n  {underline}"

    def place_in(self, source: str) -> tuple[int, int]:
        """The fault's start and end in the text as it was typed, before its spaces were tidied."""
        if self.text == source:
            places = list(range(len(source)))
        else:
            words = re.finditer(r"\S+", source)
            places = [at for word in words for at in range(word.start(), word.end() + 1)][:-1]
        start, last = (places[min(at, len(places) - 1)] if places else 0 for at in (self.start, self.end - 1))
        return start, min(last + 1, len(source))


def parse(source: str) -> tuple[str, ast.expr]:
    """The text on one line, and its tree, whose columns refer to that text."""
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"An expression may have at most {MAX_LENGTH} characters", source, MAX_LENGTH)
    text = " ".join(source.split())
    if not text:
        raise ExpressionError("The expression is empty", text, 0)
    if foreign := _FOREIGN.search(text):
        hint = "; a power is written **" * (foreign[0] == "^")
        raise ExpressionError(f"{foreign[0]!r} is not part of the cost language{hint}", text, foreign.start())
    too_deep = f"An expression may nest at most {MAX_DEPTH} deep"
    depth = 0
    for column, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth > MAX_DEPTH:
            raise ExpressionError(too_deep, text, column)
    try:
        with warnings.catch_warnings(action="error"):
            tree = ast.parse(text, mode="eval").body
    except SyntaxError as error:
        column = error.offset - 1 if error.offset else len(text)
        raise ExpressionError(f"This can't be read: {error.msg}", text, column) from None
    except (RecursionError, MemoryError):
        raise ExpressionError(too_deep, text, 0) from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    for node in level:
        if isinstance(node, ast.expr):
            raise ExpressionError(too_deep, text, node.col_offset)
    return text, tree
