import asyncio
import threading

import httpx2
import own_environment as rover
import pytest
from made_up import rover_policy

from grape_app.policies import add_policy
from grape_app.settings import read_settings
from grape_policy import app
from grape_store.store import Store

IMAGE = {"height": 32, "width": 32, "rgb": "/" * 4096}


@pytest.mark.parametrize("thread_safe", [False, True])
def test_only_a_policy_that_allows_it_is_called_by_two_threads_at_once(home, monkeypatch, thread_safe):
    policy_id = add_policy(Store(home), rover_policy(), "python").id
    both, met = threading.Barrier(2, timeout=60 if thread_safe else 0.5), []
    monkeypatch.setenv("GRAPE_TOKEN", "mine")
    monkeypatch.setattr(app, "default_count", lambda: 2)
    monkeypatch.setattr(rover.RoverPolicy, "thread_safe", thread_safe, raising=False)
    monkeypatch.setattr(rover.RoverPolicy, "act", lambda *_: met.append(both.wait()))
    seen = {"images": {"top": IMAGE}, "proprio": [0, 0], "instruction": "drive"}
    body = {"policy": policy_id, "observations": [seen], "alone": True}

    async def ask_twice():
        async with httpx2.AsyncClient(
            transport=httpx2.ASGITransport(app.make_app(read_settings())),
            base_url="http://localhost",
            headers={"Authorization": "Bearer mine"},
        ) as client:
            await asyncio.gather(*(client.post("/v1/actions", json=body) for _ in range(2)))

    asyncio.run(ask_twice())
    assert (len(met), both.broken) == ((2, False) if thread_safe else (0, True))
