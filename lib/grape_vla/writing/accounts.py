"""The record of how a plan was written."""

from pydantic import BaseModel

from grape_vla.models.asking import Exchange
from grape_vla.objectives import Objective


class Reading(BaseModel, use_attribute_docstrings=True):
    """What became of a clause, or of one wish in it, on one task."""

    clause: str
    wish: int
    """Counts from 0. A wish may become more than one cost."""
    english: str
    expression: str | None = None
    """Null if it gave no cost."""
    at_least: float | None = None
    at_most: float | None = None
    stages: list[str] = []
    hard: bool = False
    threshold_from: str | None = None
    """`prompt` or `rollouts`."""
    typical: float | None = None
    """The expression's value in the policy's median attempt."""
    warning: str | None = None


class Account(BaseModel):
    """How one task's plan was made."""

    readings: list[Reading]
    exchanges: list[Exchange]


class Written(BaseModel):
    objective: Objective
    accounts: dict[str, Account]
