"""Schemathesis, from each service's own description. Real ids are mixed in, to get past the lookups.

It changes any run that it can list, so this file's name sorts last. The only Hub it reaches is the fake one.
"""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import recordings

from grape_app.datasets.importing import import_path
from grape_app.progress import SILENT

LONG = os.environ.get("SCHEMATHESIS_EXAMPLES")
# Edge values are what PostgreSQL is strict about, and are slow to make, so the embedded size goes without.
PHASES = {"full": "coverage,fuzzing", "embedded": "fuzzing"}
SETTINGS = """
[dictionaries]
runs.values = ["{run}"]
trajectories.values = [{trajectory}]
policies.values = ["{policy}", "base"]
datasets.values = ["{dataset}"]
episodes.values = [0, 1]
objectives.values = ["safety", "{objective}"]

# Edge values for these take over a minute, so they wait for the long test. They are always fuzzed.
[[operations]]
include-path-regex = "/(datasets|imports|export)"
phases.coverage.enabled = {long}

[parameters]
"path.run_id" = {{ dictionary = "runs", probability = 0.7 }}
"path.trajectory_id" = {{ dictionary = "trajectories", probability = 0.7 }}
"path.policy" = {{ dictionary = "policies", probability = 0.7 }}
"path.objective" = {{ dictionary = "objectives", probability = 0.7 }}
"path.dataset" = {{ dictionary = "datasets", probability = 0.7 }}
"path.episode" = {{ dictionary = "episodes", probability = 0.7 }}
"body.policy" = {{ dictionary = "policies", probability = 0.7 }}
"body.objective" = {{ dictionary = "objectives", probability = 0.7 }}
"body.trajectory" = {{ dictionary = "trajectories", probability = 0.7 }}
"""


@contextmanager
def launching_nothing(platform):
    """The runs that are launched meanwhile are only queued, and then cancelled."""
    workers = [each for name, each in platform.supervisor.processes.items() if name.startswith("trainer")]
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    try:
        yield
        for kind in ("runs", "evaluations"):
            for each in platform.ask("GET", f"/{kind}", limit=1000)["items"]:
                if each["status"] in ("queued", "running"):
                    platform.api.post(f"/runs/{each['id']}/cancel")
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGCONT)


def test_no_request_gets_a_server_error(platform, tmp_path):
    """The other services leave the store to code that the API uses too, so one size does for them."""
    run = platform.settled(platform.ask("POST", "/runs", platform.rover())["id"])
    trajectory = platform.ask("GET", f"/runs/{run['id']}/trajectories")["items"][0]["id"]
    folder = recordings.write(tmp_path / "fuzzed", [recordings.episode(at, success=not at) for at in (0, 1)])
    names = {
        "long": str(bool(LONG)).lower(),
        "dataset": import_path(platform.store, folder, SILENT)[0].id,
        "run": run["id"],
        "trajectory": trajectory,
        "policy": run["base"],
        "objective": run["objective_version"],
    }
    (tmp_path / "schemathesis.toml").write_text(SETTINGS.format(**names))
    for service in ("api", "policy", "scorer", "trainer-1") if LONG or platform.size == "full" else ("api",):
        fuzz(platform, service, tmp_path)


def fuzz(platform, service, tmp_path):
    description = f"{platform.urls[service]}{'/api' * (service == 'api')}/openapi.json"
    command = [Path(sys.executable).with_name("schemathesis"), "run", description]
    command += ["--header", f"Authorization: Bearer {platform.token}", "--checks", "not_a_server_error"]
    command += (
        ["--max-examples", LONG] if LONG else ["--max-examples", "5", "--phases", PHASES[platform.size]]
    )
    command += ["--seed", "0", "--generation-database", "none", "--no-color"]
    command += ["--suppress-health-check", "all", "--request-timeout", "120"]
    # A stream stays open as long as its run does. Deleting comes last, as it takes things away.
    last = ("^delete_(run|dataset)$", "^follow_run$")
    passes = [["--exclude-operation-id-regex", "|".join(last)]]
    passes += [["--include-operation-id-regex", names] for names in last if service == "api"]
    for selection in passes:
        with launching_nothing(platform) if service == "api" else nullcontext():
            result = subprocess.run([*command, *selection], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
