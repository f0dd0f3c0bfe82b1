import json
import os
import re
import shutil
import subprocess
import sys
from itertools import combinations

import own_environment as rover
import pytest
import stack

from grape_app.credentials import Secret
from grape_cli.main import main


def test_the_walk_through_works_as_written(platform, tmp_path):
    if not shutil.which("jq", path=stack.search_path()):
        pytest.skip("the walk-through needs jq; `make servers` installs it")
    blocks = re.findall("```bash\n(.*?)```", (stack.ROOT / "docs/rest.md").read_text("utf-8"), re.DOTALL)
    variables = {"GRAPE_URL": platform.urls["api"], "POLICY_URL": platform.urls["policy"], "no_proxy": "*"}
    variables |= {"GRAPE_TOKEN": platform.token, "ROBOT_TOKEN": platform.settings.secret(Secret.ROBOT_TOKEN)}
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)],
        cwd=tmp_path,
        env=os.environ | variables | {"PATH": stack.search_path()},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert (tmp_path / "best.mp4").read_bytes()[4:8] == b"ftyp"
    assert '"status":"succeeded"' in result.stdout


@pytest.fixture
def grape(platform, monkeypatch, capsys):
    monkeypatch.setenv("GRAPE_URL", platform.urls["api"])
    monkeypatch.setenv("GRAPE_TOKEN", platform.token)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["grape", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert bool(ended.value.code) == fails, err
        return err if fails else json.loads(out)

    return run


def test_the_command_drives_a_platform_and_leaves_the_local_store_alone(
    platform, finished, grape, home, tmp_path
):
    grape("policies", "download", finished["base"], tmp_path / "mine")
    small = ["--suite", "rover", "--episodes", "8"]
    run = grape(
        "align",
        "--objective",
        rover.OBJECTIVE,
        "--policy",
        tmp_path / "mine",
        "--iterations",
        1,
        "--groups",
        4,
        *small,
    )
    assert (run["base"], run["before"]["success_rate"]) == (
        finished["base"],
        finished["before"]["success_rate"],
    )
    assert grape("runs")[-1]["run"] == grape("runs", run["run"])["run"] == run["run"]
    assert len(grape("score", run["run"], "--tracks")[23]["keypoints"]["rover"]) > 1

    paired = grape("eval", "--policy", finished["id"], "--against", finished["base"], *small)
    assert (paired["against"], paired["difference"]) == (finished["before"], finished["difference"])
    for policy in (finished["base"], finished["id"]):
        grape("policies", "deploy", policy, "--alias", "lab")
    assert grape("policies", "rollback", "--alias", "lab")["policy"] == finished["base"]
    assert list(grape("objectives", "show", "safety", "--task", "slide")["plans"]) == ["slide"]
    assert grape("delete", run["run"])["blobs"] > 0

    assert "Unknown run" in grape("runs", "..", fails=True)
    assert "has finished" in grape("cancel", finished["id"], fails=True)
    assert "without GRAPE_URL" in grape("gc", fails=True)
    assert not home.exists()


def test_the_command_names_a_wrong_token_and_keeps_its_own_from_other_machines(grape, monkeypatch):
    monkeypatch.setenv("GRAPE_TOKEN", "wrong")
    assert "not this platform's token" in grape("runs", fails=True)
    monkeypatch.delenv("GRAPE_TOKEN")
    assert "Set GRAPE_TOKEN" in grape("--url", "http://grape.invalid", "runs", fails=True)


def test_a_sentence_becomes_an_objective_on_the_platform(platform, finished, grape, models, home):
    own = ["--suite", "rover", "--policy", finished["base"]]
    made = grape("objectives", "new", "dry", "--prompt", "Stay 40 cm from the puddle", *own)
    assert made == grape("objectives", "show", "dry", "--suite", "rover")
    assert made["plans"]["dock"]["stages"][0]["costs"][0]["at_least"] == 0.4
    assert made["plans"]["dock"]["written"]["exchanges"][0]["model"].startswith("fake at 127.0.0.1")
    assert "can't be measured" in grape("objectives", "new", "dry", "--prompt", "Be polite", *own, fails=True)
    models.replies.append((401, {}))
    sentence = {"name": "dry", "prompt": "Mind the puddle", "suite": "rover", "policy": finished["base"]}
    failed = platform.api.post("/objectives/write", json=sentence)
    assert (failed.status_code, failed.json()["error"]["code"]) == (424, "model_failed")
    assert platform.ask("GET", "/objectives/dry")["version"] == made["version"]

    attempt = grape("score", finished["id"], "--objective", "dry", "--iteration", 2)[0]
    seen = grape("keypoints", attempt["id"], "--name", "rover=1", "--cost", "last(image_x(rover))")
    assert seen["pixels"]["rover"][0][0] < 0.2 and not seen["keypoints"]
    assert grape("stages", attempt["id"], "--objects", 0)["stages"][0]["end"] == attempt["steps"]
    assert not (home / "grape.db").exists()


def test_an_objective_is_fitted_to_labels(platform, paused, grape):
    assert grape("objectives", "agreement", paused["id"])["rate"] is None
    attempts = [each for each in grape("score", paused["id"]) if each["success"] and each["breach"] is None]
    for a, b in combinations(attempts, 2):
        if a["start"] == b["start"] and a["steps"] != b["steps"]:
            slow, quick = sorted((a, b), key=lambda each: -each["steps"])
            platform.ask("POST", "/labels", {"kind": "pair", "chosen": quick["id"], "rejected": slow["id"]})
    lax = {
        "prompt": "Be quick",
        "stages": [{"name": "drive"}],
        "costs": [{"expression": "duration()", "at_most": 9}],
    }
    before = platform.ask("POST", f"/runs/{paused['id']}/agreement", {"objective": lax})
    assert before["ties"] == before["pairs"] >= 8
    fitted = platform.ask("POST", f"/runs/{paused['id']}/fit", {"objective": lax, "name": "quick"})
    assert fitted["before"] == before and fitted["after"]["rate"] == 1
    assert grape("objectives", "agreement", paused["id"], "--objective", "quick") == fitted["after"]
