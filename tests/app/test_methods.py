import math
from dataclasses import replace

import pytest
from made_up import align_rover, weights

from grape_app import updates
from grape_store.store import Store
from grape_vla import gate


def test_each_method_makes_its_own_update_through_the_one_loop(home):
    made = set()
    for method in ("tpo", "paper", "step-dpo", "bc", "rloo"):
        report = align_rover(method=method, iterations=1, groups=20, gate={"starts": 4})
        (entry,) = report["iterations"]
        assert report["config"]["method"] == method
        assert entry["first_loss"] == pytest.approx(math.log(2), abs=1e-4) and entry["kl"] > 0
        if method == "paper":
            assert (entry["rollouts"]["episodes"], entry["pairs"], entry["batches"]) == (100, 20, 2)
        made.add(weights(Store(home), entry["candidate"]))
    assert len(made) == 5


def test_attempts_are_trained_on_again_while_their_policy_is_the_head(monkeypatch):
    verdicts, read = iter([False, True, False, False, False, False]), []
    decide, update = gate.decide, updates.update
    monkeypatch.setattr(gate, "decide", lambda *given: replace(decide(*given), promoted=next(verdicts)))
    monkeypatch.setattr(updates, "update", lambda job, *rest: read.append(job.groups) or update(job, *rest))
    align_rover(iterations=6, groups=4, gate={"starts": 1}, training={"max_batches": 1})
    starts = [{group.members[0].start.seed for group in groups} for groups in read]
    ages = [{(seed - min(starts[0])) // 4 + 1 for seed in each} for each in starts]
    assert ages == [{1}, {1, 2}, {3}, {3, 4}, {3, 4, 5}, {4, 5, 6}]
