"""The whole loop on SmolVLM-256M, in a short dash of the rover example: smolvlm.py FOLDER

It imitates, aligns, exports, loads the export and serves it. Then it asks how often the implicit reward
orders the pairs of groups that training never saw as the objective does. FOLDER keeps finished steps.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rover_dash import DASH, OBJECTIVE, TEACHER
from starlette.testclient import TestClient

import grape_app as grape
from grape_app.credentials import Secret
from grape_app.policies import add_policy
from grape_app.settings import open_store, read_settings
from grape_app.web.policy import ActRequest, pack
from grape_policy.app import make_app
from grape_store.tables import Use
from grape_vla.objectives import Objective, make_plans
from grape_vla.pairs import pairs
from grape_vla.reward import rewards
from grape_vla.rollout import Attempt, roll_out
from grape_vla.scoring import score
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.trajectory import Start

MODEL, CHUNK = "HuggingFaceTB/SmolVLM-256M-Instruct", 4
SFT = f"--demonstrations 20 --steps 80 --batch 8 --chunk {CHUNK} --bins 16 --image-size 128 --episodes 12"
RUN = {
    "iterations": 1,
    "groups": 180,
    "group_size": 4,
    "episodes": 24,
    "gate": {"starts": 16},
    "training": {"batch_groups": 6, "max_batches": 30, "learning_rate": 2e-4, "steps_at_once": 48},
}
HELD_OUT_GROUPS = 50


def step(folder: Path, name: str, *arguments: object) -> Any:
    if not (path := folder / f"{name}.json").exists():
        began, command = time.monotonic(), [sys.executable, "-m", "grape_cli", *map(str, arguments), "--json"]
        path.write_bytes(
            subprocess.run(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True).stdout
        )
        print(f"{name}: {time.monotonic() - began:.0f} s", flush=True)
    return json.loads(path.read_bytes())


@torch.no_grad()
def held_out(base: grape.Policy, candidate: grape.Policy) -> None:
    """The attempts are of one length, so drift from the reference can't order them."""
    objective = Objective.model_validate(OBJECTIVE)
    plan, counts = make_plans(objective, DASH.keypoints, ["dock"])["dock"], []
    size = 4
    scenes = scene_seeds(Purpose.EVALUATION, 0, HELD_OUT_GROUPS)
    attempts = [
        Attempt(Start("dock", scene), at, derive_seed(scene, at)) for scene in scenes for at in range(size)
    ]
    made = roll_out(base, DASH, attempts, keep_frames=True)
    for group in (made[at : at + size] for at in range(0, len(made), size)):
        gains = []
        for each in group:
            seen = candidate.encode(grape.Observations.of(each, CHUNK))
            now = candidate.log_likelihood(seen, torch.from_numpy(each.sampled))
            gains.append(float(now.sum()) - each.log_probs.sum())
        ordered = pairs(rewards([score(each, plan) for each in group], objective.weights))
        counts.append((sum(gains[a] > gains[b] for a, b in ordered), len(ordered)))
    table = np.array(counts)
    drawn = table[np.random.default_rng(0).integers(len(table), size=(10_000, len(table)))].sum(1)
    (hits, total), (low, high) = table.sum(0), np.quantile(drawn[:, 0] / drawn[:, 1], (0.025, 0.975))
    print(
        f"Held out: {hits} of {total} pairs, {hits / total:.1%} (95%, over groups: {low:.1%} to {high:.1%})"
    )


def check_served(policy_id: str, evaluated: grape.Policy) -> None:
    (episode,) = roll_out(evaluated, DASH, [Attempt(Start("dock", 0))], keep_frames=True)
    request = ActRequest(policy=policy_id, observations=pack(grape.Observations.of(episode, CHUNK)))
    headers = {"Authorization": f"Bearer {(settings := read_settings()).secret(Secret.TOKEN)}"}
    with TestClient(make_app(settings), "http://127.0.0.1", headers=headers) as client:
        reply = client.post("/v1/actions", json=request.model_dump(mode="json")).raise_for_status().json()
    served = np.concatenate([each["action"] for each in reply["decisions"]])[: episode.steps]
    np.testing.assert_array_equal(served, episode.actions)
    print(f"Served from the merged export, all {episode.steps} actions of an episode are the candidate's")


def main(folder: Path) -> None:
    os.environ |= {"GRAPE_HOME": str(folder / "home"), "GRAPE_WORKERS": "1"}
    torch.manual_seed(0)
    teacher = add_policy(store := open_store(), TEACHER(), "python").id
    taught = step(
        folder,
        "sft",
        "sft",
        "--model",
        MODEL,
        "--suite",
        "rover_dash:DOCKING",
        "--teacher",
        teacher,
        *SFT.split(),
    )
    (config := folder / "run.yaml").write_text(json.dumps(RUN | {"suite": "rover_dash:DASH"}))
    (objective := folder / "nearer.yaml").write_text(json.dumps(OBJECTIVE))
    report = step(
        folder, "align", "align", "--objective", objective, "--policy", taught["policy"], "--config", config
    )
    (candidate,) = (row.id for row in store.policies() if row.run_id == report["run"])
    frames = sum(-(-row.steps // CHUNK) for row in store.trajectories(report["run"], Use.TRAINING))
    (entry,) = report["iterations"]
    print(f"SFT on {taught['frames']} frames: success {taught['metrics']['success_rate']:.0%}")
    print(f"TPO on {frames} frames:", {key: entry[key] for key in ("pairs", "kl", "accuracy", "verdict")})
    print(step(folder, "export", "export", candidate, folder / "merged", "--merge"))
    check_served(step(folder, "add", "policies", "add", folder / "merged")["policy"], grape.load(candidate))
    held_out(grape.load(taught["policy"]), grape.load(candidate))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
