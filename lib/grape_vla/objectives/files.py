"""Finds objectives by name or path. The built-in ones are ordinary files beside this one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grape_vla.documents import read_yaml, validate
from grape_vla.errors import GrapeError, unknown
from grape_vla.objectives.objective import Objective

BUILT_IN = Path(__file__).parent
DEFAULT = "completion"


def objective_files(folder: Path | None = None) -> dict[str, Path]:
    """The built-in objectives and those in the user's `folder`, by name."""
    found: dict[str, Path] = {}
    for path in [*sorted(BUILT_IN.iterdir()), *(sorted(folder.glob("*")) if folder else ())]:
        if path.suffix.lower() in (".yaml", ".yml"):
            if path.stem in found:
                raise GrapeError(f"Two objectives are called {path.stem!r}. Rename {path}.")
            found[path.stem] = path
    return found


def load_objective(reference: str | Path, folder: Path | None = None) -> Objective:
    """`reference` is a name from `objective_files`, or a file's path."""
    named = objective_files(folder)
    path = named.get(str(reference), Path(reference).expanduser())
    if not path.exists() and not path.suffix:
        raise GrapeError(f"{unknown('objective', str(reference), named)} Or give a YAML file's path.")
    return make_objective({"name": path.stem} | read_yaml(path), str(path))


def make_objective(content: Mapping[str, Any], source: str) -> Objective:
    """From what a user wrote, in a file or a request."""
    inherits = "stages" not in content
    if inherits:
        # Without stages, nothing would tell an attempt that got far from one that stood still.
        content = {**content, "stages": read_yaml(BUILT_IN / f"{DEFAULT}.yaml")["stages"]}
    objective = validate(Objective, content, f"The objective {source}")
    if inherits and not (objective.costs or objective.limits):
        raise GrapeError(f"{source} needs `costs`, `limits` or `stages`: a prompt alone changes no ranking.")
    return objective
