"""Times the default run with `grape align`, then launched by curl on `make stack` with two workers.

    python benchmarks/overhead.py [--iterations K]

Each side is timed from its launch until its video exists. Keep the machine otherwise idle.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from grape_app.supervisor import free_ports
from grape_store.tables import Json

ROOT = Path(__file__).parents[1]
TARGET = 1.5


def inline(home: Path, iterations: int) -> tuple[Json, float]:
    command = [
        str(Path(sys.executable).with_name("grape")),
        "align",
        "--iterations",
        str(iterations),
        "--json",
    ]
    began = time.monotonic()
    output = subprocess.check_output(
        command, env=os.environ | {"GRAPE_HOME": str(home), "GRAPE_WORKERS": "2"}
    )
    return json.loads(output), time.monotonic() - began


def on_stack(home: Path, iterations: int) -> tuple[Json, float]:
    (port,) = free_ports([0])
    variables = {
        "GRAPE_HOME": str(home),
        "GRAPE_WORKERS": "2",
        "GRAPE_PORT": str(port),
        "GRAPE_POLICY_PORT": "0",
    }
    with subprocess.Popen(
        ["make", "--silent", "stack"],
        cwd=ROOT,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        process_group=0,
    ) as make:
        try:
            assert make.stdout and any(line.startswith(b"Ctrl-C") for line in make.stdout)
            header = f"Authorization: Bearer {(home / 'stack/secrets/token').read_text()}"

            def curl(path: str, *options: str) -> bytes:
                url = f"http://127.0.0.1:{port}{path}"
                return subprocess.check_output(
                    ["curl", "-fsS", "--noproxy", "*", "-H", header, *options, url]
                )

            began = time.monotonic()
            run = json.loads(
                curl("/api/runs", "-d", json.dumps({"objective": "completion", "iterations": iterations}))
            )
            curl(f"/api/runs/{run['id']}/events")  # It ends with the run.
            run = json.loads(curl(f"/api/runs/{run['id']}"))
            curl(run["video"])
            return run, time.monotonic() - began
        finally:
            os.killpg(make.pid, signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=10)
    iterations, seconds = parser.parse_args().iterations, []
    for name, measure in (("grape align", inline), ("make stack", on_stack)):
        with TemporaryDirectory() as folder:
            report, took = measure(Path(folder), iterations)
            disk = sum(path.stat().st_blocks * 512 for path in Path(folder).rglob("*"))
        gain = report["difference"]["success_rate"]
        print(
            f"{name}: {took:.0f} s, {disk / 1e6:.0f} MB; success {report['before']['success_rate']:.1%} -> "
            f"{report['after']['success_rate']:.1%}, {gain['value']:+.1%} "
            f"({gain['low']:+.1%}, {gain['high']:+.1%})",
            flush=True,
        )
        seconds.append(took)
    print(f"Ratio: {seconds[1] / seconds[0]:.2f} (target: at most {TARGET})")
    sys.exit(seconds[1] > TARGET * seconds[0])


if __name__ == "__main__":
    main()
