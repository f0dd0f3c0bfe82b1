"""GRAPE's Python API: `import grape_app as grape`. See docs/python.md."""

from grape_app.api import agreement, align, evaluate, fit, load, new_objective, resume, score
from grape_app.datasets.api import export_data, import_dataset, label_dataset, set_dataset
from grape_app.exports import export
from grape_app.preflights import preflight
from grape_app.progress import Progress
from grape_vla.errors import GrapeError
from grape_vla.policies import register_policy
from grape_vla.policies.policy import Decisions, Observations, Policy
from grape_vla.suites.suite import Suite, Task
from grape_vla.trajectory import ActionSpec

__all__ = [
    "ActionSpec",
    "Decisions",
    "GrapeError",
    "Observations",
    "Policy",
    "Progress",
    "Suite",
    "Task",
    "agreement",
    "align",
    "evaluate",
    "export",
    "export_data",
    "fit",
    "import_dataset",
    "label_dataset",
    "load",
    "new_objective",
    "preflight",
    "register_policy",
    "resume",
    "score",
    "set_dataset",
]
