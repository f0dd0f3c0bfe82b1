"""GRAPE's speed, as ratios to plain ways of doing the same work: python benchmarks/speed.py [PART]… [--json]

docs/speed.md has the method. Each part runs in a process and a store of its own. Leave the machine idle.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from machine import machine

PARTS = {
    "rollouts": "times the decisions a second of stock Meta-World",
    "tpo": "times as fast as the plain way",
    "scoring": "times as fast as a loop over steps",
    "serving": "times the requests a second of a one-at-a-time server",
    "help": "seconds for `grape --help`",
    "align": "minutes for the default run",
}


def measure(part: str) -> tuple[float, dict[str, Any]]:
    os.dup2(2, 1)  # Only results go to standard output.
    for name in [name for name in os.environ if name.startswith("GRAPE_")]:
        del os.environ[name]
    with TemporaryDirectory() as folder:
        os.environ["GRAPE_HOME"] = str(Path(folder, "home"))
        figure, details = import_module(f"speeds.{part}").measure(Path(folder))
    return figure, details


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: rounded(each) for name, each in value.items()}
    return float(f"{value:.3g}") if isinstance(value, float) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--json", action="store_true", help="Print one JSON value instead.")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{min(unknown)!r} is none of {', '.join(PARTS)}")
    figures, details = {}, {}
    for part in options.parts or PARTS:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures[part], details[part] = map(rounded, pool.submit(measure, part).result())
        lines = [
            f"{part}: {figures[part]:g} {PARTS[part]}",
            *(f"  {k}: {v}" for k, v in details[part].items()),
        ]
        print(*lines, sep="\n", file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(figures | {"details": details, "machine": machine()}))


if __name__ == "__main__":
    main()
