"""Has the real `openpi-client` and `json-numpy` drive tabletop episodes through `grape drop-in`.

    python benchmarks/drop_in.py [--starts 3] [--folder benchmarks/scratch/drop-in]

Each is installed in a virtual environment of its own. The simulator stays here, and reaches them by pipes. It
exits non-zero unless each action and outcome is that of `base` in this process, and a bad image is refused.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
from harness import wait_for

from grape_app.supervisor import free_ports
from grape_vla.errors import GrapeError
from grape_vla.policies import BASE, load_policy
from grape_vla.policies.policy import Actor, Decisions, Observations
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Start, Trajectory

HERE = Path(__file__).parent
PACKAGES = {
    "openpi": ["openpi-client==0.1.2", "typing-extensions"],  # It imports the second, and doesn't require it.
    "act": ["json-numpy==2.1.1", "requests"],
}
STYLES = {"openpi": ("libero", "aloha"), "act": ("plain", "encoded")}
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("GRAPE_", "PYTHONPATH")) and not name.lower().endswith("_proxy")
}


def install(folder: Path, packages: Sequence[str]) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "-q", *packages], check=True)
    return folder / "bin" / "python"


@contextmanager
def server() -> Iterator[int]:
    (port,) = free_ports([0])
    command = [sys.executable, "-m", "grape_cli", "drop-in", "--policy", "base", "--port", str(port)]

    def is_up() -> bool:
        if process.poll() is not None:
            sys.exit("The server stopped.")
        try:
            return httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    with TemporaryDirectory() as home:
        own = {name: value for name, value in os.environ.items() if not name.startswith("GRAPE_")}
        with subprocess.Popen(command, env=own | {"GRAPE_HOME": home}) as process:
            try:
                wait_for(is_up)
                yield port
            finally:
                process.terminate()


@dataclass
class Robot:
    process: subprocess.Popen[str]
    seconds: list[float] = field(default_factory=list)

    def act(self, observations: Observations, rngs: Sequence[np.random.Generator] | None) -> Decisions:
        assert self.process.stdin and self.process.stdout
        image, state = observations.images["front"][0], observations.proprio[0]
        line = json.dumps([image.tolist(), state.tolist(), state.dtype.name, observations.instructions[0]])
        began = time.monotonic()
        print(line, file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline() or sys.exit("The client stopped."))
        self.seconds.append(time.monotonic() - began)
        if isinstance(answer, str):
            raise GrapeError(answer)
        return Decisions(np.array([answer], np.float32), np.zeros(1), np.zeros(1))

    def is_told_of_a_small_image(self, seen: Observations) -> bool:
        try:
            self.act(replace(seen, images={"front": seen.images["front"][:, :50]}), None)
        except GrapeError as error:
            return "(96, 96, 3)" in str(error)
        return False


def drive(actor: Actor, starts: Sequence[Start]) -> list[Trajectory]:
    return [roll_out(actor, TABLETOP, [Attempt(start)], keep_frames=True)[0] for start in starts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=3, help="For each task.")
    parser.add_argument("--folder", type=Path, default=HERE / "scratch" / "drop-in")
    options = parser.parse_args()
    if options.starts < 1:
        parser.error("--starts must be at least 1")
    pythons = {name: install(options.folder / name, packages) for name, packages in PACKAGES.items()}
    seeds = scene_seeds(Purpose.DEVELOPMENT, 0, options.starts)
    starts = [Start(task.name, seed) for task in TABLETOP.tasks for seed in seeds]
    expected, passed = drive(load_policy(BASE), starts), True
    with server() as port:
        for name, style in ((name, style) for name, styles in STYLES.items() for style in styles):
            command = [str(pythons[name]), "-I", str(HERE / "drop_in_robot.py"), style, str(port)]
            pipe = subprocess.PIPE
            with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=ENVIRONMENT) as process:
                driven = drive(robot := Robot(process), starts)
                told = robot.is_told_of_a_small_image(Observations.of(driven[0]))
            same = sum(
                np.array_equal(ours.actions, theirs.actions) and ours.success == theirs.success
                for ours, theirs in zip(expected, driven, strict=True)
            )
            print(
                f"{name} {style}: {same} of {len(starts)} episodes the same, "
                f"{sum(each.steps for each in driven)} steps, "
                f"{sum(bool(each.success) for each in driven)} solved, "
                f"median {1000 * statistics.median(robot.seconds):.0f} ms a step; "
                f"a bad image {'gave its cause' if told else 'DID NOT give its cause'}"
            )
            passed &= told and same == len(starts)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
