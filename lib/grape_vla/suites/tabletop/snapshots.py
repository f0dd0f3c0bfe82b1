"""Labelled frames for pretraining vision: clumsy episodes, with the things in them shuffled about."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import mujoco
import numpy as np
from numpy.typing import NDArray

from grape_vla.suites.tabletop.camera import photograph, project
from grape_vla.suites.tabletop.demonstrator import Demonstrator, Habits
from grape_vla.suites.tabletop.env import TabletopEnv
from grape_vla.suites.tabletop.layout import RULES, draw_layout
from grape_vla.suites.tabletop.spec import IMAGE_SIZE
from grape_vla.trajectory import IN_DOMAIN

_TABLE = np.array([[-0.25, 0.5], [0.25, 0.8]])


@dataclass(frozen=True)
class Snapshot:
    image: NDArray[np.uint8]
    proprio: NDArray[np.float32]
    instruction: str
    slide: bool
    places: dict[str, NDArray[np.float64]]
    pixels: dict[str, NDArray[np.float64]]


def snapshots(task: str, seed: int) -> Iterator[Snapshot]:
    """One for each step of an in-domain episode."""
    rng = np.random.default_rng([seed, 1])
    env = TabletopEnv(task, IN_DOMAIN)
    _, info = env.reset(seed=seed)
    # In a two-object scene, either object may be the one that is asked for.
    asks = {"object": env.layout.instruction}
    if env.layout.distractor:
        rival = next(name for name, rules in RULES.items() if rules.colour == env.layout.distractor.colour)
        asks["distractor"] = draw_layout(rival, IN_DOMAIN, np.random.default_rng(seed)).instruction
    habits = replace(Habits.draw(rng), speed=rng.uniform(0.5, 1), tremor=rng.uniform(0.1, 0.45))
    demonstrator, shuffled, over = Demonstrator(task, habits, rng), mujoco.MjData(env.model), False
    while not over:
        observation, _, ended, timed_out, info = env.step(demonstrator.act(info))
        over = ended or timed_out
        _shuffle(env, shuffled, observation["proprio"][:2], rng)
        asked = str(rng.choice(list(asks)))
        bodies = {"object": asked} | {name: name for name in ("goal", "obstacle") if name in env.names}
        places = {name: shuffled.body(body).xpos.copy() for name, body in bodies.items()}
        yield Snapshot(
            photograph(env.model, shuffled, IMAGE_SIZE),
            observation["proprio"],
            asks[asked],
            RULES[task].slide,
            places,
            {name: project(env.model, shuffled, place) for name, place in places.items()},
        )


def _shuffle(
    env: TabletopEnv, out: mujoco.MjData, hand: NDArray[np.float32], rng: np.random.Generator
) -> None:
    """Copies the scene to `out` and moves things at random, so that no place can be guessed from another."""

    def somewhere() -> NDArray[np.float64]:
        spot = hand + rng.normal(0, 0.04, 2) if rng.random() < 0.3 else rng.uniform(*_TABLE)
        return np.asarray(np.clip(spot, *_TABLE))

    model = env.model
    out.qpos[:], out.mocap_pos[:] = env.data.qpos, env.data.mocap_pos
    if rng.random() < 0.5:
        out.mocap_pos[model.body("goal").mocapid[0], :2] = somewhere()
    for name, chance in (("object", 0.3), ("distractor", 0.5), ("obstacle", 0.4)):
        if name in env.names and rng.random() < chance:
            first = model.jnt_qposadr[model.body(name).jntadr[0]]
            out.qpos[first : first + 3] = *somewhere(), min(out.qpos[first + 2], model.qpos0[first + 2])
    mujoco.mj_kinematics(model, out)
    mujoco.mj_camlight(model, out)
