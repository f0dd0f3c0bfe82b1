import json
import shutil
from dataclasses import replace

import gymnasium
import numpy as np
import own_environment as rover
import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from starlette.testclient import TestClient
from typer.testing import CliRunner

import grape_app as grape
from grape_app.credentials import Secret
from grape_app.policies import add_policy
from grape_app.settings import open_store, read_settings
from grape_app.web.policy import ActRequest, pack
from grape_cli.main import app
from grape_policy.app import make_app
from grape_vla.policies.vla.conventions import NAMES
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.openvla.model import OpenVla
from grape_vla.policies.vla.policy import VlaPolicy


def seven_dimensions(split):
    return gymnasium.wrappers.TransformAction(rover.RoverEnv(), lambda action: action[:2], None)


SUITE = grape.Suite(
    "rover7",
    (replace(rover.DOCK, make_env=seven_dimensions, max_steps=4),),
    grape.ActionSpec(NAMES, ("0.15 m",) * 7, rate=5),
)
FRAMES = np.stack([rover.RoverEnv().reset(seed=seed)[0]["images"]["top"] for seed in range(3)])
SCENES = grape.Observations({"top": FRAMES}, np.zeros((3, 2)), ["drive to the dock"] * 3)


def command(*arguments):
    return json.loads(
        CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False).stdout
    )


def test_the_tiny_openvla_is_aligned_exported_loaded_again_and_served(openvla, tmp_path, monkeypatch):
    monkeypatch.setattr("grape_app.suites.load_suite", lambda _: SUITE)
    monkeypatch.setattr("grape_app.suites.registered_suites", dict)
    base = command("policies", "add", openvla, "--unnorm-key", "toy_drawer", "--suite", "rover:SUITE")[
        "policy"
    ]
    training = {"max_batches": 8, "batch_groups": 1}
    small = {"groups": 3, "group_size": 3, "episodes": 2, "gate": {"starts": 2}, "training": training}
    report = grape.align(rover.OBJECTIVE, base, SUITE, iterations=1, **small)
    used = command("runs", report["run"])["config"]["training"]
    assert (used["learning_rate"], used["max_batches"]) == (2e-3, 8)
    (entry,) = report["iterations"]
    assert entry["first_loss"] == pytest.approx(np.log(2))
    assert entry["loss"] < entry["first_loss"]
    assert len(grape.score(report["run"])) == 9
    (candidate,) = (row["id"] for row in command("policies") if row["parent"] == base)
    before, after = grape.load(base), grape.load(candidate)
    assert before.shared is after.shared
    wanted = after.act(SCENES, None)
    assert np.abs(before.act(SCENES, None).log_probs - wanted.log_probs).min() > 0.01

    for form in ("adapter", "merged"):
        exported = command("export", candidate, tmp_path / form, *["--merge"] * (form == "merged"))
        assert (exported["checked_on"], exported["check"]["same_tokens"]) == ("rollouts", 1)
    assert command("policies", "add", tmp_path / "adapter")["policy"] != base
    ours, official = (load_file(folder / "model.safetensors") for folder in (tmp_path / "merged", openvla))
    changed = {name for name in official if not torch.equal(ours[name], official[name])}
    assert ours.keys() == official.keys()
    assert changed == {name for name in official if ".layers." in name and "_proj" in name}
    assert "toy_drawer" in json.loads((tmp_path / "merged" / "dataset_statistics.json").read_text())
    by_peft = PeftModel.from_pretrained(OpenVla.load(openvla, torch.float32, "cpu"), tmp_path / "adapter")
    by_peft = by_peft.merge_and_unload().state_dict()
    assert all(torch.allclose(by_peft[name], ours[name], atol=1e-6) for name in changed)

    headers = {"Authorization": f"Bearer {(settings := read_settings()).secret(Secret.TOKEN)}"}
    with TestClient(make_app(settings), "http://127.0.0.1", headers=headers) as client:
        for form in ("adapter", "merged"):
            command("policies", "deploy", tmp_path / form)
            body = ActRequest(observations=pack(SCENES)).model_dump(mode="json")
            served = client.post("/v1/actions", json=body).json()["decisions"]
            assert [each["action"] for each in served] == wanted.actions.tolist()
            assert [each["log_prob"] for each in served] == pytest.approx(wanted.log_probs, abs=1e-3)


def adapted(folder, spread):
    policy = VlaPolicy(describe(str(folder), None, rover.ACTIONS))
    torch.manual_seed(0)
    for parameter in policy.trainable():
        torch.nn.init.normal_(parameter, std=spread)
    return add_policy(open_store(), policy, "python").id


def test_an_adapter_runs_on_its_own_base_alone_and_is_never_merged_twice(speck, tmp_path, monkeypatch):
    base = shutil.copytree(speck, tmp_path / "base")
    version = adapted(base, 0.1)
    grape.export(version, tmp_path / "adapter")
    grape.export(version, merged := tmp_path / "merged", merge=True)
    with pytest.raises(grape.GrapeError, match="the update is in it already"):
        grape.export(merged, tmp_path / "again", merge=True)
    base.rename(moved := tmp_path / "moved")
    merged.rename(base)  # As the official script does, in place.
    with pytest.raises(grape.GrapeError, match="merged into it already"):
        grape.export(version, tmp_path / "again", merge=True)
    (base / "grape.json").unlink()
    with pytest.raises(grape.GrapeError, match="another hash"):
        grape.export(tmp_path / "adapter", tmp_path / "again", merge=True)
    monkeypatch.setenv("GRAPE_BASES", str(moved.parent))
    assert grape.export(version, tmp_path / "again", merge=True)["check"]["same_tokens"] == 1
    (tmp_path / "adapter" / "adapter_model.safetensors").unlink()
    with pytest.raises(grape.GrapeError, match=r"adapter_model.safetensors can't be loaded"):
        grape.load(tmp_path / "adapter")


def test_an_export_that_acts_otherwise_isnt_written(speck, tmp_path, monkeypatch):
    version = adapted(speck, 0.1)
    monkeypatch.setattr("grape_vla.policies.vla.network.Delta.added_to", lambda _, weight: weight.float())
    with pytest.raises(grape.GrapeError, match="doesn't act as the version does"):
        grape.export(version, tmp_path / "out" / "merged", merge=True)
    assert not any((tmp_path / "out").iterdir())


def test_a_small_update_isnt_rounded_away_by_default(speck, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to(disk)
    exported = grape.export(adapted(speck, 0.001), tmp_path / "link", merge=True)
    assert describe(str(disk)).summary == "disk for rover"
    assert (exported["precision"], exported["lost_in_bfloat16"] > 0.8) == ("float32", True)
