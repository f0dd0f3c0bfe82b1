"""Checks a syntax tree against a task's keypoints, and builds the NumPy closure that computes it."""

import ast
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import reduce

import numpy as np

from grape_vla.costs.functions import FUNCTIONS, Span, Timing, Type, Value
from grape_vla.costs.syntax import ExpressionError, parse
from grape_vla.errors import unknown
from grape_vla.trajectory import Floats

MAX_NUMBER = 1e6
MAX_EXPONENT = 4

Run = Callable[[Span], Value]

_ARITHMETIC: dict[type, Callable[..., Value]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, Callable[..., Value]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


class Role(Enum):
    COST = "cost"
    """One number for a stage."""
    CONDITION = "condition"
    """True or false at each step."""


@dataclass(frozen=True)
class _Term:
    run: Run
    type: Type = Type.NUMBER
    each_step: bool = False
    gap: Run | None = None
    """For a comparison and what is built of them: how far it is from holding."""

    def shortfall(self, span: Span) -> Value:
        return self.gap(span) if self.gap else np.logical_not(self.run(span)).astype(float)


@dataclass(frozen=True)
class Expression:
    text: str
    _term: _Term = field(repr=False, compare=False)

    def __call__(self, span: Span) -> Value:
        with np.errstate(all="ignore"):
            return self._term.run(span)

    def gap(self, span: Span, columns: Value = ...) -> Floats:
        """How far a condition is from holding, at each row: 0.02 for `a < 0.1` where `a` is 0.12.

        `columns` picks among a sheet's trajectories.
        """
        with np.errstate(all="ignore"):
            gaps = self._term.shortfall(span)[:, columns]
        return np.where(np.isfinite(gaps), gaps, MAX_NUMBER)


def compile_expression(source: str, keypoints: Collection[str], role: Role) -> Expression:
    text, tree = parse(source)
    compiler = _Compiler(text, keypoints, role)
    term = compiler.typed(tree, Type.NUMBER if role is Role.COST else Type.TRUTH)
    if not compiler.measures:
        raise compiler.fault(tree, "This measures nothing, so it is the same for every attempt")
    if role is Role.COST and term.each_step:
        raise compiler.fault(tree, "A cost is one number for a stage: wrap this in max(), min() or mean()")
    if role is Role.COST and isinstance(tree, ast.Compare | ast.BoolOp):
        # "Speed is below 0.3" is 1 when all is well, so as a cost it would charge the good attempts.
        raise compiler.fault(tree, "A cost is a quantity: put its threshold in `at_most` or `at_least`")
    return Expression(text, term)


def reduced(cost: Expression, keypoints: Collection[str]) -> tuple[str, Expression] | None:
    """For a cost like `min(X)`, whose threshold is on the scale of X: the function's name, and X."""
    match parse(cost.text)[1]:
        case ast.Call(func=ast.Name(id="min" | "max" | "mean" | "first" | "last" as name), args=[inner]):
            term = _Compiler(cost.text, keypoints, Role.COST).typed(inner, Type.NUMBER)
            return name, Expression(ast.unparse(inner), term)
    return None


def _apply(operation: Callable[..., Value], terms: Sequence[_Term], type: Type = Type.NUMBER) -> _Term:
    return _Term(lambda span: operation(*(t.run(span) for t in terms)), type, any(t.each_step for t in terms))


def _joined(terms: Sequence[_Term], every: bool) -> _Term:
    """`and` (every) or `or`. All of the gaps must be closed, or the smallest."""
    logic, gaps = (np.logical_and, np.add) if every else (np.logical_or, np.minimum)
    term = _apply(lambda *values: reduce(logic, values), terms, Type.TRUTH)
    return replace(term, gap=lambda span: reduce(gaps, (t.shortfall(span) for t in terms)))


@dataclass
class _Compiler:
    text: str
    keypoints: Collection[str]
    role: Role
    measures: bool = False

    def fault(self, node: ast.expr, reason: str) -> ExpressionError:
        return ExpressionError(reason, self.text, node.col_offset, node.end_col_offset)

    def typed(self, node: ast.expr, wanted: Type) -> _Term:
        if wanted is Type.KEYPOINT:
            return self._keypoint(node)
        term = self._term(node)
        if term.type is wanted:
            return term
        if wanted is Type.NUMBER:  # A condition counts as 0 or 1.
            return _apply(np.float64, [term])
        raise self.fault(node, "This must be a condition, such as `height(object) > 0.05`, not a number")

    def _keypoint(self, node: ast.expr) -> _Term:
        if isinstance(node, ast.Attribute):
            return self._term(node)
        if not isinstance(node, ast.Name):
            raise self.fault(node, f"This must be a keypoint: {', '.join(self.keypoints)}")
        if node.id not in self.keypoints:
            raise self.fault(node, unknown("keypoint", node.id, self.keypoints).rstrip("."))
        return _Term(lambda span: node.id, Type.KEYPOINT)

    def _term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                if number > MAX_NUMBER:
                    raise self.fault(node, f"A number may be at most {MAX_NUMBER:,.0f}")
                return _Term(lambda span: np.float64(number))
            case ast.UnaryOp(op=ast.USub()):
                return _apply(np.negative, [self.typed(node.operand, Type.NUMBER)])
            case ast.UnaryOp(op=ast.Not()):
                return _apply(np.logical_not, [self.typed(node.operand, Type.TRUTH)], Type.TRUTH)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return self._arithmetic(node)
            case ast.BoolOp():
                return _joined([self.typed(v, Type.TRUTH) for v in node.values], isinstance(node.op, ast.And))
            case ast.Compare():
                return self._comparison(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name)
            case ast.Attribute() | ast.Call(func=ast.Attribute()):
                raise self.fault(node, "There are no attributes: write height(object), not object.z")
            case ast.Name(id=name) if name in self.keypoints:
                raise self.fault(node, f"A keypoint must be measured, as in height({name}) or speed({name})")
            case ast.Name(id=name) if name in FUNCTIONS:
                raise self.fault(node, f"This is a function: write {FUNCTIONS[name][0].usage}")
            case ast.Name(id=name):
                raise self.fault(node, unknown("name", name, [*self.keypoints, *FUNCTIONS]).rstrip("."))
        raise self.fault(node, "This is not part of the cost language")

    def _arithmetic(self, node: ast.BinOp) -> _Term:
        literal = node.right.value if isinstance(node.right, ast.Constant) else None
        if isinstance(node.op, ast.Pow):
            if not (isinstance(literal, int | float) and literal <= MAX_EXPONENT):
                raise self.fault(node.right, f"An exponent must be a plain number from 0 to {MAX_EXPONENT}")
            if any(isinstance(inner, ast.Pow) for inner in ast.walk(node.left)):
                raise self.fault(node, "A power can't be raised to a power")
        if isinstance(node.op, ast.Div) and literal == 0:
            raise self.fault(node.right, "This divides by zero")
        return _apply(
            _ARITHMETIC[type(node.op)], [self.typed(n, Type.NUMBER) for n in (node.left, node.right)]
        )

    def _comparison(self, node: ast.Compare) -> _Term:
        if len(node.ops) > 1:
            raise self.fault(node, "Compare two things at a time, and join the comparisons with `and`")
        operator = type(node.ops[0])
        if operator not in _COMPARISONS:
            raise self.fault(node, "Compare with <, <=, > or >=")
        sides = [self.typed(side, Type.NUMBER) for side in (node.left, *node.comparators)]
        sign = 1 if operator in (ast.Lt, ast.LtE) else -1
        gap = _apply(lambda left, right: np.maximum(sign * (left - right), 0), sides)
        return replace(_apply(_COMPARISONS[operator], sides, Type.TRUTH), gap=gap.run)

    def _call(self, node: ast.Call, name: str) -> _Term:
        if name not in FUNCTIONS:
            raise self.fault(node.func, unknown("function", name, FUNCTIONS).rstrip("."))
        form = next((form for form in FUNCTIONS[name] if len(form.takes) == len(node.args)), None)
        if form is None:
            raise self.fault(node, f"Write {' or '.join(form.usage for form in FUNCTIONS[name])}")
        terms = [self.typed(argument, wanted) for argument, wanted in zip(node.args, form.takes, strict=True)]
        if form.takes == (Type.KEYPOINT,) * 2 and len(set(map(ast.unparse, node.args))) == 1:
            raise self.fault(node, f"{name}() needs two different keypoints")
        if self.role is Role.CONDITION and form.timing in (Timing.STAGE, Timing.REDUCTION):
            raise self.fault(node, f"A condition is tested at each step, but {name}() sums up a whole stage")
        if form.timing is Timing.REDUCTION and not terms[0].each_step:
            raise self.fault(node, f"{name}() needs a value at each step, and this is already one number")
        self.measures |= form.timing in (Timing.EACH_STEP, Timing.STAGE)
        each_step = form.timing is Timing.EACH_STEP or (
            form.timing is Timing.ELEMENTWISE and any(term.each_step for term in terms)
        )
        return _Term(lambda span: form(span, *(term.run(span) for term in terms)), form.gives, each_step)
