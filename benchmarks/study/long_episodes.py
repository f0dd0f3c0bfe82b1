"""`tabletop` with ten decisions for each of its own. The arm is as fast, and so is the camera."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from grape_vla.policies import BASE
from grape_vla.policies.builtin.model import BuiltinPolicy
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.suites.tabletop.env import TabletopEnv

FINER = 10


class FineEnv(TabletopEnv):
    substeps, stride = TabletopEnv.substeps // FINER, TabletopEnv.stride / FINER
    max_steps = TabletopEnv.max_steps * FINER

    def _frame(self) -> NDArray[np.uint8]:
        if self._steps % FINER == 0:
            self._latest = super()._frame()
        return self._latest


_SPEC = replace(
    TABLETOP.action_spec,
    rate=TABLETOP.action_spec.rate * FINER,
    units=(*[f"{FineEnv.stride:g} m"] * 3, "effort"),
)
SUITE = replace(
    TABLETOP,
    name="fine-tabletop",
    action_spec=_SPEC,
    tasks=tuple(
        replace(task, make_env=partial(FineEnv, task.name), max_steps=FineEnv.max_steps)
        for task in TABLETOP.tasks
    ),
)


def base() -> BuiltinPolicy:
    """An action is a velocity, so the same weights drive it at any rate."""
    policy = BuiltinPolicy.load(BASE)
    policy.manifest = policy.manifest.model_copy(update={"action_spec": _SPEC})
    return policy
