import json
from dataclasses import replace

import numpy as np
import own_environment as rover
import pytest
import tiny_vlms
import torch
from made_up import rover_policy
from safetensors import safe_open
from typer.testing import CliRunner

import grape_app as grape
from grape_app.policies import add_policy
from grape_app.settings import open_store
from grape_cli.main import app
from grape_store.tables import Use
from grape_store.trajectories import get_trajectory
from grape_vla.policies.policy import chunked
from grape_vla.policies.vla.bases import open_base
from grape_vla.policies.vla.manifest import Behaviour, Manifest, Scale
from grape_vla.policies.vla.policy import VlaPolicy


def names(folder):
    return set(safe_open(folder / "model.safetensors", "pt").keys())


@pytest.mark.parametrize("family", tiny_vlms.FAMILIES)
def test_a_family_samples_scores_and_merges_alike(family, tmp_path):
    base, kind, folder = open_base(str(tiny_vlms.write(family, tmp_path / "base")))
    scale, spec = Scale(q01=(-1, -1), q99=(1, 1), mask=(True, True)), replace(rover.ACTIONS, chunk=3)
    behaviour = Behaviour(action_spec=spec, scale=scale, unnorm_key="rover", bins=32, cameras=("a", "b"))
    policy = VlaPolicy(Manifest(family=kind, base=base, behaviour=behaviour, rank=4))
    assert policy.tokens == range(268, 300)
    for parameter in policy.trainable():
        torch.nn.init.normal_(parameter, std=0.1)
    a, b = np.random.default_rng(0).integers(256, size=(2, 3, 40, 40, 3), dtype=np.uint8)
    seen = grape.Observations({"a": a, "b": b}, np.zeros((3, 0)), ["dock", "drive to the <image>", "robot"])
    policy.check_consistent(seen)
    together = policy.act(seen, [np.random.default_rng(row) for row in range(3)])
    assert together.actions.shape == (3, 3, 2)
    for row in range(3):
        alone = policy.act(seen[row : row + 1], [np.random.default_rng(row)])
        assert alone.log_probs[0] == pytest.approx(together.log_probs[row], abs=1e-4)
    check = grape.export(add_policy(open_store(), policy, "python").id, tmp_path / "out", merge=True)["check"]
    assert check["gap"] < 1e-4 < 0.01 < check["update"]
    assert names(tmp_path / "out") == names(folder)


def test_a_chunk_past_the_end_isnt_learned():
    chunks, real = chunked(np.array([[1], [2], [3]]), 2)
    assert chunks[real].ravel().tolist() == [1, 2, 2, 3, 3]


def test_grape_sft_teaches_a_model_whose_chunks_are_then_played_and_aligned(tmp_path):
    model, store = tiny_vlms.write("idefics3", tmp_path / "base"), open_store()
    options = "--demonstrations 4 --steps 40 --batch 8 --chunk 4 --bins 8 --episodes 2 --learning-rate 0.01"
    teacher = [
        "--teacher",
        add_policy(store, rover_policy(), "python").id,
        "--suite",
        "own_environment:SUITE",
    ]
    result = CliRunner().invoke(app, ["sft", "--model", str(model), *teacher, *options.split(), "--json"])
    taught = json.loads(result.stdout)
    assert taught["losses"][-1]["loss"] < 0.85 * taught["losses"][0]["loss"]

    small = {
        "groups": 2,
        "group_size": 4,
        "episodes": 2,
        "gate": {"starts": 2},
        "training": {"max_batches": 4},
    }
    report = grape.align(rover.OBJECTIVE, taught["policy"], rover.SUITE, iterations=1, **small)
    assert report["iterations"][0]["first_loss"] == pytest.approx(np.log(2))
    policy = grape.load(taught["policy"])
    for row in store.trajectories(report["run"], Use.TRAINING):
        made = get_trajectory(store.blobs, row.stored, with_frames=True)
        assert made.sampled.shape == (-(-made.steps // 4), 8)
        assert np.array_equal(np.concatenate(policy.actions(made.sampled))[: made.steps], made.actions)
    seen = policy.encode(grape.Observations.of(made, 4))
    whole = policy.log_likelihood(seen, torch.from_numpy(made.sampled)).sum().item()
    assert made.log_probs.sum() == pytest.approx(whole, abs=1e-3)
