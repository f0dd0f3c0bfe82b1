"""Says an expression in plain English, by code, so that what is read is what is computed."""

import ast
from collections.abc import Mapping, Sequence

from grape_vla.costs.syntax import parse

Nouns = Mapping[str, str]
"""What to call each keypoint, if not by its name."""

_PHRASES = {
    "distance/2": ("the distance between the centres of {} and {}", "m"),
    "horizontal_distance/2": ("the horizontal distance between {} and {}", "m"),
    "x/1": ("{}'s x", "m"),
    "y/1": ("{}'s y", "m"),
    "height/1": ("{}'s height", "m"),
    "displacement/1": ("{}'s distance from where it began", "m"),
    "travelled/1": ("the distance that {} has travelled", "m"),
    "path_length/1": ("the length of {}'s path", "m"),
    "tilt/1": ("{}'s tilt", "degrees"),
    "speed/1": ("{}'s speed", "m/s"),
    "acceleration/1": ("{}'s acceleration", "m/s²"),
    "image_distance/2": ("the distance in the image between {} and {}", "image widths"),
    "image_speed/1": ("{}'s speed in the image", "image widths a second"),
    "image_x/1": ("{}'s distance from the image's left edge", "image widths"),
    "image_y/1": ("{}'s distance from the image's top", "image widths"),
    "contact/1": ("anything touches {}", ""),
    "contact/2": ("{} touches {}", ""),
    "opening/0": ("the gripper's opening", ""),
    "seen/0": ("the video shows that it has ended", ""),
    "time/0": ("the time since the start", "s"),
    "duration/0": ("the stage's duration", "s"),
    "ever/1": ("at some step so far {}", ""),
    "peak/1": ("the peak so far of {}", None),
    "any/1": ("at some step {}", ""),
    "all/1": ("at every step {}", ""),
    "integral/1": ("the integral of {}", ""),
    "sum/1": ("the sum of {}", None),
    "min/1": ("the minimum of {}", None),
    "max/1": ("the maximum of {}", None),
    "mean/1": ("the mean of {}", None),
    "first/1": ("{} as the stage begins", None),
    "last/1": ("{} as the stage ends", None),
    "min/2": ("the lesser of {} and {}", None),
    "max/2": ("the greater of {} and {}", None),
    "abs/1": ("the size of {}", None),
}
"""By name and number of arguments: the phrase, and its unit. None is the unit of its first argument."""

_OF_CONDITIONS = {"sum": "the number of steps in which {}", "mean": "the share of steps in which {}"}
_OPERATORS: dict[type, str] = {
    ast.Add: "plus",
    ast.Sub: "less",
    ast.Mult: "times",
    ast.Div: "divided by",
    ast.Pow: "to the power of",
    ast.Lt: "is under",
    ast.LtE: "is at most",
    ast.Gt: "is over",
    ast.GtE: "is at least",
    ast.And: " and ",
    ast.Or: " or ",
}


def amount(value: float, unit: str) -> str:
    if unit == "m" and 0 < abs(value) < 1:
        value, unit = 100 * value, "cm"
    return f"{value:.4g} {unit}".strip()


def _is_condition(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="first" | "last"), args=[inner]):
            return _is_condition(inner)
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id="contact" | "ever" | "any" | "all")):
            return True
    return False


def _unit(node: ast.expr) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name), args=arguments):
            unit = _PHRASES[f"{name}/{len(arguments)}"][1]
            return _unit(arguments[0]) if unit is None else unit
        case ast.BinOp(op=ast.Mult()) if _is_condition(node.right):
            return _unit(node.left)
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return _unit(node.left) or _unit(node.right)
    return ""


def _said(node: ast.expr, nouns: Nouns, unit: str = "") -> str:
    def part(inner: ast.expr, unit: str = "") -> str:
        text = _said(inner, nouns, unit)
        return f"({text})" if isinstance(inner, ast.BinOp | ast.BoolOp) else text

    match node:
        case ast.Constant(value=int() | float() as number):
            return amount(number, unit)
        case ast.Name(id=name):
            return f"the {nouns.get(name, name)}"
        case ast.UnaryOp(op=ast.Not(), operand=ast.Call(func=ast.Name(id="contact"), args=[a, b])):
            return f"{part(a)} doesn't touch {part(b)}"
        case ast.UnaryOp():
            lead = "it is false that" if isinstance(node.op, ast.Not) else "minus"
            return f"{lead} {part(node.operand, unit)}"
        case ast.BinOp(op=ast.Mult()) if _is_condition(node.right):
            return f"{part(node.left)} while {part(node.right)}"
        case ast.BinOp():
            return f"{part(node.left)} {_OPERATORS[type(node.op)]} {part(node.right)}"
        case ast.BoolOp():
            return _OPERATORS[type(node.op)].join(map(part, node.values))
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            return f"{part(left, _unit(right))} {_OPERATORS[type(operator)]} {part(right, _unit(left))}"
        case ast.Call(func=ast.Name(id=name), args=[inner]) if name in _OF_CONDITIONS and _is_condition(
            inner
        ):
            return _OF_CONDITIONS[name].format(part(inner))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return _PHRASES[f"{name}/{len(arguments)}"][0].format(*map(part, arguments))
    raise AssertionError(f"{ast.unparse(node)} was never compiled")


def unit_of(expression: str) -> str:
    return _unit(parse(expression)[1])


def say_function(name: str, arguments: Sequence[str]) -> str:
    return _PHRASES[f"{name}/{len(arguments)}"][0].format(*arguments)


def say_condition(expression: str, nouns: Nouns) -> str:
    return _said(parse(expression)[1], nouns)


def say_cost(expression: str, at_least: float | None, at_most: float | None, nouns: Nouns) -> str:
    """What must hold for an attempt to be charged nothing."""
    tree = parse(expression)[1]
    if _is_condition(tree) and (at_least, at_most) in ((1, None), (None, 0)):
        return f"{'' if at_least else 'it is false that '}{_said(tree, nouns)}"
    sides = (("at least", at_least), ("at most", at_most))
    bounds = " and ".join(
        f"{side} {amount(value, _unit(tree))}" for side, value in sides if value is not None
    )
    return f"{_said(tree, nouns)} is {bounds}"
