import json
import os
import re
import shutil
import subprocess
import sys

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
