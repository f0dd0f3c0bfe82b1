"""The cost language: expressions over keypoint tracks, checked and run by our own interpreter."""

from grape_vla.costs.expression import Expression, Role, compile_expression
from grape_vla.costs.functions import FUNCTIONS, Span
from grape_vla.costs.syntax import ExpressionError

__all__ = ["FUNCTIONS", "Expression", "ExpressionError", "Role", "Span", "compile_expression"]
