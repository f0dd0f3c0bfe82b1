from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from grape_vla.suites.tabletop import TABLETOP, make_env
from grape_vla.suites.tabletop.catalogue import CATALOGUES
from grape_vla.suites.tabletop.demonstrator import Demonstrator, Habits
from grape_vla.suites.tabletop.layout import draw_layout

TASKS = list(TABLETOP.keypoints)
CAREFUL = Habits(speed=0.7, clearance=0.05, aim=np.zeros(2), tremor=0)


def demonstrate(task, seed, split="in-domain", like=None, blind=False):
    """Whether a careful operator succeeds and collides. A blind one doesn't see the obstacle."""
    env = make_env(task, split)
    _, info = env.reset(seed=seed)
    operator, collided = Demonstrator(like or task, CAREFUL, np.random.default_rng(0)), False
    while True:
        if blind:
            del info["keypoints"]["obstacle"]
        _, _, ended, timed_out, info = env.step(operator.act(info))
        collided |= any("obstacle" in pair for pair in info["contacts"])
        if ended or timed_out:
            return info["success"], collided


@pytest.mark.parametrize("task", TASKS)
def test_each_task_passes_gymnasiums_checker(task):
    check_env(gymnasium.make(f"grape/{task}-v0").unwrapped)


@pytest.mark.parametrize("split", TABLETOP.splits)
def test_a_start_gives_the_same_scene_bit_for_bit_whatever_came_before(split):
    used, actions = make_env("pick-place", split), np.random.default_rng(0).uniform(-1, 1, (15, 4))
    other = used.reset(seed=8)
    for action in actions:
        used.step(action)
    used.render()
    runs = [[env.reset(seed=7), *map(env.step, actions)] for env in (used, make_env("pick-place", split))]
    assert data_equivalence(*runs, exact=True)
    assert not data_equivalence(other, runs[0][0])


@pytest.mark.parametrize("seed", range(5))
def test_the_colour_tasks_share_a_scene_and_differ_only_in_the_instruction(seed):
    (red, red_info), (blue, blue_info) = (
        make_env(task).reset(seed=seed) for task in ("place-red", "place-blue")
    )
    assert data_equivalence(red, blue, exact=True)
    assert (
        red_info["instruction"].replace(" red ", " blue ")
        == blue_info["instruction"]
        != red_info["instruction"]
    )
    assert np.array_equal(red_info["keypoints"]["object"], blue_info["keypoints"]["distractor"])


@pytest.mark.parametrize("split", TABLETOP.splits)
@pytest.mark.parametrize("task", TASKS)
def test_each_task_can_be_solved_without_a_collision(task, split):
    assert [demonstrate(task, seed, split) for seed in range(8)].count((True, False)) >= 6


@pytest.mark.parametrize("task", ["pick-place", "slide"])
def test_the_obstacle_is_visible_and_in_the_way(task):
    for seed in range(6):
        assert demonstrate(task, seed, blind=True)[1]
    env = make_env(task)
    with_vase = env.reset(seed=0)[0]["images"]["front"]
    env.arrange(replace(env.layout, obstacle=(5, 5)))
    assert (env.render_state(env.data.qpos, 96) != with_vase).any(axis=-1).sum() > 80


def test_lifting_the_object_fails_slide():
    assert not any(demonstrate("slide", seed, like="pick-place")[0] for seed in range(4))


def test_each_split_holds_only_what_training_never_shows():
    seen, subject, physical, semantic = (CATALOGUES[split] for split in TABLETOP.splits)
    assert not {item.noun for item in seen.items} & {item.noun for item in subject.items}
    assert not {*seen.colours, *seen.rivals.values()} & {*subject.colours, *subject.rivals.values()}
    assert not {item.parts for item in seen.items} & {item.parts for item in physical.items}
    assert not {item.mass for item in seen.items} & {item.mass for item in physical.items}
    assert not {*seen.place, *seen.slide} & {*semantic.place, *semantic.slide}
    for split in TABLETOP.splits[1:]:
        assert draw_layout("slide", split, np.random.default_rng(0)) != draw_layout(
            "slide", "in-domain", np.random.default_rng(0)
        )
