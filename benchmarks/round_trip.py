"""What recordings alone can teach: python benchmarks/round_trip.py [--evaluation-seed N]

Rolls out `base`, exports the attempts as LeRobot, imports them into an empty store, trains there with no
simulator, and only then evaluates against `base`. It skips finished cells.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from alignment import GRAPE, SCRATCH, Json, change, table

FOLDER = SCRATCH / "round-trip"
POSES = ("gripper", "object", "goal", "obstacle", "distractor")
CELLS = [("tpo", 0), ("tpo", 1), ("tpo", 2), ("tpo, outcomes only", 0), ("tpo, RLDS pairs", 0), ("sft", 0)]


def grape(home: Path, *arguments: object) -> Json:
    command = ["env", f"GRAPE_HOME={home}", GRAPE, *map(str, arguments), "--json"]
    return dict(json.loads(subprocess.check_output(command)))


def exported(seed: int, form: str) -> Path:
    home, folder = FOLDER / f"rollouts-{seed}", FOLDER / f"{form}-{seed}"
    if not (report := home.with_suffix(".json")).exists():
        report.write_text(
            json.dumps(grape(home, "align", "--iterations", 1, "--episodes", 4, "--seed", seed))
        )
    if not folder.exists():
        grape(home, "export", json.loads(report.read_text())["run"], folder, "--format", form)
    return folder


def measure(cell: str, seed: int, evaluation_seed: int) -> Json:
    home = FOLDER / f"{cell.replace(', ', '-').replace(' ', '-')}-{seed}-{evaluation_seed}"
    if not (result := home.with_suffix(".json")).exists():
        shutil.rmtree(home, ignore_errors=True)
        dataset = grape(home, "import", exported(seed, "rlds" if "RLDS" in cell else "lerobot"))["dataset"]
        if "outcomes only" in cell:
            grape(home, "datasets", "set", dataset, *(f"--keypoint={name}=" for name in POSES))
        trained = grape(home, "sft" if cell == "sft" else "align", "--dataset", dataset, "--seed", seed)
        tested = grape(
            home, "eval", "--policy", trained["policy"], "--against", "base", "--seed", evaluation_seed
        )
        result.write_text(json.dumps(tested | {"held_out": trained["held_out"]}))
    return dict(json.loads(result.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluation-seed", type=int, default=0, help="Tune on another than 0.")
    evaluation_seed = parser.parse_args().evaluation_seed
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows = []
    for cell, seed in CELLS:
        result = measure(cell, seed, evaluation_seed)
        success, held = (
            change(result["against"], result, result["difference"], "success_rate"),
            result["held_out"],
        )
        rows.append([f"{cell}, seed {seed}", success, f"{held['kl']:.2f}", f"{held['accuracy']:.0%}"])
    table(["Training", "Success", "Held-out KL", "Held-out accuracy"], rows)


if __name__ == "__main__":
    main()
