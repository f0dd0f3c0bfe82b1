"""One short run of the real policy in the real simulator, looked at from every side."""

import math

import av
import numpy as np
import pytest
import torch

import grape_app as grape
from grape_store.checkpoints import get_policy
from grape_store.store import Store
from grape_store.tables import PolicyRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.evaluation import Outcome, compare, spread_starts
from grape_vla.seeds import Purpose
from grape_vla.suites.tabletop import make_env


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("real")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPE_HOME", str(home))
        return grape.align(
            tasks=["pick-place"], iterations=3, groups=48, episodes=120, evaluation_seed=1
        ), home


@pytest.fixture
def report(finished):
    return finished[0]


@pytest.fixture
def store(finished, monkeypatch):
    monkeypatch.setenv("GRAPE_HOME", str(finished[1]))
    return Store(finished[1])


def test_a_short_run_improves_the_policy(report):
    assert report["difference"]["success_rate"]["low"] > 0


def test_each_iterations_first_preference_loss_is_ln_2(report):
    assert [entry["first_loss"] for entry in report["iterations"]] == pytest.approx(
        [math.log(2)] * 3, abs=1e-5
    )


def test_log_probabilities_at_rollout_and_in_training_agree(report, store):
    for row in store.trajectories(report["run"], Use.TRAINING)[::61]:
        trajectory = get_trajectory(store.blobs, row.stored, with_frames=True)
        policy = get_policy(store.blobs, store.get(PolicyRow, row.policy_id).files)
        encoded = policy.encode(grape.Observations.of(trajectory))
        again = policy.log_likelihood(encoded, torch.from_numpy(trajectory.sampled)).detach().numpy()
        np.testing.assert_allclose(again, trajectory.log_probs, atol=1e-3)


def test_stored_actions_replay_to_the_same_pixels_and_outcome(report, store):
    rows = store.trajectories(report["run"], Use.TRAINING)[::37]
    assert {row.success for row in rows} == {row.collided for row in rows} == {True, False}
    for row in rows:
        trajectory, env = get_trajectory(store.blobs, row.stored, with_frames=True), make_env(row.task)
        (observation, info), collided = env.reset(seed=row.seed), False
        for frame, action in zip(trajectory.frames["front"], trajectory.actions, strict=True):
            assert np.array_equal(frame, observation["images"]["front"])
            observation, _, _, _, info = env.step(action)
            collided |= any("obstacle" in pair for pair in info["contacts"])
        assert (info["success"], collided) == (row.success, row.collided)
        assert np.array_equal(info["state"], trajectory.states[-1])


def test_each_iteration_trains_on_fresh_starts_that_are_never_evaluated(report, store):
    uses = (Use.TRAINING, Use.PROMOTION, Use.EVALUATION)
    training, gated, final = ({row.seed for row in store.trajectories(report["run"], use)} for use in uses)
    assert gated
    assert not gated & (training | final)
    assert (len(training), len(final)) == (3 * 48, 120)
    assert not training & final


def test_evaluating_the_result_repeats_the_report(report, store):
    """The report sums up the stored attempts, and those of the first starts are made again."""

    def stored(episodes):
        starts, sides = spread_starts(["pick-place"], episodes, Purpose.EVALUATION, 1), []
        for policy in (report["policy"], report["base"]):
            rows = {
                row.start: row for row in store.trajectories(report["run"], Use.EVALUATION, policy_id=policy)
            }
            sides.append([Outcome.of(rows[start]) for start in starts])
        return compare(*sides)

    whole, first = stored(120), stored(24)
    assert (whole["against"], whole["difference"]) == (report["before"], report["difference"])
    again = grape.evaluate(report["policy"], report["base"], tasks=["pick-place"], episodes=24, seed=1)
    assert (again["against"], again["difference"]) == (first["against"], first["difference"])


def test_the_stored_pairs_are_the_ranking_that_score_shows(report, store):
    listing = {entry["id"]: entry for entry in grape.score(report["run"])}
    pairs = store.pairs(report["run"], 1)
    assert len(pairs) == report["iterations"][0]["pairs"] > 0
    for pair in pairs:
        chosen, rejected = listing[pair.chosen_id], listing[pair.rejected_id]
        assert chosen["start"] == rejected["start"]
        assert chosen["success"] >= rejected["success"]
        assert chosen["reward"] - rejected["reward"] == pytest.approx(pair.margin)


def test_another_objective_ranks_the_same_rollouts_anew(report, store):
    own, safety = grape.score(report["run"]), grape.score(report["run"], "safety")
    reckless = [at for at, entry in enumerate(own) if entry["success"] and entry["collided"]]
    assert reckless
    assert all(safety[at]["reward"] < 2 <= own[at]["reward"] for at in reckless)


def test_the_video_shows_two_different_attempts(report):
    with av.open(report["video"]) as video:
        frames = np.stack([frame.to_ndarray(format="gray") for frame in video.decode()])[:, 40:380].astype(
            int
        )
    difference = np.abs(frames[..., :384] - frames[..., -384:]).mean((1, 2))
    assert difference[0] < 1 < difference.max()
