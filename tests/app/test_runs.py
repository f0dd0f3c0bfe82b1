from dataclasses import replace

import numpy as np
import own_environment as rover
import pytest
import torch
from made_up import align_rover, rover_policy, weights

import grape_app as grape
from grape_app import reports, steps, updates
from grape_app.workers import Workers
from grape_store.store import Store
from grape_store.tables import Use
from grape_vla.config import Config
from grape_vla.loop import Kind


def test_the_example_learns_to_avoid_the_puddle(capsys, home):
    rover.main()
    store = Store(home)
    report = reports.report(store, store.runs()[0])
    assert report["after"]["collision_rate"] < report["before"]["collision_rate"] / 2
    assert report["after"]["success_rate"] > 0.95
    assert report["policy"] in capsys.readouterr().out


def test_a_harmful_update_is_not_promoted(monkeypatch):
    def train_then_reverse(policy, *arguments):
        update = sound(policy, *arguments)
        policy.correction[-1].bias.data[0] -= 1
        return update

    sound = updates.train
    monkeypatch.setattr(updates, "train", train_then_reverse)
    report = align_rover(iterations=1)
    (entry,) = report["iterations"]
    assert (entry["promoted"], entry["verdict"]) == (False, "worse")
    assert report["policy"] == report["base"] != entry["candidate"]
    assert report["before"] == report["after"]


def test_an_iteration_with_no_pairs_changes_nothing():
    class Stuck(rover.RoverEnv):
        def step(self, action):
            return super().step(0 * action)

    report = align_rover(rover_with(Stuck))
    assert [(entry["pairs"], entry["promoted"]) for entry in report["iterations"]] == [(0, False)] * 2
    assert report["policy"] == report["base"]


REPEATED = [kind for kind in Kind if kind is not Kind.PREFLIGHT]


@pytest.mark.parametrize("kind", REPEATED)
def test_a_run_interrupted_in_any_step_resumes_to_the_same_weights(kind, home, monkeypatch):
    unbroken, store = align_rover(), Store(home)

    def interrupted(context, step):
        done = real(context, step)
        if step.iteration == 2:
            raise KeyboardInterrupt
        return done

    real = steps.STEPS[kind]
    with monkeypatch.context() as patch:
        patch.setitem(steps.STEPS, kind, interrupted)
        with pytest.raises(KeyboardInterrupt):
            align_rover()
    run = store.runs()[-1]
    assert run.status == "cancelled"
    kept = [(step.kind, step.seconds) for step in store.steps(run.id)]
    assert len(kept) == 4 + REPEATED.index(kind)

    with pytest.raises(grape.GrapeError, match="uses the suite rover"):
        grape.resume(run.id)
    resumed = grape.resume(run.id, rover.SUITE)
    assert set(kept) < {(step.kind, step.seconds) for step in store.steps(run.id)}
    assert resumed["policy"] != resumed["base"]
    assert weights(store, resumed["policy"]) == weights(store, unbroken["policy"])
    assert len(store.trajectories(run.id, Use.TRAINING)) == 2 * 8 * run.config["group_size"]


def test_an_environment_that_ignores_its_seed_fails_the_run_with_the_cause(home):
    class Unseeded(rover.RoverEnv):
        def reset(self, *, seed=None, options=None):
            return super().reset()

    policy = grape.evaluate(rover_policy(), suite=rover.SUITE, episodes=1)["policy"]
    with pytest.raises(grape.GrapeError, match="two scenes for one seed"):
        grape.evaluate(policy, suite=rover_with(Unseeded), episodes=2)
    with pytest.raises(grape.GrapeError, match="two scenes for one seed"):
        align_rover(rover_with(Unseeded), policy)
    (run,) = Store(home).runs()
    assert run.status == "failed"
    assert "two scenes" in run.error


def test_a_keypoint_that_the_environment_lacks_is_named():
    task = replace(rover.DOCK, keypoints=(*rover.DOCK.keypoints, "flag"))
    with pytest.raises(grape.GrapeError, match="gave no 'flag'"):
        align_rover(replace(rover.SUITE, tasks=(task,)))


