import asyncio
import threading

import numpy as np
import pytest

from grape_app.web.policy import ActRequest, pack
from grape_policy.batcher import Batcher
from grape_policy.versions import Version
from grape_vla.policies.policy import Decisions, Observations


class Echo:
    def __init__(self, light):
        self.light, self.passes = light, []

    def act(self, observations, rngs):
        rows = len(observations.proprio)
        self.passes.append((rows, threading.current_thread() is threading.main_thread()))
        return Decisions(observations.proprio, np.zeros(rows), np.zeros(rows))


@pytest.mark.parametrize("light", [True, False])
def test_requests_that_are_still_being_read_join_the_pass_and_a_light_one_stays_on_the_loop(light):
    batcher, version = Batcher(1), Version("policy-1", Echo(light))

    async def ask(number):
        for _ in range(2 * number):
            await asyncio.sleep(0)
        seen = Observations({"front": np.zeros((1, 2, 2, 3), np.uint8)}, np.full((1, 1), number), ["go"])
        return (await batcher.act(version, ActRequest(observations=pack(seen)))).decisions[0].action

    async def twice():
        return [await asyncio.gather(*map(ask, range(16))) for _ in range(2)]

    assert asyncio.run(twice()) == [[[number] for number in range(16)]] * 2
    assert version.policy.passes == [(16, False), (16, light)]
