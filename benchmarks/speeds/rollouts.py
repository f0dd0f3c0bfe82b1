"""Decisions a second, in two processes, with the built-in policy and 96-pixel frames."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from grape_app.episodes import Batch, in_batches, play
from grape_app.policies import resolve_policy
from grape_app.settings import open_store
from grape_app.workers import Bench, Workers
from grape_store.checkpoints import Files
from grape_vla.policies.policy import Observations, Policy
from grape_vla.rollout import Attempt
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.suites.tabletop.spec import CAMERA, IMAGE_SIZE, MAX_STEPS
from speeds import Result, attempts, in_turns, medians, ratio

_PROCESSES = 2


def _decide(policy: Policy, image: Any, proprio: Any, rng: np.random.Generator) -> Any:
    seen = Observations(
        {CAMERA: np.ascontiguousarray(image[None])}, proprio[None], [TABLETOP.tasks[0].instruction]
    )
    return policy.act(seen, [rng]).actions[0]


@cache
def _metaworld(effects: bool) -> Any:
    import mujoco
    from metaworld.envs import SawyerPickPlaceEnvV3

    env: Any = SawyerPickPlaceEnvV3(
        render_mode="rgb_array", camera_name="corner2", width=IMAGE_SIZE, height=IMAGE_SIZE
    )
    env._set_task_called, env._freeze_rand_vec, env.seeded_rand_vec = True, False, True
    env.seed(0)
    if not effects:
        env.model.vis.quality.offsamples = env.model.vis.quality.shadowsize = 0
    env.reset()
    env.render()
    for flag in () if effects else ("SHADOW", "REFLECTION"):
        env.mujoco_renderer.viewer.scn.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
    return env


def _stock(effects: bool, decisions: int, bench: Bench, files: Files) -> int:
    """Its resets are left out, and a decision is one `step`: a quarter of the time that ours simulates."""
    env, policy, rng = _metaworld(effects), bench.policy(files), np.random.default_rng(0)
    observation, env.curr_path_length = env._get_obs(), 0
    for _ in range(decisions):
        observation = env.step(_decide(policy, env.render(), observation[:4], rng))[0]
    return decisions


def _singly(bench: Bench, files: Files) -> int:
    """Our scene, played the plain way, with nothing stored."""
    env, policy, rng = TABLETOP.tasks[0].make_env("in-domain"), bench.policy(files), np.random.default_rng(0)
    for seed in range(12):
        observation, _ = env.reset(seed=seed)
        for _ in range(MAX_STEPS):
            observation = env.step(
                _decide(policy, observation["images"][CAMERA], observation["proprio"], rng)
            )[0]
    return 12 * MAX_STEPS


def _ours(bench: Bench, work: tuple[Files, Sequence[Attempt]]) -> int:
    stored = play(bench.policy(work[0]), bench.suite, bench.blobs, Batch("base", work[1]), "run-0")
    return sum(each.steps for each in stored)


def _shares(bench: Bench, work: tuple[Files, Sequence[Attempt]]) -> dict[str, float]:
    import mujoco

    from grape_vla.suites.tabletop import env

    places = {
        "physics": (mujoco, "mj_step"),
        "rendering": (env, "photograph"),
        "policy": (bench.policy(work[0]), "act"),
    }
    spent = dict.fromkeys(places, 0.0)

    def timed(name: str, call: Callable[..., Any], *arguments: Any) -> Any:
        began = time.thread_time()
        result = call(*arguments)
        spent[name] += time.thread_time() - began
        return result

    with ExitStack() as patches:
        for name, place in places.items():
            patches.enter_context(patch.object(*place, partial(timed, name, getattr(*place))))
        began = time.process_time()
        _ours(bench, work)
    return {name: each / (time.process_time() - began) for name, each in spent.items()}


def _rate(workers: Workers, function: Callable[[Bench, Any], int], items: Sequence[Any]) -> float:
    began = time.perf_counter()
    return sum(workers.map(function, items)) / (time.perf_counter() - began)


def measure(folder: Path) -> Result:
    store = open_store()
    files = resolve_policy(store, "base").files
    batches, both = [(files, part) for part in in_batches(attempts(8), TABLETOP)], [files] * _PROCESSES
    with ExitStack() as pools:
        # Each way has its own, as a worker is started afresh when its memory has grown.
        own = [pools.enter_context(Workers(TABLETOP, store.blobs, _PROCESSES)) for _ in range(4)]
        ways = {
            "grape": partial(_rate, own[0], _ours, batches),
            "stock": partial(_rate, own[1], partial(_stock, False, 200), both),
            "stock_default_rendering": partial(_rate, own[2], partial(_stock, True, 15), both),
            "our_scene_singly": partial(_rate, own[3], _singly, both),
        }
        in_turns(ways, 1)
        rates = in_turns(ways, 3)
        shares = list(own[0].map(_shares, batches))
    return ratio(rates["grape"], rates["stock"]), {
        "over_default_rendering": ratio(rates["grape"], rates["stock_default_rendering"]),
        "over_our_scene_singly": ratio(rates["grape"], rates["our_scene_singly"]),
        "decisions_a_second": medians(rates),
        "share_of_time": medians({name: [each[name] for each in shares] for name in shares[0]}),
    }
