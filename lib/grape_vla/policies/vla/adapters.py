"""One copy of a base model in a process, on which each version is a LoRA adapter."""

import gc
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary, finalize

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from grape_vla.errors import GrapeError
from grape_vla.policies.vla.bases import find_base
from grape_vla.policies.vla.manifest import Manifest
from grape_vla.policies.vla.network import Delta, Network

_PREFIX = "base_model.model."  # Of each name in peft's files.
_TOO_LARGE_TO_WIDEN = 4 << 30


def _load_network(manifest: Manifest, folder: Path, dtype: torch.dtype, device: torch.device) -> Network:
    from grape_vla.policies.vla.image_text import ImageText
    from grape_vla.policies.vla.openvla.model import OpenVla

    try:
        load = OpenVla.load if manifest.family == "openvla" else ImageText
        return load(folder, dtype, device)
    except torch.OutOfMemoryError:
        raise GrapeError(f"The GPU has too little free memory for {folder}.") from None
    except KeyError as error:
        raise GrapeError(f"{folder} is not a whole checkpoint: it lacks {error}.") from None
    except (SafetensorError, RuntimeError, ValueError, TypeError, ImportError) as error:
        raise GrapeError(f"{folder} can't be loaded: {error}") from error


class Shared:
    def __init__(self, manifest: Manifest, dtype: torch.dtype, device: torch.device) -> None:
        self.folder, self.dtype, self.device = find_base(manifest.base), dtype, device
        self.network = network = _load_network(manifest, self.folder, dtype, device)
        network.module.eval().requires_grad_(False)
        inside = set(network.layers.modules())
        self.targets = [
            name
            for name, module in network.module.named_modules()
            if module in inside and isinstance(module, nn.Linear)
        ]
        for layer in network.layers:
            layer.forward = partial(self._maybe_recomputed, layer.forward)
        self.recompute = False
        """Gradient checkpointing: backward runs each layer again, and its activations aren't kept."""
        self._turn, self._names = threading.RLock(), (f"version{number}" for number in count())
        self._active: str | None = None
        self.retired: list[str] = []

    def _maybe_recomputed(self, forward: Callable[..., Any], *args: Any, **options: Any) -> Any:
        if self.recompute and torch.is_grad_enabled():
            return checkpoint(partial(forward, **options), *args, use_reentrant=False)
        return forward(*args, **options)

    def _adapted(self) -> Iterator[tuple[str, Any]]:
        found = ((name, self.network.module.get_submodule(name)) for name in self.targets)
        return ((name, layer) for name, layer in found if isinstance(layer, LoraLayer))

    def _activate(self, name: str | None) -> None:
        for _, layer in self._adapted():
            layer.set_adapter([name] if name else [])
        self._active = name

    @contextmanager
    def using(self, adapter: "Adapter | None") -> Iterator[Network]:
        """The adapter stays active afterwards, as a backward pass needs."""
        name = adapter.name if adapter else None
        with self._turn, torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            if name != self._active:
                self._activate(name)
            yield self.network

    def add(self, config: LoraConfig) -> tuple[str, dict[str, nn.Parameter]]:
        """A new adapter's name, and its parameters under their names in peft's files."""
        with self._turn, warnings.catch_warnings(action="ignore"):  # peft warns of a second adapter.
            module: Any = self.network.module
            while self.retired:
                module.peft_config.pop(old := self.retired.pop())
                for _, layer in self._adapted():
                    layer.delete_adapter(old)
            inject_adapter_in_model(config, module, name := next(self._names))
            parameters = {}
            for target, layer in self._adapted():
                layer.cast_input_dtype_enabled = False
                for half in ("lora_A", "lora_B"):  # In half precision, small steps would be lost.
                    parameters[f"{_PREFIX}{target}.{half}.weight"] = getattr(layer, half)[name].float().weight
            module.eval()
            self._activate(name)
        return name, parameters


class Adapter:
    def __init__(self, shared: Shared, rank: int, weights: Mapping[str, Tensor] | None = None) -> None:
        """Without weights it changes nothing yet, and starts the same in every process."""
        self.config = LoraConfig(r=rank, lora_alpha=rank, target_modules=list(shared.targets))
        self.name, self.parameters = shared.add(self.config)
        finalize(self, shared.retired.append, self.name)
        shapes = {name: parameter.shape for name, parameter in self.parameters.items()}
        if weights is not None and {name: tensor.shape for name, tensor in weights.items()} != shapes:
            raise GrapeError(f"The adapter's tensors aren't those of a LoRA of rank {rank} on its base.")
        generator = torch.Generator().manual_seed(0)
        for name, parameter in self.parameters.items():
            if weights is not None:
                parameter.data.copy_(weights[name])
            elif ".lora_A." in name:
                parameter.data.copy_(torch.randn(shapes[name], generator=generator) / shapes[name][1] ** 0.5)

    def deltas(self) -> dict[str, Delta]:
        """By the name of the weight that each changes."""
        return {
            name.removeprefix(_PREFIX).replace(".lora_A.", "."): Delta(
                down.detach(), self.parameters[name.replace(".lora_A.", ".lora_B.")].detach()
            )
            for name, down in self.parameters.items()
            if ".lora_A." in name
        }


_loaded: WeakValueDictionary[object, Shared] = WeakValueDictionary()
_loading = threading.Lock()


def free_unused() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def shared_base(manifest: Manifest) -> Shared:
    """On the current GPU, if there is one."""
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda", torch.cuda.current_device()) if on_gpu else torch.device("cpu")
    if (precision := manifest.behaviour.precision) == "auto":
        halved = manifest.base.heavy if on_gpu else manifest.base.size > _TOO_LARGE_TO_WIDEN
        precision = "bfloat16" if halved else "float32"
    key = (manifest.base, precision, device)
    with _loading:
        if (shared := _loaded.get(key)) is None:
            free_unused()
            shared = _loaded[key] = Shared(manifest, getattr(torch, precision), device)
    return shared
