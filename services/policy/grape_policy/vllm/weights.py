"""A version's weights, checked against its base and written as vLLM reads them. No network is loaded."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save_file
from torch import Tensor, nn

from grape_policy.vllm.shelf import PREFIX
from grape_vla.errors import GrapeError
from grape_vla.models.loading import pretrained
from grape_vla.policies.vla.bases import shards
from grape_vla.policies.vla.manifest import Manifest
from grape_vla.policies.vla.merging import share_lost
from grape_vla.policies.vla.network import Delta
from grape_vla.policies.vla.policy import ADAPTER

_PIECE = 1 << 30  # Bytes of merged weights in memory at once.


def _key(target: str, half: str) -> str:
    """peft's name for the tensor."""
    return f"base_model.model.{target}.lora_{half}.weight"


def _targets(manifest: Manifest, folder: Path) -> dict[str, tuple[int, ...]]:
    """The shapes of the language model's matrices, by their modules' names."""
    if manifest.family == "openvla":
        return {
            name.removesuffix(".weight"): tuple(file.get_slice(name).get_shape())
            for file in (safe_open(path, "pt") for path in shards(folder))
            for name in file.keys()  # noqa: SIM118 (not a dict)
            if name.startswith("language_model.model.layers.") and name.endswith("_proj.weight")
        }
    from transformers import AutoModelForImageTextToText

    config = pretrained("AutoConfig", str(folder))
    with torch.device("meta"):
        model = AutoModelForImageTextToText.from_config(config)
    inside = {each for each in model.get_decoder().layers.modules() if isinstance(each, nn.Linear)}
    return {name: tuple(each.weight.shape) for name, each in model.named_modules() if each in inside}


class Weights:
    def __init__(self, manifest: Manifest, base: Path, adapter: bytes | None) -> None:
        self.manifest, self._base = manifest, base
        deltas = {} if adapter is None else self._read(adapter)
        self.deltas = deltas if any(each.up.any() for each in deltas.values()) else {}
        """By module. Empty if the version is its base."""
        self._digest = hashlib.sha256(adapter if adapter and self.deltas else b"").hexdigest()
        self._lost: dict[torch.dtype, float] = {torch.float32: 0}

    def _read(self, adapter: bytes) -> dict[str, Delta]:
        try:
            tensors = load(adapter)
        except SafetensorError as error:
            raise GrapeError(f"The checkpoint's {ADAPTER} can't be loaded: {error}") from None
        targets, rank = _targets(self.manifest, self._base), self.manifest.rank
        shapes: dict[str, tuple[int, int]] = {}
        for name, (outputs, inputs) in targets.items():
            shapes |= {_key(name, "A"): (rank, inputs), _key(name, "B"): (outputs, rank)}
        if {name: tuple(each.shape) for name, each in tensors.items()} != shapes:
            raise GrapeError(f"The adapter's tensors aren't those of a LoRA of rank {rank} on its base.")
        return {name: Delta(*(tensors[_key(name, half)].float() for half in "AB")) for name in targets}

    def name(self, form: object = "") -> str:
        """The same for the same content, so that no name ever means two sets of weights."""
        content = f"{self.manifest.base.sha256} {self._digest} {form}"
        return PREFIX + hashlib.sha256(content.encode()).hexdigest()[:32]

    def write_adapter(self, folder: Path) -> None:
        """Under transformers' names, which vLLM maps to its own. The scale is 1, as it is in training."""
        tensors: dict[str, Tensor] = {}
        for name, delta in self.deltas.items():
            tensors |= {_key(name, "A"): delta.down, _key(name, "B"): delta.up}
        save_file(tensors, folder / ADAPTER, {"format": "pt"})
        rank, targets = self.manifest.rank, sorted({name.rpartition(".")[2] for name in self.deltas})
        config = {"peft_type": "LORA", "r": rank, "lora_alpha": rank, "target_modules": targets}
        (folder / "adapter_config.json").write_text(json.dumps(config), encoding="utf-8")

    def _tensors(self) -> Iterator[tuple[str, Tensor, Delta | None]]:
        for path in shards(self._base):
            with safe_open(path, "pt") as file:
                for name in file.keys():  # noqa: SIM118 (not a dict)
                    yield name, file.get_tensor(name), self.deltas.get(name.removesuffix(".weight"))

    def lost_in(self, dtype: torch.dtype) -> float:
        if self.deltas and dtype not in self._lost:
            changed = ((weight, delta) for _, weight, delta in self._tensors() if delta)
            self._lost[dtype] = share_lost(changed, dtype)
        return self._lost.get(dtype, 0)

    def write_merged(self, dtype: torch.dtype, folder: Path) -> None:
        """A reload reads every safetensors file in a folder and nothing else, and casts what it reads."""
        piece: dict[str, Tensor] = {}

        def flush() -> None:
            save_file(piece, folder / f"model-{len(list(folder.iterdir())):05}.safetensors", {"format": "pt"})
            piece.clear()

        for name, weight, delta in self._tensors():
            if sum(each.nbytes for each in piece.values()) >= _PIECE:
                flush()
            piece[name] = delta.added_to(weight).to(dtype) if delta else weight
        flush()
