import json
import shutil
from dataclasses import replace

import numpy as np
import openvla_parity
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file, save_file

from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla import conventions
from grape_vla.policies.vla.bases import base_hash
from grape_vla.policies.vla.describing import Choices, describe
from grape_vla.policies.vla.manifest import Scale
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.suites.tabletop.spec import ACTION_SPEC

TOKENS = range(31744, 32000)
SENTENCES = ["Go", "pick up the black bowl next to the plate and put it away", "drive to the dock"]


def load(folder, unnorm_key="toy_tabletop", **choices):
    return VlaPolicy(describe(str(folder), Choices(unnorm_key=unnorm_key, **choices)))


def scenes():
    blocks = np.random.default_rng(0).integers(256, size=(3, 8, 8, 3), dtype=np.uint8)
    return Observations({"any": blocks.repeat(32, 1).repeat(32, 2)}, np.zeros((3, 0)), SENTENCES)


def test_it_gives_what_the_official_code_gave(recorded, capsys):
    assert openvla_parity.main([str(recorded)]) == 0
    assert capsys.readouterr().out.count("logprob_full") == 4


def test_the_parity_check_fails_on_unrounded_means(recorded, tmp_path, capsys):
    path = shutil.copytree(recorded, tmp_path / "copy") / "preprocessor_config.json"
    settings = json.loads(path.read_text())
    settings["tvf_normalize_params"][0]["mean"] = settings["means"][0]
    path.write_text(json.dumps(settings))
    assert openvla_parity.main([str(path.parent)]) == 1
    assert "MISMATCH wide: greedy: logprob_action" in capsys.readouterr().out


@pytest.mark.parametrize("sampling", [False, True])
@torch.no_grad()
def test_batching_padding_and_the_cache_change_nothing(openvla, sampling):
    def rngs(rows):
        return [np.random.default_rng(row) for row in rows] if sampling else None

    policy = load(openvla)
    seen = policy.encode(scenes())
    assert len({len(each.prompt) for each in seen}) == 3
    together = policy.decide(seen, rngs(range(3)))
    scored = policy.log_likelihood(seen, torch.from_numpy(together.sampled))
    assert scored.numpy() == pytest.approx(together.log_probs, abs=1e-4)
    for row in range(3):
        alone = policy.act(scenes()[row : row + 1], rngs([row]))
        assert alone.sampled[0].tolist() == together.sampled[row].tolist()
        assert alone.log_probs[0] == pytest.approx(together.log_probs[row], abs=1e-4)


@torch.no_grad()
def test_tokens_are_drawn_as_often_as_their_probabilities_say(speck):
    policy = load(speck, "rover")
    policy.shared.network.language_model.lm_head.weight[TOKENS.start :] *= (sharper := 32)
    try:
        seen = policy.encode(scenes()[:1])
        decided = policy.decide(seen * 2000, np.random.default_rng(0).spawn(2000))
    finally:
        policy.shared.network.language_model.lm_head.weight[TOKENS.start :] /= sharper
    _, first, counts = np.unique(decided.sampled, axis=0, return_index=True, return_counts=True)
    expected = 2000 * np.exp(float(decided.log_probs[first[counts.argmax()]]))
    assert 30 < expected < 1500
    assert counts.max() == pytest.approx(expected, abs=4 * expected**0.5)


def test_the_prompt_is_lower_case_and_an_instruction_is_only_text(openvla):
    inputs = load(openvla).shared.network.inputs
    prompt = inputs.prompt("Drive to the DOCK")
    assert (prompt[0], prompt[-1], prompt.count(29871), 0 in prompt) == (1, 29871, 1, False)
    assert 2 not in inputs.prompt("go </s>")


@given(st.lists(st.floats(-3, 3), min_size=2, max_size=2))
def test_an_action_comes_back_within_half_a_bin(action):
    scale = Scale(q01=(-2, 0), q99=(0.5, 1), mask=(True, False))
    ids = scale.encode(np.array(action), TOKENS)
    assert set(ids) <= set(TOKENS)
    error = scale.decode(ids, TOKENS) - np.clip(action, (-2, -1), (0.5, 1))
    assert (np.abs(error) <= np.array([2.5, 2]) / 255 / 2 + 1e-7).all()


def test_a_fine_tuned_checkpoints_statistics_replace_the_configs(openvla, tmp_path):
    with pytest.raises(GrapeError, match=r"--unnorm-key.*toy_drawer, toy_tabletop"):
        describe(str(openvla))
    folder = shutil.copytree(openvla, tmp_path / "tuned")
    action = {"q01": [-0.5] * 7, "q99": [0.5] * 7, "mask": [True] * 6 + [False]}
    (folder / "dataset_statistics.json").write_text(json.dumps({"libero_goal_no_noops": {"action": action}}))
    behaviour = describe(str(folder)).behaviour
    assert behaviour == describe(str(folder), Choices(unnorm_key="libero_goal")).behaviour
    assert (behaviour.convention, behaviour.crop, behaviour.scale.q99[0]) == ("libero", True, 0.5)
    with pytest.raises(GrapeError, match="Unknown unnorm_key 'toy_drawer'"):
        load(folder, "toy_drawer")
    with pytest.raises(GrapeError, match="aren't those that are needed"):
        describe(str(folder), None, replace(conventions.ACTION_SPECS["libero"], gripper="1 opens"))
    with pytest.raises(GrapeError, match="7 dimensions, and the action spec has 4"):
        describe(str(openvla), Choices(unnorm_key="toy_drawer"), ACTION_SPEC)


