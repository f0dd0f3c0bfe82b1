"""Aligns a policy in a simulator that has a Python environment of its own, joined only by the client.

    python benchmarks/joined_simulator.py [--python python3.8] [--evaluation-seed 1]

It exits non-zero unless success rises by 10 points. Tune with an evaluation seed other than 0.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import wait_for
from reacher_policy import imitate
from sqlalchemy import select

import grape_app as grape
from grape_app.credentials import Secret
from grape_app.settings import open_store, read_settings
from grape_app.suites import all_suites
from grape_store.tables import TrajectoryRow

HERE = Path(__file__).parent
PACKAGES = (str(HERE.parent / "client"), "gymnasium==1.1.1", "mujoco==3.2.3", "imageio")
DEMONSTRATIONS = 15
OUTER = {name: value for name, value in os.environ.items() if not name.startswith(("GRAPE_", "PYTHONPATH"))}


class Printed(grape.Progress):
    def iteration(self, summary: dict[str, object]) -> None:
        print(
            f"Iteration {summary['iteration']}: {'promoted' if summary['promoted'] else 'not promoted'}",
            file=sys.stderr,
        )


@contextmanager
def running(*command: str | Path, **variables: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=OUTER | variables, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def align(folder: Path, python: str, settings: dict[str, int]) -> bool:
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
    own = folder / "venv" / "bin" / "python"
    subprocess.run([own, "-m", "pip", "install", "-q", *PACKAGES], check=True, env=OUTER)
    home = {"GRAPE_HOME": str(folder / "home"), "GRAPE_WORKERS": "1"}
    os.environ.clear()
    os.environ.update(OUTER | home)
    ours, store = read_settings(), open_store()
    with running(sys.executable, "-m", "grape_cli", "up", "--port", "0", **home):
        wait_for(ours.policy_url_file.exists)
        robot = {"GRAPE_POLICY_URL": ours.relay_url, "GRAPE_ROBOT_TOKEN": ours.secret(Secret.ROBOT_TOKEN)}
        with running(own, "-I", HERE / "join_reacher.py", MUJOCO_GL="osmesa", LP_NUM_THREADS="0", **robot):
            (suite,) = wait_for(lambda: [each for each in all_suites(store) if each.joined], 60)
            policy, shown = imitate(suite.task("reach"), DEMONSTRATIONS)
            began = time.monotonic()
            report = grape.align(HERE / "reacher.yaml", policy, "reacher", progress=Printed(), **settings)
            seconds = time.monotonic() - began
    version = subprocess.run([own, "--version"], capture_output=True, text=True).stdout.strip()
    steps = sum(row.steps for row in store.all(select(TrajectoryRow)))
    print(f"The simulator ran on {version}. {shown:.0%} of {DEMONSTRATIONS} demonstrations succeeded.")
    for side in ("before", "after"):
        low, high = report[side]["intervals"]["success_rate"].values()
        print(f"Success {side}: {report[side]['success_rate']:.1%} ({low:.1%} to {high:.1%})")
    gain = report["difference"]["success_rate"]
    print(f"Paired difference: {gain['value']:+.1%} ({gain['low']:+.1%} to {gain['high']:+.1%})")
    print(f"{steps:,} steps in {seconds:.0f} s, training included")
    return bool(gain["value"] >= 0.1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the simulator's, from 3.8 to 3.12")
    for name, default in (("--iterations", 10), ("--episodes", 400), ("--evaluation-seed", 0)):
        parser.add_argument(name, type=int, default=default)
    options = vars(parser.parse_args())
    with TemporaryDirectory() as scratch:
        sys.exit(not align(Path(scratch), options.pop("python"), options))
