import math
from dataclasses import replace

import pytest
from made_up import align_rover, rover, weights

from grape_app import ranking, updates
from grape_app.runs import new_run
from grape_cli.views import trained_for
from grape_store.store import Store
from grape_store.tables import LabelRow, PolicyRow
from grape_vla import gate
from grape_vla.config import Config
from grape_vla.objectives import load_objective
from grape_vla.suites.tabletop import TABLETOP


def test_each_method_makes_its_own_update_through_the_one_loop(home):
    made = set()
    for method in ("tpo", "paper", "step-dpo", "bc", "rloo"):
        report = align_rover(method=method, iterations=1, groups=20, gate={"starts": 4})
        (entry,) = report["iterations"]
        assert report["config"]["method"] == method
        assert trained_for(report).endswith(f" by {method}") == (method != "tpo")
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


@pytest.mark.parametrize(
    ("settings", "after"),
    [
        ({}, 6),
        ({"objective": "safety"}, None),
        ({"objective": "efficiency"}, None),
        ({"method": "rloo"}, None),
        ({"ablation": "no-r-ext"}, None),
        ({"training": {"settle_after": None}}, None),
        ({"objective": "safety", "training": {"settle_after": 14}}, 14),
    ],
)
def test_by_default_only_tpo_under_completion_settles(settings, after):
    config = Config.model_validate(settings)
    run = new_run(config, load_objective(config.objective), TABLETOP, PolicyRow(id="any"))
    assert run.config["training"]["settle_after"] == after


def test_in_settling_steps_are_smaller_and_pairs_count_by_their_gap_unless_labelled(monkeypatch):
    read, update, choose = [], updates.update, ranking.choose

    def with_the_closest_pair_overruled(group, config, labels):
        made, _ = choose(group, config, labels)
        said = [
            {"chosen": each.rejected_id, "rejected": each.chosen_id}
            for each in sorted(made, key=lambda each: each.margin)[:1]
        ]
        return choose(
            group, config, [LabelRow(content=each | {"kind": "pair", "discard": False}) for each in said]
        )

    monkeypatch.setattr(ranking, "choose", with_the_closest_pair_overruled)
    monkeypatch.setattr(updates, "update", lambda job, *rest: read.append(job) or update(job, *rest))
    align_rover(iterations=2, groups=8, gate={"starts": 1}, training={"max_batches": 1, "settle_after": 1})
    first, later = read
    assert (first.method, later.method) == ("tpo", "settling")
    assert (3 * later.settings.learning_rate, later.settings.clip) == (first.settings.learning_rate, 0.7)
    gaps = [group.rewards[a] - group.rewards[b] for group in later.groups for a, b in group.pairs]
    assert min(gaps) < 0 and any(0 < gap < 1 for gap in gaps) and max(gaps) > 2
    found = [weight for group in later.groups for weight in group.weights]
    assert found == pytest.approx([1 if gap < 0 else min(gap / 2, 1) for gap in gaps])


def test_a_run_that_mostly_fails_does_not_settle(monkeypatch):
    methods, update = [], updates.update
    monkeypatch.setattr(
        updates, "update", lambda job, *rest: methods.append(job.method) or update(job, *rest)
    )
    hurried = replace(rover.SUITE, tasks=(replace(rover.DOCK, max_steps=3),))
    align_rover(hurried, iterations=1, gate={"starts": 1}, training={"max_batches": 1, "settle_after": 0})
    assert methods == ["tpo"]
