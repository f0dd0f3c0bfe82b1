"""Writes a base with its adapter merged in, as its own family's tools expect it."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from grape_vla.models.loading import pretrained
from grape_vla.options import Precision
from grape_vla.policies.vla.bases import BESIDE, CONFIG, INDEX, read_json, read_merged, shards
from grape_vla.policies.vla.describing import STATISTICS, scale_of, statistics
from grape_vla.policies.vla.manifest import MERGED, MOST_LOST, Merged
from grape_vla.policies.vla.network import Delta
from grape_vla.policies.vla.policy import VlaPolicy


@torch.no_grad()
def share_lost(changes: Iterable[tuple[Tensor, Delta]], dtype: torch.dtype) -> float:
    """The error that rounding the merged weights makes, as a share of the adapter's change to them."""
    error = change = 0.0
    for weight, delta in changes:
        merged = delta.added_to(weight)
        error += float((merged.to(dtype).float() - merged).square().sum())
        change += float((merged - weight).square().sum())
    return float((error / change) ** 0.5) if change else 0.0


def lost_in(policy: VlaPolicy, dtype: torch.dtype) -> float:
    module, deltas = policy.shared.network.module, policy.adapter.deltas() if policy.adapter else {}
    weights = (module.get_parameter(name.replace(".weight", ".base_layer.weight")) for name in deltas)
    return share_lost(zip(weights, deltas.values(), strict=True), dtype)


def safe_precision(policy: VlaPolicy) -> Precision:
    """bfloat16 has 8 bits, and can round most of a small update away."""
    halved = policy.shared.dtype == torch.bfloat16 and lost_in(policy, torch.bfloat16) <= MOST_LOST
    return "bfloat16" if halved else "float32"


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _openvla(policy: VlaPolicy, deltas: dict[str, Delta], precision: str, folder: Path) -> None:
    """Shard by shard, which also keeps the tensors that only the official class loads."""
    places, size = {}, 0
    for path in shards(policy.folder):
        weights = load_file(path)
        for name, weight in weights.items():
            merged = deltas.pop(name).added_to(weight) if name in deltas else weight
            weights[name] = merged.to(getattr(torch, precision))
            places[name], size = path.name, size + weights[name].nbytes
        save_file(weights, folder / path.name, {"format": "pt"})
    assert not deltas
    if len(set(places.values())) > 1 or (policy.folder / INDEX).exists():
        _write_json(folder / INDEX, {"metadata": {"total_size": size}, "weight_map": places})
    known, key, scale = statistics(policy.folder), policy.behaviour.unnorm_key, policy.behaviour.scale
    if key not in known or scale_of(known, key) != scale:
        known[key] = {"action": scale.model_dump()}
    config = read_json(policy.folder / CONFIG)
    config["text_config"]["torch_dtype"] = precision
    _write_json(folder / CONFIG, config | {"norm_stats": known, "torch_dtype": precision})
    _write_json(folder / STATISTICS, known)


def _transformers(policy: VlaPolicy, deltas: dict[str, Delta], precision: str, folder: Path) -> None:
    model = pretrained("AutoModelForImageTextToText", str(policy.folder), dtype=getattr(torch, precision))
    for name, delta in deltas.items():
        weight = model.get_parameter(name)
        weight.copy_(delta.added_to(weight))
    model.save_pretrained(folder)
    _write_json(
        folder / STATISTICS, {policy.behaviour.unnorm_key: {"action": policy.behaviour.scale.model_dump()}}
    )


@torch.no_grad()
def write_merged(policy: VlaPolicy, precision: Precision, folder: Path) -> None:
    """The base's files are read afresh and never changed, so no adapter can be added twice."""
    for path in policy.folder.iterdir():
        if path.is_file() and path.name.endswith(BESIDE) and path.name != INDEX:
            shutil.copyfile(path, folder / path.name)
    write = _openvla if policy.manifest.family == "openvla" else _transformers
    write(policy, policy.adapter.deltas() if policy.adapter else {}, precision, folder)
    earlier = read_merged(policy.folder)
    note = Merged(
        behaviour=policy.behaviour.model_copy(update={"precision": precision}),
        bases=(*(earlier.bases if earlier else ()), policy.manifest.base.sha256),
    )
    _write_json(folder / MERGED, note.model_dump(mode="json"))
