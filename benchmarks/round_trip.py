"""What recordings alone can teach: python benchmarks/round_trip.py [--evaluation-seed N]

Rolls out `base`, exports the attempts as LeRobot, imports them into an empty store, trains there with no
simulator, and only then evaluates against `base`. It skips finished cells.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from tabulating import table

Json = dict[str, Any]

GRAPE = str(Path(sys.executable).with_name("grape"))
FOLDER = Path(__file__).parent / "scratch" / "round-trip"
POSES = ("gripper", "object", "goal", "obstacle", "distractor")
CELLS = [("tpo", starts, seed) for starts in (24, 48) for seed in (0, 1, 2)]
CELLS += [("tpo, outcomes only", 48, 0), ("sft", 48, 0)]


def grape(home: Path, *arguments: object) -> Json:
    command = ["env", f"GRAPE_HOME={home}", GRAPE, *map(str, arguments), "--json"]
    return dict(json.loads(subprocess.check_output(command)))


def change(before: Json, after: Json, difference: Json, rate: str) -> str:
    value, low, high = (100 * difference[rate][key] for key in ("value", "low", "high"))
    return f"{before[rate]:.1%} → {after[rate]:.1%}, {value:+.1f} ({low:+.1f}, {high:+.1f})"


def exported(starts: int, seed: int) -> Path:
    home, folder = FOLDER / f"rollouts-{starts}-{seed}", FOLDER / f"lerobot-{starts}-{seed}"
    if not folder.exists():
        # Only the run's attempts are wanted, so the rest of it is cut short.
        (config := home.with_suffix(".yaml")).write_text("{gate: {starts: 1}, training: {max_batches: 1}}")
        options = ("--iterations", 1, "--groups", starts, "--episodes", 4, "--seed", seed, "--config", config)
        grape(home, "export", grape(home, "align", *options)["run"], folder, "--format", "lerobot")
    return folder


def measure(cell: str, starts: int, seed: int, evaluation_seed: int) -> Json:
    home = FOLDER / f"{cell.replace(', ', '-').replace(' ', '-')}-{starts}-{seed}-{evaluation_seed}"
    if not (result := home.with_suffix(".json")).exists():
        shutil.rmtree(home, ignore_errors=True)
        dataset = grape(home, "import", exported(starts, seed))["dataset"]
        if "outcomes only" in cell:
            grape(home, "datasets", "set", dataset, *(f"--keypoint={name}=" for name in POSES))
        trained = grape(home, "sft" if cell == "sft" else "align", "--dataset", dataset, "--seed", seed)
        options = ("--policy", trained["policy"], "--against", "base", "--seed", evaluation_seed)
        result.write_text(json.dumps(grape(home, "eval", *options) | {"held_out": trained["held_out"]}))
    return dict(json.loads(result.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluation-seed", type=int, default=0, help="Tune on another than 0.")
    evaluation_seed = parser.parse_args().evaluation_seed
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows = []
    for cell, starts, seed in CELLS:
        result = measure(cell, starts, seed, evaluation_seed)
        success, held = (
            change(result["against"], result, result["difference"], "success_rate"),
            result["held_out"],
        )
        rows.append([cell, str(starts), str(seed), success, f"{held['kl']:.2f}", f"{held['accuracy']:.0%}"])
    print(table(["Training", "Starts a task", "Seed", "Success", "Held-out KL", "Held-out accuracy"], rows))


if __name__ == "__main__":
    main()
