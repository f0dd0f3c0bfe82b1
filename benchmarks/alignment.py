"""Measures the default alignment: python benchmarks/alignment.py

Runs `grape align` as a user would, once for each cell and in a store of its own, and prints the tables of
docs/results.md. It skips finished cells and resumes a stopped one.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

SCRATCH = Path(__file__).parent / "scratch"
GRAPE = str(Path(sys.executable).with_name("grape"))
CELLS = [("completion", 0), ("efficiency", 0), ("safety", 0), ("completion", 1), ("completion", 2)]
SPLITS = ("subject", "physical", "semantic")

Json = dict[str, Any]


def measure(objective: str, seed: int) -> Json:
    home = SCRATCH / f"{objective}-{seed}"
    result = home.with_suffix(".json")
    if not result.exists():
        grape = ["env", f"GRAPE_HOME={home}", GRAPE]
        stopped = json.loads(subprocess.check_output([*grape, "runs", "--json"]))
        options = (
            ["--resume", stopped[0]["run"]] if stopped else ["--objective", objective, "--seed", str(seed)]
        )
        result.write_bytes(subprocess.check_output([*grape, "align", *options, "--json"]))
    return dict(json.loads(result.read_text()))


def unseen(split: str, report: Json) -> Json:
    result = SCRATCH / f"{split}.json"
    if not result.exists():
        options = ["--policy", report["policy"], "--against", "base", "--split", split, "--json"]
        home = f"GRAPE_HOME={SCRATCH / 'completion-0'}"
        result.write_bytes(subprocess.check_output(["env", home, GRAPE, "eval", *options]))
    return dict(json.loads(result.read_text()))


def change(before: Json, after: Json, difference: Json, metric: str) -> str:
    scale, unit = (100, "%") if metric.endswith("_rate") else (1, "")
    value, low, high = (scale * difference[metric][key] for key in ("value", "low", "high"))
    sides = " → ".join(f"{scale * side[metric]:.1f}{unit}" for side in (before, after))
    return f"{sides}, {value:+.1f} ({low:+.1f}, {high:+.1f})"


def table(headers: list[str], rows: list[list[str]]) -> None:
    for row in (headers, ["---"] * len(headers), *rows):
        print("|", " | ".join(row), "|")
    print()


def main() -> None:
    SCRATCH.mkdir(exist_ok=True)
    reports = {f"`{objective}`, seed {seed}": measure(objective, seed) for objective, seed in CELLS}
    first = next(iter(reports.values()))
    splits = {f"`{split}`": unseen(split, first) for split in SPLITS}
    metrics = ("success_rate", "collision_rate", "mean_success_steps")
    table(
        ["Run", "Success", "Collisions", "Steps, on starts that both solve"],
        [
            [name, *(change(r["before"], r["after"], r["difference"], m) for m in metrics)]
            for name, r in reports.items()
        ],
    )
    sides = {"`base`": first["before"]} | {name: report["after"] for name, report in reports.items()}
    table(
        ["Success", *(f"`{task}`" for task in first["after"]["tasks"])],
        [
            [name, *(f"{task['success_rate']:.0%}" for task in side["tasks"].values())]
            for name, side in sides.items()
        ],
    )
    table(
        ["Split", "Success"],
        [[name, change(r["against"], r, r["difference"], "success_rate")] for name, r in splits.items()],
    )


if __name__ == "__main__":
    main()