def test_libero_is_turned_and_its_gripper_is_binary_and_inverted(openvla):
    libero, raw = load(openvla, convention="libero"), scenes()
    turned = replace(raw, images={"any": raw.images["any"][:, ::-1, ::-1]})
    ((picture,), *_), ((plain,), *_) = libero.pictures(raw), libero.as_published(None).pictures(raw)
    assert picture.tobytes() == libero.for_upright_images().pictures(turned)[0][0].tobytes()
    assert picture.getpixel((8, 8)) == pytest.approx(raw.images["any"][0, -9, -9].tolist(), abs=8)
    assert (picture.size, plain.tobytes()) == ((224, 224), raw.images["any"][0].tobytes())
    ids = np.array([[31900] * 6 + [grip] for grip in (31744, 31872)])  # Open, then closed.
    assert libero.actions(ids)[:, -1].tolist() == [-1, 1]
    assert load(openvla, convention="bridge").actions(ids)[:, -1] == pytest.approx([254 / 255, 0])
    assert libero.as_published("toy_drawer").actions(ids) == pytest.approx(
        load(openvla, "toy_drawer").actions(ids)
    )


def test_the_crop_keeps_nine_tenths_of_the_area():
    ramp = np.broadcast_to(np.arange(224, dtype=np.uint8)[None, :, None], (224, 224, 3))
    row = np.asarray(conventions.shown(ramp, "plain", crop=True))[100, :, 0]
    assert row == pytest.approx(223 * ((1 - 0.9**0.5) / 2 + np.linspace(0, 0.9**0.5, 224)), abs=1)


@pytest.mark.parametrize(
    ("changes", "top"),
    [({"tvf_do_letterbox": True, "tvf_letterbox_fill": [127] * 3}, 127), ({}, 255)],
)
def test_a_letterbox_or_a_central_crop_keeps_the_aspect(openvla, tmp_path, changes, top):
    path = shutil.copytree(openvla, tmp_path / "copy") / "preprocessor_config.json"
    settings = json.loads(path.read_text()) | changes
    settings["tvf_resize_params"][0]["size"] = 224
    path.write_text(json.dumps(settings))
    wide = Image.new("RGB", (448, 224), "white")
    wide.paste("black", (0, 0, 100, 224))
    resized = load(path.parent).shared.network.inputs.resized(wide)
    assert (resized.size, resized.getpixel((2, 2))[0]) == ((224, 224), top)


@pytest.mark.parametrize(
    ("config", "files", "said"),
    [
        ({"model_type": "openvla"}, ["action_head--150000_checkpoint.pt"], "OpenVLA-OFT with an L1"),
        ({}, ["action_head--1.pt", "noisy_action_projector--1.pt"], "OpenVLA-OFT with a diffusion"),
        ({"type": "smolvla"}, [], "SmolVLA with a flow"),
        ({"type": "pi05"}, [], "π0.5 with a flow"),
        ({"model_type": "gr00t_n1_5"}, [], "GR00T with a flow"),
        ({"type": "diffusion"}, [], "Diffusion Policy"),
        ({"type": "act"}, [], "ACT with an L1"),
        ({"model_type": "spatialvla"}, [], "'spatialvla', which is neither"),
        ({"model_type": "llava"}, ["pytorch_model.bin"], "Only safetensors"),
        ({"model_type": "llava"}, ["model.safetensors"], "grape sft --model"),
    ],
)
def test_what_cant_be_aligned_is_refused_by_name(tmp_path, config, files, said):
    (tmp_path / "config.json").write_text(json.dumps(config))
    for name in files:
        save_file({}, tmp_path / name)
    with pytest.raises(GrapeError, match=said):
        describe(str(tmp_path))


def test_a_damaged_checkpoint_is_refused_with_the_cause(speck, tmp_path):
    folder = shutil.copytree(speck, tmp_path / "copy")
    weights = load_file(shard := folder / "model-00001-of-00003.safetensors")
    save_file(weights | {"action_head.weight": torch.zeros(1)}, whole := tmp_path / "whole")
    shutil.copyfile(whole, shard)
    with pytest.raises(GrapeError, match=r"weights that OpenVLA doesn't, such as action_head"):
        load(folder, "rover")
    shard.write_bytes(whole.read_bytes()[:-100])
    with pytest.raises(GrapeError, match=r"00001-of-00003.safetensors is damaged or cut short"):
        describe(str(folder))
    shard.unlink()
    with pytest.raises(GrapeError, match="lacks model-00001"):
        load(folder, "rover")


def test_a_base_is_the_same_however_saved_but_not_with_other_settings(speck, tmp_path):
    folder, wanted = shutil.copytree(speck, tmp_path / "copy"), describe(str(speck))
    with pytest.raises(GrapeError, match="--suite SUITE"):
        wanted.behaviour.action_spec.check_is(ACTION_SPEC)
    for name in ("config.json", "preprocessor_config.json", "tokenizer.json"):
        content = json.loads((path := folder / name).read_bytes())
        path.write_text(json.dumps(content | {"version": "2"}))
        assert base_hash(folder) != wanted.base.sha256
        path.unlink()
        with pytest.raises(GrapeError, match=name):
            describe(str(folder))
        path.write_text(json.dumps(content, indent=4), encoding="utf-8-sig", newline="\r\n")
        assert describe(str(folder)).base.sha256 == wanted.base.sha256
