"""Tries each thing that a run depends on."""

import os
import platform
import shutil
from importlib.metadata import version
from typing import Any

import loky

from grape_app.settings import open_store
from grape_vla.errors import GrapeError
from grape_vla.policies import BASE, load_policy
from grape_vla.rollout import Attempt, roll_out
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import IN_DOMAIN, Start

_ROOM = 1e9  # Bytes; a default run needs less.


def _software() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("grape-vla", "torch", "mujoco"))
    return f"Python {platform.python_version()}, {packages}; {loky.cpu_count()} cores"


def _store() -> str:
    home = open_store().home
    home.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(home).free
    if free < _ROOM:
        raise GrapeError(f"{home} has only {free / 1e6:.0f} MB free. Make room, or set GRAPE_HOME.")
    return f"{home}, {free / 1e9:.0f} GB free"


def _rendering() -> str:
    with TABLETOP.tasks[0].make_env(IN_DOMAIN) as env:
        (image,) = env.reset(seed=0)[0]["images"].values()
    if image.min() == image.max():
        raise GrapeError("The camera's frames are blank. Try MUJOCO_GL=osmesa.")
    return f"MUJOCO_GL={os.environ.get('MUJOCO_GL', 'default')}"


def _policy() -> str:
    (episode,) = roll_out(load_policy(BASE), TABLETOP, [Attempt(Start(TABLETOP.tasks[0].name, 0))], False)
    return f"`base` and its text encoder ran for {episode.steps} steps"


def examine() -> list[dict[str, Any]]:
    checks = []
    for name, check in (
        ("software", _software),
        ("store", _store),
        ("rendering", _rendering),
        ("policy", _policy),
    ):
        try:
            checks.append({"name": name, "ok": True, "detail": check()})
        except Exception as error:  # Whatever is broken, the other checks still tell something.
            checks.append({"name": name, "ok": False, "detail": str(error)})
    return checks
