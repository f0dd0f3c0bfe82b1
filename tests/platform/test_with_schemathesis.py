"""Schemathesis, from each service's own description. Real ids are mixed in, to get past the lookups.

It changes any run that it can list, so this file's name sorts last.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

LONG = os.environ.get("SCHEMATHESIS_EXAMPLES")
DEPTH = ["--max-examples", LONG] if LONG else ["--max-examples", "10", "--phases", "coverage,fuzzing"]
SETTINGS = """
[dictionaries]
runs.values = ["{run}"]
trajectories.values = [{trajectory}]
policies.values = ["{policy}", "base"]
objectives.values = ["safety", "{objective}"]

[parameters]
"path.run_id" = {{ dictionary = "runs", probability = 0.7 }}
"path.trajectory_id" = {{ dictionary = "trajectories", probability = 0.7 }}
"path.policy" = {{ dictionary = "policies", probability = 0.7 }}
"path.objective" = {{ dictionary = "objectives", probability = 0.7 }}
"body.policy" = {{ dictionary = "policies", probability = 0.7 }}
"body.objective" = {{ dictionary = "objectives", probability = 0.7 }}
"body.trajectory" = {{ dictionary = "trajectories", probability = 0.7 }}
"""


@pytest.mark.parametrize(
    ("service", "prefix"), [("api", "/api"), ("policy", ""), ("scorer", ""), ("trainer-1", "")]
)
def test_no_request_gets_a_server_error(platform, service, prefix, tmp_path):
    run = platform.settled(platform.ask("POST", "/runs", platform.rover())["id"])
    trajectory = platform.ask("GET", f"/runs/{run['id']}/trajectories")["items"][0]["id"]
    names = {
        "run": run["id"],
        "trajectory": trajectory,
        "policy": run["base"],
        "objective": run["objective_version"],
    }
    (tmp_path / "schemathesis.toml").write_text(SETTINGS.format(**names))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{platform.urls[service]}{prefix}/openapi.json",
    ]
    command += ["--header", f"Authorization: Bearer {platform.token}", "--checks", "not_a_server_error"]
    command += [*DEPTH, "--seed", "0", "--generation-database", "none", "--no-color"]
    command += ["--suppress-health-check", "all", "--request-timeout", "120"]
    # A stream stays open as long as its run does. Deleting comes last, as it takes the run away.
    passes = [["--exclude-operation-id", "follow_run", "--exclude-operation-id", "delete_run"]]
    passes += [["--include-operation-id", name] for name in ("delete_run", "follow_run") if service == "api"]
    for selection in passes:
        result = subprocess.run([*command, *selection], cwd=tmp_path, capture_output=True, text=True)
        for kind in ("runs", "evaluations"):
            for each in platform.ask("GET", f"/{kind}", limit=1000)["items"]:
                if each["status"] in ("queued", "running"):
                    platform.api.post(f"/runs/{each['id']}/cancel")
        assert result.returncode == 0, result.stdout + result.stderr
