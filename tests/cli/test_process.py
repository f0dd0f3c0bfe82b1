"""What only a real `grape` process can show: signals, workers and packaging."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from harness import ROVER
from made_up import rover_policy
from own_environment import OBJECTIVE

from grape_app.policies import add_policy
from grape_store.store import Store

ROOT = Path(__file__).parents[2]
GRAPE = Path(sys.executable).with_name("grape")
SMALL = {"iterations": 1, "groups": 4, "episodes": 4, "gate": {"starts": 4}, "training": {"max_batches": 16}}


def settings(folder, **own):
    (path := folder / "small.yaml").write_text(json.dumps(SMALL | own))
    return ["--config", path]


def grape(*arguments):
    return json.loads(
        subprocess.run([GRAPE, *arguments, "--json"], stdout=subprocess.PIPE, check=True).stdout
    )


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def still_running(session):
    rows = subprocess.run(["ps", "-Ao", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return [row for row in map(str.split, rows.splitlines()) if row[0] == str(session) and row[1][0] != "Z"]


@pytest.mark.parametrize(("stop", "status"), [("ctrl-c", "cancelled"), ("kill", "failed")])
def test_a_stopped_run_leaves_no_process_and_resumes(stop, status, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPE_WORKERS", "2")
    for name, value in ROVER.items():
        monkeypatch.setenv(name, value)
    store = Store(home)
    policy = add_policy(store, rover_policy(), "python").id
    small = settings(
        tmp_path, objective=str(OBJECTIVE), suite="rover", policy=policy, iterations=3, groups=12
    )
    with subprocess.Popen(
        [GRAPE, "align", *small],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        wait_until(lambda: any(len(store.steps(run.id)) >= 3 for run in store.runs()))
        if stop == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: not still_running(process.pid))
    (stopped,) = grape("runs")
    assert stopped["status"] == status
    kept = {step.seconds for step in store.steps(stopped["run"])}

    resumed = grape("align", "--resume", stopped["run"])
    assert (resumed["status"], len(resumed["iterations"])) == ("succeeded", 3)
    assert kept < {step.seconds for step in store.steps(stopped["run"])}


def test_the_wheel_alone_can_align_from_another_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    bundle = tmp_path / "site/grape_api/dashboard"
    named = re.findall(r'"/(assets/.*?)"', (bundle / "index.html").read_text())
    assert named and all((bundle / name).exists() for name in named)
    program = (
        "import grape_cli.main, grape_api.app, grape_policy.app, grape_scorer.app, grape_trainer.app, sys;"
        "assert all('/site/' in m.__file__ for name, m in sys.modules.items() if name.startswith('grape_'));"
        "grape_cli.main.main()"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "GRAPE_WORKERS": "1"}
    command = [sys.executable, "-c", program, "align", *settings(tmp_path, tasks=["slide"]), "--json"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, check=True)
    assert json.loads(result.stdout)["status"] == "succeeded"


def test_help_loads_nothing_heavy():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "grape_cli", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "pydantic", "sqlalchemy", "torch"}
