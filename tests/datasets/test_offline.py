import json
import math
from dataclasses import asdict, replace

import numpy as np
import own_environment as rover
import pyarrow.parquet as pq
import pytest
import torch
from made_up import align_rover, pick_place, plan_of, rover_policy
from PIL import Image, ImageDraw
from recordings import episode, write

import grape_app
from grape_app.settings import open_store
from grape_store.tables import Use
from grape_store.trajectories import get_trajectory
from grape_vla.objectives import Weights
from grape_vla.pairs import pairs
from grape_vla.policies.policy import Observations
from grape_vla.reward import rewards
from grape_vla.scoring import score
from grape_vla.suites.tabletop.spec import ACTION_SPEC
from grape_vla.video import write_mp4

QUICK = {"training": {"max_batches": 8}}


def tabletop_like(folder, outcomes, spec=ACTION_SPEC, side=96, **written):
    """Two episodes a scene."""
    episodes = [episode(n, n // 2, side=side, width=4, success=each) for n, each in enumerate(outcomes)]
    episodes[0].columns["action"][0, 3] = 1.5
    return write(folder, episodes, spec, **{"fps": 20} | written)


def test_an_unknown_outcome_is_neither_a_failure_nor_paired_with_a_known_one():
    ends = [(1, True), (1, False), (1, None), (0.5, None), (0.5, False)]
    group = [score(replace(pick_place(stop), success=said), plan_of("completion")) for stop, said in ends]
    assert [each.stages[-1].finished for each in group] == [True, False, True, False, False]
    rewarded = rewards(group, Weights())
    assert rewarded[0] > rewarded[2] > rewarded[1]
    assert pairs(rewarded, [said for _, said in ends]) == [(0, 1), (0, 4), (1, 4), (2, 3)]


def test_rollouts_come_back_whole_through_an_export_and_teach_the_policy(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPE_WORKERS", "1")
    run = align_rover(iterations=1, groups=15, group_size=4)["run"]
    scored, store = grape_app.score(run), open_store()
    first = get_trajectory(store.blobs, store.trajectories(run, Use.TRAINING)[0].stored, with_frames=True)
    grape_app.export_data(run, tmp_path / "rover")
    grape_app.export_data(run, tmp_path / "scores.parquet", "parquet")
    assert pq.read_table(tmp_path / "scores.parquet")["reward"].to_pylist() == [e["reward"] for e in scored]
    tables = [pq.read_table(path) for path in (tmp_path / "rover").rglob("*.parquet")]
    assert str(scored[0]["start"]) not in str([table.to_pydict() for table in tables])

    monkeypatch.setenv("GRAPE_HOME", str(tmp_path / "empty"))
    imported = grape_app.import_dataset(tmp_path / "rover")
    assert imported["warnings"] == []
    again = sorted(grape_app.score("rover", rover.OBJECTIVE), key=lambda each: each["id"])
    for name in ("success", "collided", "steps", "r_ext"):
        assert [each[name] for each in again] == pytest.approx([each[name] for each in scored], rel=1e-4)
    assert len({(old["start"], new["group"]) for old, new in zip(scored, again, strict=True)}) == 15

    report = grape_app.align(rover.OBJECTIVE, rover_policy(), dataset="rover", iterations=2)
    rows = (store := open_store()).trajectories(report["run"], Use.TRAINING, iteration=1, episode=0)
    back = get_trajectory(store.blobs, rows[0].stored, with_frames=True)
    assert np.array_equal(back.frames["top"], first.frames["top"])
    assert back.log_probs == pytest.approx(first.log_probs, abs=1e-4)
    assert [each["first_loss"] for each in report["iterations"]] == pytest.approx([math.log(2)] * 2)
    assert (report["evaluated_on_robot"], report["before"], report["after"]) == (False, None, None)
    assert report["held_out"]["accuracy"] > 0.5 and report["held_out"]["kl"] > 0
    tested = grape_app.evaluate(report["policy"], report["base"], rover.SUITE, episodes=40)
    assert tested["difference"]["collision_rate"]["high"] < 0


def test_held_out_groups_are_never_trained_on_and_r_self_is_the_policys(grape, tmp_path, base, monkeypatch):
    from grape_app import updates

    jobs, update = [], updates.update
    monkeypatch.setattr(updates, "update", lambda job, *rest: jobs.append(job) or update(job, *rest))
    grape("import", tabletop_like(tmp_path / "arm", [True, False] * 5 + [True, None, True]))
    report = grape_app.align(dataset="arm", iterations=2, **QUICK)
    assert (report["objective"], report["left_out"]) == (
        "completion-by-outcome",
        {"no other in their group": 1},
    )
    assert report["clipped"] == pytest.approx(1 / 48)
    rows = (store := open_store()).trajectories(report["run"], Use.TRAINING)
    apart = {row.seed for row in rows if row.split == "held-out"}
    trained = {each.start.seed for job in jobs for group in job.groups for each in group.members}
    assert len(apart) == 1 and trained == {0, 2, 4, 6, 8} - apart
    read = get_trajectory(store.blobs, rows[1].stored, with_frames=True)
    tokens = torch.tensor([[10, 10, 10, 10]] * 4)  # Every number is under half a bin from zero.
    with torch.no_grad():
        expected = float(base.log_likelihood(base.encode(Observations.of(read)), tokens).sum())
    assert grape("score", report["run"], "--json")[1]["r_self"] == pytest.approx(expected, rel=1e-5)
    assert grape("score", "arm", "--policy", "base", "--json")[1]["r_self"] == pytest.approx(
        expected, rel=1e-5
    )
    assert "not evaluated on a robot" in grape("policies")
    grape("datasets", "delete", "arm")
    assert "Not evaluated on a robot" in grape("runs", report["run"])
    assert grape("export", report["run"], tmp_path / "out", "--format", "lerobot", "--json")["episodes"] == 12


@pytest.mark.parametrize(
    ("written", "sides"),
    [
        ({"spec": replace(ACTION_SPEC, delta=False)}, ["; absolute;", "; deltas;"]),
        ({"names": ("j1", "j2", "j3", "j4")}, ["j1 (0.04 m)", "x (0.04 m)"]),
        ({"fps": 30}, ["30 a second", "20 a second"]),
        ({"spec": None}, ["units not stated", "grip (effort)"]),
        ({"side": 64}, ["front (64×64)", "front (96×96)"]),
    ],
)
def test_a_mismatch_is_refused_with_both_sides_named(grape, tmp_path, written, sides):
    grape("import", tabletop_like(tmp_path / "arm", [True, False], **written))
    lines = grape("align", "--dataset", "arm", fails=True).splitlines()
    theirs, ours = (
        next(line for line in lines if line.strip().startswith(s)) for s in ("dataset:", "policy:")
    )
    assert sides[0] in theirs and sides[1] in ours
    assert grape("runs", "--json") == []


def test_a_user_may_say_what_actions_are_but_not_against_the_files(grape, tmp_path):
    joints = tuple(f"joint_{n}" for n in range(4))
    grape("import", tabletop_like(tmp_path / "arm", [True, False], None, names=joints))
    assert "name joints" in grape("datasets", "set", "arm", "--action-spec", "base", fails=True)
    (spec := tmp_path / "spec.yaml").write_text(
        json.dumps(asdict(replace(ACTION_SPEC, names=joints, rate=5)))
    )
    assert "recorded at 20" in grape("datasets", "set", "arm", "--action-spec", spec, fails=True)
    grape("import", tabletop_like(tmp_path / "hand", [None, None, False], None), "--action-spec", "base")
    assert "no episode was preferred" in grape_app.align(dataset="hand")["iterations"][0]["reason"]
    taught = grape("sft", "--dataset", "hand", "--steps", 40, "--json")
    assert (taught["episodes"], taught["unknown_outcomes"], taught["evaluated_on_robot"]) == (2, 2, False)
    assert taught["losses"][-1]["loss"] < taught["losses"][0]["loss"]


def test_pairs_go_out_and_come_in_as_pairs_whatever_the_objective_says(grape, tmp_path):
    grape("import", tabletop_like(tmp_path / "arm", [True, False, False, True]))
    assert grape("export", "arm", tmp_path / "pairs", "--format", "rlds", "--json")["pairs"] == 2
    both = grape("import", tmp_path / "pairs", "--json")["episodes"]
    assert [(round(100 * e["first_action"][0]), e["chosen"]) for e in both] == [
        (0, True),
        (1, False),
        (3, True),
        (2, False),
    ]
    swapped = grape("import", tmp_path / "pairs/rejected", "--rejected", tmp_path / "pairs/chosen", "--json")
    run, store = grape_app.align(dataset=swapped["dataset"], held_out=0, **QUICK)["run"], open_store()
    outcomes = {row.id: row.success for row in store.trajectories(run, Use.TRAINING)}
    assert [(outcomes[p.chosen_id], p.labelled) for p in store.pairs(run, 1)] == [(False, True)] * 2


def test_recorded_poses_are_keypoints_and_time_needs_a_rate(grape, tmp_path):
    grape("import", write(tmp_path / "arm", [episode(1), episode(50)]))
    (slow := tmp_path / "slow.yaml").write_text(
        "prompt: Go slowly.\nstages: [{name: all, costs: [{expression: max(speed(hand)), at_most: 0}]}]"
    )
    assert "--keypoint" in grape("score", "arm", "--objective", slow, fails=True)
    assert "has 4 numbers" in grape(
        "datasets", "set", "arm", "--keypoint", "hand=observation.state", fails=True
    )
    grape("datasets", "set", "arm", "--keypoint", "hand=observation.state[0:3]")
    gentle, fast = grape("score", "arm", "--objective", slow, "--json")
    assert fast["stages"][0]["values"]["max(speed(hand))"] == pytest.approx(math.hypot(5, 0.3, 5), rel=1e-4)
    assert gentle["reward"] > fast["reward"]
    grape_app.set_dataset("arm", fps=None)
    grape("export", "arm", tmp_path / "untimed", "--format", "rlds", "--objective", slow)
    grape("import", tmp_path / "untimed")
    grape("datasets", "set", "untimed", "--keypoint", "hand=steps/observation/state[0:3]")
    assert "--fps" in grape("score", "untimed", "--objective", slow, fails=True)


def test_videos_are_scored_by_the_stages_and_keypoints_seen_in_them(grape, tmp_path):
    def frames(pushed):
        for step in range(24):
            draw = ImageDraw.Draw(picture := Image.new("RGB", (224, 224), "#b8a888"))
            hand = 20 + 7 * min(step, 18)
            puck = max(110, hand + 36) if pushed else 110
            top = 90 if pushed else 90 - 7 * min(step, 10)
            draw.rectangle((hand, top, hand + 30, top + 30), "#2040c0")
            draw.ellipse((puck, 92, puck + 28, 120), "#d02020")
            yield picture

    (tmp_path / "clips").mkdir()
    write_mp4(tmp_path / "clips/missed.mp4", frames(False), 10)
    write_mp4(tmp_path / "clips/pushed.mp4", frames(True), 10)
    grape("import", tmp_path / "clips")
    number = max(grape("keypoints", "clips:0", "--json")["proposals"], key=lambda each: each["x"])["number"]
    grape("keypoints", "clips:0", "--name", f"puck={number}", "--save", marks := tmp_path / "marks.json")
    grape("datasets", "see", "clips", "--keypoints", marks)
    missed, pushed = grape("score", "clips", "--json")
    assert pushed["objective"] == "completion-by-video" and pushed["reward"] > missed["reward"]
    assert [each["finished"] for each in (*missed["stages"], *pushed["stages"])] == [False] * 3 + [True] * 3
    assert 8 <= pushed["stages"][0]["end"] <= 9
    (far := tmp_path / "far.yaml").write_text(
        "prompt: Push it far.\nstages: [{name: all, costs: [{expression: last(image_x(puck)), at_least: 1}]}]"
    )
    ends = [
        e["stages"][0]["values"]["last(image_x(puck))"]
        for e in grape("score", "clips", "--objective", far, "--json")
    ]
    assert ends == pytest.approx([124 / 224, 196 / 224], abs=0.02)


def test_an_episode_that_the_policy_cant_read_is_counted_and_the_rest_are_used(grape, tmp_path):
    episodes = [episode(n, side=96, width=4, success=n == 0) for n in range(4)]
    episodes[2].columns["observation.state"][1, 3] = np.nan
    episodes[3] = replace(episodes[3], instruction=None, task="push the block")
    grape("import", write(tmp_path / "arm", episodes, ACTION_SPEC, fps=20))
    taught = grape("sft", "--dataset", "arm", "--steps", 1, "--json")
    assert taught["left_out"] == {"NaN in the proprioception": 1, "no instruction": 1}


def test_by_outcomes_alone_every_success_is_imitated(grape, tmp_path):
    episodes = [episode(n, side=96, width=4, steps=4 + n, success=n > 0) for n in range(5)]
    grape("import", write(tmp_path / "arm", episodes, ACTION_SPEC, fps=20))
    report = grape_app.align(dataset="arm", **QUICK)
    assert (report["config"]["training"]["anchor"], report["config"]["training"]["max_batches"]) == (10, 8)
    (ranked,) = (step for step in open_store().steps(report["run"]) if step.kind == "rank")
    assert (ranked.result["pairs"], len(ranked.result["anchors"])) == (4, 4)
