from types import SimpleNamespace

import pytest
import redis

from grape_store.jobs import Queue
from grape_store.store import Store
from grape_trainer.broker import Broker


@pytest.mark.parametrize(("busy", "waiting"), [(True, "cpu"), (False, "gpu"), (False, "cpu")])
def test_a_worker_gives_up_only_if_it_idles_beside_its_own_messages(home, monkeypatch, busy, waiting):
    runner = SimpleNamespace(store=Store(home), is_busy=busy)
    monkeypatch.setattr(redis.Redis, "llen", lambda _, queue: int(queue == waiting))
    broker = Broker(runner, [Queue.CPU], "redis://127.0.0.1:1")
    for _ in range(60):
        broker.sweep()
    try:
        broker.sweep()
        gave_up = False
    except RuntimeError:
        gave_up = True
    assert gave_up == (not busy and waiting == "cpu")
