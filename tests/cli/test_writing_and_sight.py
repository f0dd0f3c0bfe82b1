import numpy as np
import own_environment as rover
import pytest
from fake_models import serve_models
from made_up import rover_policy
from PIL import Image

import grape_app
from grape_vla.video import write_mp4


@pytest.fixture
def models(monkeypatch):
    with serve_models() as served:
        for variable in served.variables.items():
            monkeypatch.setenv(*variable)
        yield served


def test_a_typed_objective_is_saved_explained_and_trained_on(grape, models):
    made = grape_app.new_objective("dry", "Stay clear of the puddle", rover_policy(), rover.SUITE)
    suite = ["--suite", "own_environment:SUITE"]
    assert made == grape("objectives", "show", "dry", *suite, "--json")
    assert "the centres of the rover and the puddle is at least" in grape(
        "objectives", "explain", "dry", *suite
    )
    asked = len(models.requests)
    assert grape_app.new_objective("dry", "Stay clear of the puddle", rover_policy(), rover.SUITE) == made
    assert len(models.requests) == asked
    report = grape_app.align("dry", rover_policy(), rover.SUITE, iterations=3, episodes=40)
    assert report["after"]["collision_rate"] < report["before"]["collision_rate"] / 2


def test_a_refusal_or_a_failing_model_saves_nothing(grape, models, monkeypatch):
    new = ["objectives", "new", "mine", "--prompt"]
    assert "'be polite' is about that, which can't be measured" in grape(*new, "be polite", fails=True)
    assert "built in" in grape("objectives", "new", "safety", "--prompt", "go slowly", fails=True)
    assert "Name the policy" in grape(*new, "go slowly", "--suite", "own_environment:SUITE", fails=True)
    models.replies.append((404, {"error": {"message": "no such model"}}))
    assert "no such model" in grape(*new, "go slowly", fails=True)
    with monkeypatch.context() as patched:
        for url in ("http://", "http://127.0.0.1:abc", "localhost:8000"):
            patched.setenv("GRAPE_MODELS_URL", url)
            assert "GRAPE_MODELS_URL is not valid" in grape(*new, "go slowly", fails=True)
    monkeypatch.delenv("GRAPE_LLM")
    assert "GRAPE_LLM must name a model" in grape(*new, "go slowly", fails=True)
    assert "mine" not in grape("objectives", "list")


def test_an_objective_for_one_task_runs_on_that_task_and_ranks_by_pixels(grape, tmp_path):
    (objective := tmp_path / "red.yaml").write_text(
        "prompt: Get there\nstages:\n"
        "- {name: reach, until: 'distance(gripper, object) < 0.04', tasks: [place-red]}\n"
        "- {name: rest, tasks: [place-red]}\n"
    )
    (config := tmp_path / "small.yaml").write_text(
        "{iterations: 1, groups: 1, group_size: 2, episodes: 1, gate: {starts: 1}}"
    )
    run = grape("align", "--objective", objective, "--config", config, "--json")
    assert run["config"]["tasks"] == ["place-red"]
    true = grape("score", run["run"], "--tracks", "--json")
    first = true[0]["keypoints"]
    numbers = [f"--name=k{n}={n}" for n in range(1, 6)]
    places = [each[0] for each in grape("keypoints", true[0]["id"], *numbers, "--json")["keypoints"].values()]
    names = [
        f"--name={n}={np.linalg.norm(np.subtract(places, first[n][0]), axis=1).argmin() + 1}" for n in first
    ]
    at = "--at=gripper=" + ",".join(map(str, first["gripper"][0]))
    grape(
        "keypoints",
        true[0]["id"],
        *names,
        at,
        "--save",
        tmp_path / "marks.json",
        "--picture",
        tmp_path / "a.png",
    )
    assert Image.open(tmp_path / "a.png").size == (672, 672)
    seen = grape("score", run["run"], "--keypoints", tmp_path / "marks.json", "--tracks", "--json")
    for ours, theirs in zip(seen, true, strict=True):
        assert abs(ours["stages"][0]["end"] - theirs["stages"][0]["end"]) <= 1
        assert 0 < np.median(np.abs(np.subtract(*(e["keypoints"]["object"] for e in (ours, theirs))))) < 0.01


def test_a_video_file(grape, models, tmp_path):
    frames = [Image.new("RGB", (320, 240), "tan") for _ in range(12)]
    for index, frame in enumerate(frames):
        frame.paste("red", (40 + 10 * index, 100, 70 + 10 * index, 130))
    write_mp4(video := tmp_path / "a.mp4", frames, 10)
    seen = grape("keypoints", video, "--ask", "box", "--cost", "max(image_speed(box))", "--json")
    assert seen["costs"]["max(image_speed(box))"] == pytest.approx(100 / 320, rel=0.3)
    assert seen["exchanges"][0]["model"].startswith("fake-vlm")
    assert "without depth" in grape(
        "keypoints", video, "--name", "box=1", "--cost", "max(speed(box))", fails=True
    )
    assert "no keypoint 9" in grape("keypoints", video, "--name", "box=9", fails=True)
    assert "--name object=3" in grape("keypoints", video, "--name", "box", fails=True)
    assert grape("stages", video, "--stage", "push", "--json")["by"] == "vlm"
