"""The suite `tabletop`: a Sawyer arm, a mat, and things to move onto it."""

import os
import sys
from ctypes.util import find_library
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from grape_vla.errors import GrapeError
from grape_vla.suites.suite import Suite, Task
from grape_vla.suites.tabletop.catalogue import CATALOGUES
from grape_vla.suites.tabletop.layout import RULES
from grape_vla.suites.tabletop.spec import ACTION_SPEC, MAX_STEPS, keypoints_of, nouns_of


def back_end(device: Path = Path("/dev/nvidiactl")) -> str:
    """EGL where an NVIDIA GPU can draw. A container often has the GPU, and not its graphics libraries."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    usable = device.exists() and not hidden and find_library("EGL") and find_library("EGL_nvidia")
    return "egl" if usable else "osmesa"


# MuJoCo picks its OpenGL back end on import, and on Linux its default needs a display.
_SOFTWARE = sys.platform == "linux" and os.environ.setdefault("MUJOCO_GL", back_end()) == "osmesa"
# Frames are small, so Mesa's own threads cost more than they save; episodes run in parallel instead.
os.environ.setdefault("LP_NUM_THREADS", "0")


def make_env(task: str, split: str = "in-domain", **options: Any) -> gymnasium.Env[Any, Any]:
    if _SOFTWARE and "mujoco" not in sys.modules and not find_library("OSMesa"):
        raise GrapeError("Rendering needs OSMesa. On Debian or Ubuntu, run: sudo apt-get install libosmesa6")
    from grape_vla.suites.tabletop.env import TabletopEnv

    return TabletopEnv(task, split, **options)


TABLETOP = Suite(
    name="tabletop",
    tasks=tuple(
        Task(name, rules.instruction, partial(make_env, name), keypoints_of(name), MAX_STEPS, nouns_of(name))
        for name, rules in RULES.items()
    ),
    action_spec=ACTION_SPEC,
    splits=tuple(CATALOGUES),
)

for _name in RULES:
    gymnasium.register(f"grape/{_name}-v0", f"{__name__}:make_env", kwargs={"task": _name})
