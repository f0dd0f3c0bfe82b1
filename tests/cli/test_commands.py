import math

import pytest
from made_up import align_rover

METRICS = {"success_rate", "collision_rate", "clean_success_rate", "mean_steps", "mean_success_steps"}


def test_align_then_eval_score_runs_and_policies_keep_the_contract(grape, tmp_path):
    config = tmp_path / "small.yaml"
    config.write_text("iterations: 9\ngroup_size: 3\ngate: {starts: 2}\ntraining: {max_batches: 4}\n")
    options = (
        "--objective",
        "safety",
        "--task",
        "pick-place",
        "--iterations",
        1,
        "--groups",
        2,
        "--episodes",
        2,
    )
    report = grape("align", *options, "--config", config, "--json")
    assert set(report["before"]) == set(report["after"]) >= {"episodes", *METRICS}
    assert [set(entry) >= {"first_loss", "kl", "pairs", "promoted"} for entry in report["iterations"]] == [
        True
    ]
    assert grape("align", "--resume", report["run"], "--json") == report == grape("runs", "--json")[0]
    assert "Collisions" in grape("runs", report["run"])
    assert "succeeded" in grape("runs")

    listing = grape("score", report["run"], "--objective", "efficiency", "--tracks", "--json")
    assert len(listing) == 6
    for entry in listing:
        assert set(entry) >= {"id", "task", "start", "success", "collided", "r_self", "reward"}
        assert entry["r_ext"] == pytest.approx(math.exp(-sum(stage["cost"] for stage in entry["stages"])))
        assert (entry["stages"][0]["start"], entry["stages"][-1]["end"], entry["dt"]) == (
            0,
            entry["steps"],
            0.05,
        )
        assert set(entry["keypoints"]) == {"gripper", "object", "goal", "obstacle"}
        assert len(entry["keypoints"]["gripper"]) == entry["steps"] + 1
    assert len(grape("score", report["run"]).splitlines()) == 2 + 6

    candidate = report["iterations"][0]["candidate"]
    assert {each["id"]: each["parent"] for each in grape("policies", "--json")}[candidate] == report["base"]
    grape("policies", "download", candidate, tmp_path / "out")
    assert "already exists" in grape("policies", "download", "base", tmp_path / "out", fails=True)
    result = grape("eval", "--policy", tmp_path / "out", "--against", candidate, "--episodes", 5, "--json")
    assert result["episodes"] == result["against"]["episodes"] == 5
    assert set(result["difference"]) == METRICS
    assert result["difference"]["mean_steps"] == {"value": 0, "low": 0, "high": 0}


def test_sft_trains_from_nothing_and_keeps_its_best_checkpoint(grape):
    small = "--frames", 200, "--vision-steps", 50, "--demonstrations", 1, "--steps", 40, "--episodes", 4
    result = grape("sft", *small, "--json")
    losses = [point["loss"] for point in result["checkpoints"]]
    assert losses[-1] < losses[0]
    assert result["metrics"]["success_rate"] == max(
        p["metrics"]["success_rate"] for p in result["checkpoints"]
    )
    assert result["policy"] in grape(
        "eval", "--policy", result["policy"], "--episodes", 4, "--split", "subject"
    )


def test_a_shown_objective_can_be_saved_as_your_own(grape, home):
    (home / "objectives").mkdir(parents=True)
    text = grape("objectives", "show", "safety").replace("prompt: ", "prompt: Mine [/red] :smile:. ")
    (home / "objectives" / "mine.yaml").write_text(text)
    (home / "objectives" / "broken.yaml").write_text("prompt: [")
    mine, safety = (grape("objectives", "show", name, "--json") for name in ("mine", "safety"))
    assert mine["plans"] == safety["plans"]
    assert grape("objectives", "check", "mine", "--json")["valid"]
    listing = grape("objectives", "list")
    assert "Mine [/red] :smile:." in listing
    assert "not valid YAML" in listing


def test_a_cost_is_checked_against_the_tasks_keypoints(grape):
    check = "objectives", "check", "--cost", "min(distance(gripper, obstacle))", "--task"
    assert grape(*check, "pick-place") == "Valid for pick-place.\n"
    assert "^^^^^^^^" in grape(*check, "place-red", fails=True)


def test_a_users_suite_is_named_by_its_import_path(grape):
    policy = align_rover()["policy"]
    result = grape("eval", "--suite", "own_environment:SUITE", "--policy", policy, "--episodes", 3, "--json")
    assert result["tasks"]["dock"]["episodes"] == 3


def test_doctor_passes_here_and_fails_on_a_store_that_cannot_be_made(grape, home, monkeypatch):
    assert [check["ok"] for check in grape("doctor", "--json")] == [True] * 4
    monkeypatch.setenv("GRAPE_HOME", str(home / "grape.db"))
    grape("doctor", fails=True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("align --objective safty", "Did you mean 'safety'"),
        ("align --objective missing.yaml", "Can't read missing.yaml"),
        ("align --task Pick-Place", "Did you mean 'pick-place'"),
        ("align --policy nobody", "Unknown policy 'nobody'"),
        ("align --suite kitchen", "Unknown suite 'kitchen'"),
        ("align --suite nowhere:SUITE", "Can't import"),
        ("align --group-size 1", "group_size"),
        ("align --iterations 0", "iterations"),
        ("align --method ppo", "method"),
        ("align --resume run-0", "Unknown run"),
        ("align --resume run-0 --groups 3", "keeps its settings"),
        ("eval --split novel", "Unknown split"),
        ("eval --episodes 0", "episodes, not 0"),
        ("eval --episodes 1000000000", "100,000 episodes"),
        ("score run-0", "Unknown run"),
        ("objectives check", "either"),
        ("sft --demonstrations 0", "demonstrations"),
    ],
)
def test_a_mistake_exits_with_its_cause_and_leaves_no_run(grape, command, cause):
    assert cause in grape(*command.split(), fails=True)
    assert grape("runs", "--json") == []
