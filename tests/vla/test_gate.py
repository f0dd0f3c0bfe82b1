import numpy as np

from grape_vla.evaluation import Outcome
from grape_vla.gate import decide
from grape_vla.trajectory import Start


def side(**solved):
    """40 starts a task, of which the first `solved` succeed."""
    return [Outcome(Start(task, n), n < count, None, 10) for task, count in solved.items() for n in range(40)]


def by_success(candidate, parent, base):
    preferences = [ours.success - theirs.success for ours, theirs in zip(candidate, parent, strict=True)]
    decision = decide(preferences, candidate, parent, base, margin=0.05)
    return decision.promoted, decision.verdict, decision.reason


def test_a_clear_gain_is_promoted_and_a_clear_loss_is_not():
    assert by_success(side(a=32), side(a=20), side(a=20))[:2] == (True, "better")
    assert by_success(side(a=8), side(a=20), side(a=20))[:2] == (False, "worse")


def test_a_small_difference_is_inconclusive_and_a_loss_counts_beyond_one_standard_error():
    assert by_success(side(a=21), side(a=20), side(a=20))[:2] == (True, "inconclusive")
    assert by_success(side(a=19), side(a=20), side(a=20))[:2] == (True, "inconclusive")
    assert by_success(side(a=18), side(a=20), side(a=20))[:2] == (False, "inconclusive")


def test_a_gain_on_one_task_does_not_excuse_a_loss_on_another():
    parent = side(a=10, b=30)
    assert by_success(side(a=40, b=20), parent, parent) == (
        False,
        "worse",
        "success on b is 25 points below its parent's",
    )


def test_small_losses_cannot_add_up_against_the_base():
    promoted, _, reason = by_success(side(a=40, b=22), side(a=30, b=24), side(a=10, b=30))
    assert not promoted
    assert "below its base's" in reason


def test_noise_alone_does_not_stall_a_run():
    rng = np.random.default_rng(0)

    def noisy(rate):
        return [Outcome(each.start, bool(rng.random() < rate), None, 10) for each in side(a=0, b=0, c=0, d=0)]

    assert np.mean([by_success(noisy(0.8), noisy(0.7), noisy(0.5))[0] for _ in range(200)]) > 0.8
