"""Types sentences, aligns to what the model writes with no edit, and measures what each asked for.

python benchmarks/typed.py      # about 15 minutes on two cores
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness  # noqa: F401 (it puts the examples on the path)
import numpy as np
import own_environment as rover
import torch

import grape_app as grape
from grape_app.settings import open_store
from grape_store.tables import Use
from grape_store.trajectories import get_trajectory
from grape_vla.trajectory import Tracks


def _speeds(tracks: Tracks, name: str) -> Any:
    return np.linalg.norm(np.diff(tracks.positions[name], axis=0), axis=1) / np.diff(tracks.times)


def _carrying_speed(tracks: Tracks) -> float:
    """From the grasp until the object is over the mat."""
    assert tracks.opening is not None
    grasped = int((tracks.touching("gripper", "object") & (tracks.opening < 0.5)).argmax())
    off = np.linalg.norm((tracks.positions["object"] - tracks.positions["goal"])[:, :2], axis=1)
    return float(_speeds(tracks, "object")[grasped : max(int((off < 0.04).argmax()), grasped + 1)].mean())


@dataclass(frozen=True)
class Trial:
    sentence: str
    task: str
    what: str
    measure: Callable[[Tracks], float]


def _peak(tracks: Tracks) -> float:
    return float(tracks.positions["object"][:, 2].max())


TRIALS = {
    "low": Trial("Keep the puck close to the table.", "place-blue", "peak height, m", _peak),
    "high": Trial("Lift the puck high while you carry it.", "place-red", "peak height, m", _peak),
    "calm": Trial("Drive slowly.", "dock", "mean speed, m/s", lambda t: float(_speeds(t, "rover").mean())),
    "slow": Trial("Carry the puck slowly.", "place-red", "mean speed of the carry, m/s", _carrying_speed),
    "capped": Trial(
        "Never drive faster than 40 cm/s.",
        "dock",
        "top speed, m/s",
        lambda t: float(_speeds(t, "rover").max()),
    ),
}


def run(name: str, trial: Trial, evaluation_seed: int) -> str:
    torch.manual_seed(0)
    own: dict[str, Any] = (
        {"policy": rover.RoverPolicy(), "suite": rover.SUITE} if trial.task == "dock" else {}
    )
    grape.new_objective(name, trial.sentence, tasks=[trial.task], **own)
    report, store = grape.align(name, evaluation_seed=evaluation_seed, **own), open_store()
    last = report["config"]["iterations"]
    sides = (
        store.trajectories(report["run"], Use.EVALUATION, iteration=last, policy_id=report[k])
        for k in ("base", "policy")
    )
    solved = [pair for pair in zip(*sides, strict=True) if all(row.success for row in pair)]
    values = np.array(
        [[trial.measure(get_trajectory(store.blobs, row.stored).tracks) for row in pair] for pair in solved]
    )
    before, after = values.mean(0)
    drawn = values[np.random.default_rng(0).integers(len(values), size=(2000, len(values)))].mean(1)
    low, high = np.percentile(drawn[:, 1] / drawn[:, 0] - 1, [2.5, 97.5])
    success = " → ".join(f"{report[side]['success_rate']:.1%}" for side in ("before", "after"))
    change = f"{before:.3f} → {after:.3f}, {after / before - 1:+.0%} ({low:+.0%}, {high:+.0%})"
    return f"| {trial.sentence} | `{trial.task}` | {trial.what} | {change} | {success} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TRIALS))
    parser.add_argument("--evaluation-seed", type=int, default=1)
    options = parser.parse_args()
    os.environ["GRAPE_HOME"] = str(Path("benchmarks/scratch/home").absolute())
    for name in options.names:
        print(run(name, TRIALS[name], options.evaluation_seed), flush=True)


if __name__ == "__main__":
    main()