def rover_with(env, **options):
    return replace(rover.SUITE, tasks=(replace(rover.DOCK, make_env=lambda split: env()),), **options)


@pytest.mark.parametrize(
    ("observation", "info", "cause"),
    [
        ({}, {"contacts": [("rover", "puddle")]}, "'puddle'.* isn't one"),
        ({}, {"contacts": ["rover", "obstacle"]}, "'rover' isn't one"),
        ({"images": {"top": np.ones((32, 32, 3))}}, {}, "gave float64"),
        ({"images": np.ones((32, 32, 3), np.uint8)}, {}, "need `images`"),
    ],
)
def test_a_slip_in_what_an_environment_reports_is_refused(observation, info, cause):
    class Slipping(rover.RoverEnv):
        def _observe(self):
            seen, told = super()._observe()
            return seen | observation, told | info

    with pytest.raises(grape.GrapeError, match=cause):
        grape.evaluate(rover_policy(), suite=rover_with(Slipping), episodes=2)


def test_one_shared_environment_is_refused_unless_episodes_take_turns():
    shared = rover.RoverEnv()
    with pytest.raises(grape.GrapeError, match="instances=1"):
        grape.evaluate(rover_policy(), suite=rover_with(lambda: shared), episodes=4)
    in_turn = grape.evaluate(rover_policy(), suite=rover_with(lambda: shared, instances=1), episodes=4)
    assert in_turn == grape.evaluate(rover_policy(), suite=rover.SUITE, episodes=4)


def test_a_policy_that_saving_would_change_is_refused():
    class Slower(rover.RoverPolicy):
        def _centre(self, encoded):
            return super()._centre(encoded) / 2

    with pytest.raises(grape.GrapeError, match="gives other actions"):
        grape.evaluate(Slower(), suite=rover.SUITE)


def test_a_stage_that_no_success_finishes_stops_the_run(tmp_path):
    path = tmp_path / "flying.yaml"
    path.write_text("prompt: fly\nstages: [{name: rise, until: height(rover) > 1}, {name: land}]")
    with pytest.raises(grape.GrapeError, match="'rise' ended in none of"):
        grape.align(path, rover_policy(), rover.SUITE, groups=4)


def test_a_policy_with_other_actions_is_refused_before_a_run_is_made(home):
    with pytest.raises(grape.GrapeError, match=r"policy: .* 5 a second.*\n.*needed: .* 20 a second"):
        grape.align(policy=rover_policy())
    assert Store(home).runs() == []


def test_the_callers_policy_is_left_as_it_was():
    policy = rover_policy()
    aligned = grape.load(align_rover(policy=policy)["run"])
    assert not policy.correction(torch.ones(4)).any()
    assert aligned.correction(torch.ones(4)).any()


def test_many_tasks_take_more_and_smaller_iterations_unless_the_user_said():
    def sizes(tasks, limits=False, **settings):
        config = Config.model_validate(settings).for_tasks(tasks, limits)
        return config.iterations, config.groups, config.gate.starts, config.training.max_batches

    assert [sizes("ab"), sizes("abc", gate={"margin": 0.1})] == [(10, 24, 24, 96), (12, 10, 16, 48)]
    assert sizes("abc", limits=True) == (20, 10, 16, 48)
    given = {"iterations": 10, "groups": 24, "gate": {"starts": 24}, "training": {"max_batches": 96}}
    assert sizes("abc", **given) == (10, 24, 24, 96)


def test_the_older_policies_start_on_the_gate_before_training_and_nothing_is_played_twice(monkeypatch):
    events, start, update = [], Workers.start, updates.update
    monkeypatch.setattr(Workers, "start", lambda *given: events.append(given[2][1]) or start(*given))
    monkeypatch.setattr(updates, "update", lambda *given: events.append("train") or update(*given))
    report = align_rover(iterations=1)
    trials = [each for each in events[: events.index("train")] if each.attempts[0].sampling_seed is None]
    assert {each.policy_id for each in trials} == {report["base"]}
    assert len(set(events)) == len(events)
