"""Objectives, and the plans that they become for each task."""

from grape_vla.objectives.files import DEFAULT, load_objective, make_objective, objective_files
from grape_vla.objectives.objective import Objective, Weights
from grape_vla.objectives.plan import Plan, make_plans

__all__ = [
    "DEFAULT",
    "Objective",
    "Plan",
    "Weights",
    "load_objective",
    "make_objective",
    "make_plans",
    "objective_files",
]
