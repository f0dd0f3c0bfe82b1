"""What is run. A cell is one run of the loop, and its result is one file, which names its configuration."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from grape_vla import options
from grape_vla.config import Config
from grape_vla.objectives import Objective, load_objective
from grape_vla.policies import BASE
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import IN_DOMAIN

Json = dict[str, Any]

RESULTS = Path(__file__).parents[1] / "cells"
REVISION = 1
"""Part of every hash. Raise it when a change to the code, and not to a setting, outdates the results."""

SEEDS = (0, 1, 2)
DEVELOPMENT = {"seed": 100, "evaluation_seed": 7}
HALF = {"iterations": options.ITERATIONS_WITH_MANY_TASKS // 2}
"""The budget of every cell but the default, whole and hard ones.

They are a default run's first iterations, so the two share episodes.
"""

METHODS = ("tpo", "rloo", "bc", "step-dpo", "paper")
RATES = dict.fromkeys(METHODS, (5e-4, 1.5e-3, 4.5e-3)) | {
    "rloo": (1.5e-4, 5e-4, 1.5e-3),
    "paper": (2e-5, 2e-4, 2e-3),
}
ABLATIONS: dict[str, Json] = {
    **{name: {"ablation": name} for name in ("no-r-self", "no-r-ext", "no-success", "random-pair")},
    "no-anchor": {"training": {"anchor": 0}},
    "no-kl-limit": {"training": {"max_kl": None}},
    "no-clip": {"training": {"clip": None}},
}
BUILT_IN = ("completion", "safety", "efficiency")
OBJECTIVES = ("safety", "efficiency", "both")
WEAK_BASE = {"vision": "base", "demonstrations": 1, "steps": 400, "episodes": 24}
"""Options of `grape sft`."""


def _objective(name: str) -> Objective:
    if name != "both":
        return load_objective(name)
    safety, efficiency = map(load_objective, ("safety", "efficiency"))
    joined = {"prompt": f"{safety.prompt} {efficiency.prompt}", "costs": safety.costs + efficiency.costs}
    return efficiency.model_copy(update=joined | {"name": name, "limits": safety.limits})


@dataclass(frozen=True)
class Cell:
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """As `grape align --config` takes them."""
    splits: tuple[str, ...] = (IN_DOMAIN,)
    case: Literal["usual", "weak-base", "long-episodes"] = "usual"

    @cached_property
    def objective(self) -> Objective:
        return _objective(self.settings.get("objective", "completion"))

    @cached_property
    def config(self) -> Config:
        """With every default filled in, so that changing one outdates the cells that used it."""
        config = Config.model_validate(self.settings).for_method({})
        config = config.for_tasks(config.tasks or list(TABLETOP.keypoints), bool(self.objective.limits))
        return config.for_objective(self.objective)

    @cached_property
    def described(self) -> Json:
        return {
            "revision": REVISION,
            "config": self.config.model_dump(mode="json", exclude_none=True),
            "objective_version": self.objective.version,
            "base": hashlib.sha256((BASE / "model.safetensors").read_bytes()).hexdigest()[:12],
            "case": WEAK_BASE if self.case == "weak-base" else self.case,
            "splits": list(self.splits),
        }

    @property
    def hash(self) -> str:
        return hashlib.sha256(json.dumps(self.described, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def path(self) -> Path:
        return RESULTS / f"{self.name}.json"

    def result(self) -> Json | None:
        """None unless it has been run as it is configured now."""
        kept: Json = json.loads(self.path.read_bytes()) if self.path.exists() else {}
        return kept if kept.get("hash") == self.hash else None


def _seeded(name: str, settings: Json, splits: tuple[str, ...] = (IN_DOMAIN,)) -> list[Cell]:
    return [Cell(f"{name}-{seed}", settings | {"seed": seed}, splits) for seed in SEEDS]


def rates(method: str) -> list[Cell]:
    settings = {"method": method, **DEVELOPMENT, **HALF}
    return [
        Cell(f"rate-{method}-{rate:g}", settings | {"training": {"learning_rate": rate}})
        for rate in RATES[method]
    ]


def default(objective: str) -> list[Cell]:
    splits = TABLETOP.splits if objective == "completion" else (IN_DOMAIN,)
    return _seeded(f"default-{objective}", {"objective": objective}, splits)


def method(name: str) -> list[Cell]:
    return _seeded(f"method-{name}", {"method": name, **HALF}, TABLETOP.splits)


def whole(name: str) -> list[Cell]:
    """At a default run's budget."""
    if name == "tpo":
        return default("completion")
    return _seeded(f"whole-{name}", {"method": name}, TABLETOP.splits)


def ablation(name: str | None) -> list[Cell]:
    return _seeded(f"ablation-{name}", HALF | ABLATIONS[name]) if name else method("tpo")


def objective(name: str, filtered_bc: bool = False) -> list[Cell]:
    baseline = {"method": "bc", "training": {"imitate": "best"}} if filtered_bc else {}
    return _seeded(f"objective-{name}" + "-bc" * filtered_bc, {"objective": name, **baseline, **HALF})


HARD = (
    Cell("hard-weak-base", case="weak-base"),
    Cell("hard-long-episodes", {"tasks": ["pick-place"]}, case="long-episodes"),
)


def every_cell() -> Iterator[Cell]:
    for name in METHODS:
        yield from rates(name)
    for name in BUILT_IN:
        yield from default(name)
    for name in METHODS:
        yield from method(name)
    for name in METHODS[1:]:
        yield from whole(name)
    for name in OBJECTIVES:
        yield from (*objective(name), *objective(name, filtered_bc=True))
    for name in ABLATIONS:
        yield from ablation(name)
    yield from HARD
