import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from grape_vla.evaluation import Outcome, compare, mean, metrics, rate, rate_difference, spread_starts
from grape_vla.seeds import MAX_STARTS, Purpose, scene_seeds
from grape_vla.trajectory import Start


def outcomes(*rows):
    return [Outcome(Start(task, seed), *rest) for seed, (task, *rest) in enumerate(rows)]


@given(st.integers(0, 50), st.integers(1, 50))
def test_a_rates_interval_is_wilsons(hits, misses):
    ours, theirs = (
        rate([1] * hits + [0] * misses),
        stats.binomtest(hits, hits + misses).proportion_ci(method="wilson"),
    )
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-6)


def test_a_means_interval_equals_one_worked_by_hand():
    assert list(vars(mean([1, 2, 3])).values()) == pytest.approx([2, 2 - 2.48414, 2 + 2.48414], abs=1e-4)


def test_the_paired_interval_covers_the_truth_95_times_in_100():
    draws = np.random.default_rng(0).choice([-1, 0, 1], (2000, 100), p=[0.05, 0.8, 0.15])
    estimates = [rate_difference(changes.tolist()) for changes in draws]
    assert 0.93 < np.mean([each.low <= 0.1 <= each.high for each in estimates]) < 0.97


def test_collisions_count_only_where_they_were_measured():
    result = metrics(outcomes(("a", True, True, 10), ("a", False, False, 60), ("b", True, None, 20)))
    assert result["collision_rate"] == 0.5
    assert result["tasks"]["b"]["collision_rate"] is None
    assert result["clean_success_rate"] == pytest.approx(1 / 3)
    assert (result["mean_steps"], result["mean_success_steps"]) == (30, 15)


def test_paired_steps_cover_only_the_starts_that_both_solve():
    new = outcomes(("a", True, None, 10), ("a", True, None, 50), ("a", False, None, 60), ("a", True, None, 9))
    old = outcomes(
        ("a", True, None, 30), ("a", False, None, 60), ("a", True, None, 5), ("a", False, None, 60)
    )
    result = compare(new, old)
    assert (result["mean_success_steps"], result["against"]["mean_success_steps"]) == (10, 30)
    assert result["difference"]["mean_success_steps"] == {"value": -20, "low": None, "high": None}
    assert result["difference"]["success_rate"]["value"] == 0.25
    with pytest.raises(ValueError, match="same starts"):
        compare(new, old[::-1])


def test_episodes_are_spread_evenly():
    assert [start.task for start in spread_starts("abc", 7, Purpose.EVALUATION, 0)] == list("aaabbcc")


@given(st.lists(st.integers(0, 2**63), min_size=len(Purpose), max_size=len(Purpose)))
def test_no_seed_serves_two_purposes(seeds):
    streams = [scene_seeds(purpose, seed, MAX_STARTS) for purpose, seed in zip(Purpose, seeds, strict=True)]
    edges = [edge for stream in streams for edge in (stream[0], stream[-1])]
    assert edges == sorted(set(edges))
    assert edges[-1] < 2**32
