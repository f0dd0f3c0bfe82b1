from dataclasses import replace

import numpy as np
import own_environment as rover
import pytest
from made_up import rover_policy

from grape_vla.preflight import preflight
from grape_vla.suites.reading import apart


class Unseeded(rover.RoverEnv):
    def reset(self, seed):
        return super().reset(seed=None if self._np_random else seed)


class Untidy(rover.RoverEnv):
    """Each step shifts the puddles that follow, which resets alone never show."""

    worn = 0

    def reset(self, seed):
        super().reset(seed=seed)
        self.puddle += 1e-4 * Untidy.worn
        return self._observe()

    def step(self, action):
        Untidy.worn += 1
        return super().step(action)


class Hopeless(rover.RoverEnv):
    def _observe(self):
        observation, info = super()._observe()
        return observation, info | {"success": False}


class Blind(rover.RoverPolicy):
    def encode(self, observations):
        image = rover.RoverEnv().reset(seed=0)[0]["images"]["top"]
        return super().encode(replace(observations, images={"top": image[None]}))


class Greedy(rover.RoverPolicy):
    def act(self, observations, rngs):
        return super().act(observations, None)


def checked(env=rover.RoverEnv, policy=rover_policy, spec=rover.ACTIONS, **options):
    tasks = (replace(rover.DOCK, make_env=lambda split: env()),)
    return preflight(policy(), spec, replace(rover.SUITE, tasks=tasks, **options))


@pytest.mark.parametrize(
    ("fault", "found", "detail"),
    [
        ({}, [True] * 5, "4 of 4 sampled attempts"),
        ({"spec": replace(rover.ACTIONS, rate=20)}, [False, None, None, None, None], "; 20 a second"),
        ({"env": Unseeded}, [True, False, True, None, None], "In 'dock', one seed put"),
        ({"env": Untidy, "instances": 1}, [True, False, True, True, True], "put 'obstacle'"),
        ({"env": Untidy, "instances": 1, "tolerance": 0.02}, [True] * 5, "the tolerance is 0.02"),
        ({"policy": Blind}, [True, True, False, None, None], "hardly changes"),
        ({"policy": Greedy}, [True, True, True, False, True], "must sample"),
        ({"env": Hopeless}, [True, True, True, True, False], "0 of 48"),
    ],
)
def test_each_check_finds_its_own_fault(fault, found, detail):
    checks = checked(**fault)
    assert [check.ok for check in checks] == found
    assert any(detail in check.detail for check in checks)


def test_a_quaternion_and_its_negative_are_one_pose():
    pose = np.array([0, 0, 1, 0.6, 0.8, 0, 0])
    assert apart({"hand": pose}, {"hand": pose * [1, 1, 1, -1, -1, -1, -1]}) == (0, "hand")
    assert apart({"hand": pose}, {"hand": pose * [1, 1, 1, -1, 1, 1, 1]}) == (1.2, "hand")
