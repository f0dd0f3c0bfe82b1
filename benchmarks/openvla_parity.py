"""Compares GRAPE's OpenVLA with outputs recorded from the official code: openvla_parity.py FOLDER

tests/openvla-parity is such a folder. Exits with 1 on any mismatch.
"""

import hashlib
import json
import shutil
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from openvla_shaped import write_tokenizer
from PIL import Image
from safetensors.numpy import save_file

from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla.describing import Choices, describe
from grape_vla.policies.vla.network import Seen
from grape_vla.policies.vla.openvla.inputs import finished
from grape_vla.policies.vla.openvla.model import OpenVla
from grape_vla.policies.vla.policy import VlaPolicy

Row = tuple[str, float, float]
"""What was compared, the largest difference, and the tolerance."""


def read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def rebuild(fixture: Path, checkpoint: Path) -> str:
    """Writes the fixture's checkpoint, and returns the hash of its tensors."""
    seed, weights, digest = read(fixture, "expected")["weight_seed"], {}, hashlib.sha256()
    for entry in read(fixture, "tensors"):
        rng = np.random.RandomState(zlib.crc32(f"{seed}:{entry['name']}".encode()))
        tensor = entry["center"] + entry["spread"] * (2 * rng.random_sample(entry["shape"]) - 1)
        if boost := entry.get("boost"):
            tensor[boost["start"] : boost["stop"]] *= boost["factor"]
        weights[entry["name"]] = tensor.astype("<f4")
        digest.update(weights[entry["name"]].tobytes())
    save_file(weights, checkpoint / "model.safetensors", {"format": "pt"})
    for name in ("config.json", "preprocessor_config.json", "dataset_statistics.json"):
        if (fixture / name).exists():
            shutil.copyfile(fixture / name, checkpoint / name)
    write_tokenizer(checkpoint, [])  # The recorded prompts are ids, so it is never used on them.
    return digest.hexdigest()


def _gap(ours: Any, theirs: Any) -> float:
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    return float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else np.inf


@torch.no_grad()
def _compare(fixture: Path, checkpoint: Path, case: Any, expected: Any) -> Iterator[Row]:
    choices = Choices(unnorm_key=case["unnorm_key"], convention="plain", precision="float32")
    policy, within = VlaPolicy(describe(str(checkpoint), choices)), expected["tolerance"]
    network = policy.shared.network
    assert isinstance(network, OpenVla)
    yield "action ids", _gap([policy.tokens.start, policy.tokens.stop], expected["action_token_range"]), 0
    yield "prompt", _gap(prompt := finished(case["input_ids"]), case["model_input_ids"]), 0

    image = np.asarray(Image.open(fixture / case["image"]).convert("RGB"))
    ((picture,),) = policy.pictures(Observations({"image": image[None]}, np.zeros((1, 0)), [""]))
    wanted, resized = case["pixel_values"], network.inputs.resized(picture).tobytes()
    yield "resized image", float(hashlib.sha256(resized).hexdigest() != wanted["resized_rgb_sha256"]), 0
    pixels = network.inputs.pixels([picture])
    exact = pixels[0].astype(float)
    yield "pixels: shape", _gap(exact.shape, wanted["shape"]), 0
    for name, ours in (
        ("channel_mean", exact.mean((1, 2))),
        ("channel_mean_square", (exact**2).mean((1, 2))),
        ("sample_value", exact[*np.transpose(wanted["sample_index"])]),
    ):
        yield f"pixels: {name}", _gap(ours, wanted[name]), within["pixel_values"]

    (features,) = network.features(torch.from_numpy(pixels))
    patches = network.project(features).cpu()
    for name, rows in (("vision_features", features.cpu()), ("projected_patches", patches)):
        yield f"{name}: shape", _gap(rows.shape, case[name]["shape"]), 0
        yield name, _gap(rows[case[name]["patch_index"]], case[name]["rows"]), within[name]
    mean = _gap(patches.mean(0), case["projected_patches"]["mean_over_patches"])
    yield "projected_patches: mean", mean, within["projected_patches"]

    seen, greedy = [Seen(torch.tensor(prompt), features.cpu(), {})], case["greedy"]
    decided = policy.decide(seen, None)
    yield "sampled: tokens", _gap(decided.sampled[0], greedy["token_ids"]), 0
    yield "sampled: action", _gap(decided.actions[0], greedy["action"]), within["action"]
    whole = _gap(decided.log_probs[0], sum(greedy["logprob_action"])) / len(greedy["token_ids"])
    yield "sampled: mean logprob", whole, within["logprob"]
    everything = range(network.language_model.config.vocab_size)
    for part in ("greedy", "teacher_forced"):
        ids = torch.tensor([case[part]["token_ids"]])
        for name, among in (("logprob_action", policy.tokens), ("logprob_full", everything)):
            gap = _gap(policy.token_log_probs(seen, ids, among)[0], case[part][name])
            yield f"{part}: {name}", gap, within["logprob"]
        yield f"{part}: action", _gap(policy.actions(ids.numpy())[0], case[part]["action"]), within["action"]


def compare(fixture: Path) -> list[Row]:
    expected = read(fixture, "expected")
    with TemporaryDirectory() as name:
        rows: list[Row] = [("weights", float(rebuild(fixture, Path(name)) != expected["weights_sha256"]), 0)]
        rows.append(("has a case", float(not expected["cases"]), 0))
        for case in expected["cases"]:
            compared = _compare(fixture, Path(name), case, expected)
            rows += [(f"{case['name']}: {what}", gap, most) for what, gap, most in compared]
    return rows


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        sys.exit(__doc__)
    torch.backends.cudnn.allow_tf32 = False  # The tolerances are float32's.
    try:
        rows = compare(Path(arguments[0]))
    except (OSError, ValueError, KeyError, GrapeError) as error:
        sys.exit(f"{arguments[0]} can't be checked: {error!r}")
    for what, gap, most in rows:
        print(f"{'ok' if gap <= most else 'MISMATCH':9}{what:45}{gap:9.1e} of {most:g}")
    return int(not all(gap <= most for _, gap, most in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
