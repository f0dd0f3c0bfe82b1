"""Two vision towers, a projector and Llama 2."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from accelerate import init_empty_weights
from PIL.Image import Image
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

from grape_vla.errors import GrapeError
from grape_vla.policies.vla.bases import CONFIG, read_json, shards
from grape_vla.policies.vla.manifest import Behaviour
from grape_vla.policies.vla.network import Seen
from grape_vla.policies.vla.openvla.inputs import Inputs
from grape_vla.policies.vla.openvla.towers import Shapes, Tower, under

_TOWERS = ("featurizer", "fused_featurizer")


class OpenVla(nn.Module):
    def __init__(self, folder: Path, shapes: Shapes) -> None:
        """With random weights."""
        super().__init__()
        self.inputs = Inputs(folder)
        self.vocabulary = self.inputs.vocabulary
        towers = {name: Tower(under(shapes, f"vision_backbone.{name}.")) for name in _TOWERS}
        self.vision_backbone = nn.ModuleDict(towers)
        sizes = {name: shapes[f"projector.{name}.weight"] for name in ("fc1", "fc2", "fc3")}
        self.projector = nn.ModuleDict({name: nn.Linear(size[1], size[0]) for name, size in sizes.items()})
        config = LlamaConfig.from_dict(read_json(folder / CONFIG)["text_config"], attn_implementation="sdpa")
        self.language_model = LlamaForCausalLM(config)

    @classmethod
    def load(cls, folder: Path, dtype: torch.dtype, device: torch.device) -> Self:
        """Each tensor goes straight to its device, so there is never a second copy of the model."""
        files = [safe_open(path, "pt") for path in shards(folder)]
        owners = {name: file for file in files for name in file.keys()}  # noqa: SIM118 (not a dict)
        with init_empty_weights():
            model = cls(folder, {name: file.get_slice(name).get_shape() for name, file in owners.items()})
        # Copied, since a mapped file that is overwritten would change the weights.
        weights = {
            name: owners[name].get_tensor(name).to(device, dtype, copy=True) for name in model.state_dict()
        }
        if spare := sorted(name for name in owners.keys() - weights.keys() if not _is_unused(name)):
            raise GrapeError(f"{folder} has weights that OpenVLA doesn't, such as {spare[0]}.")
        model.load_state_dict(weights, assign=True)
        return model.to(device)

    @property
    def module(self) -> nn.Module:
        return self

    @property
    def layers(self) -> nn.ModuleList:
        layers: nn.ModuleList = self.language_model.model.layers
        return layers

    def features(self, pixels: Tensor) -> Tensor:
        halves = pixels.to(self.language_model.device, self.language_model.dtype).split(3, dim=1)
        return torch.cat(
            [self.vision_backbone[name](half) for name, half in zip(_TOWERS, halves, strict=True)], -1
        )

    def project(self, features: Tensor) -> Tensor:
        first, second, third = self.projector.values()
        projected: Tensor = third(F.gelu(second(F.gelu(first(features)))))
        return projected

    def read(
        self, pictures: Sequence[Sequence[Image]], instructions: Sequence[str], behaviour: Behaviour
    ) -> list[Seen]:
        features = self.features(torch.from_numpy(self.inputs.pixels([only for (only,) in pictures]))).cpu()
        prompts = {text: torch.tensor(self.inputs.prompt(text)) for text in set(instructions)}
        return [Seen(prompts[text], row, {}) for text, row in zip(instructions, features, strict=True)]

    def _opening(self, seen: Sequence[Seen]) -> tuple[Tensor, Tensor]:
        """Embeddings, with the image after the first token, and their mask. Padding goes on the left."""
        device = self.language_model.device
        patches = self.project(torch.stack([each.features for each in seen]).to(device))
        prompts = nn.utils.rnn.pad_sequence([each.prompt[1:] for each in seen], True, -1, "left")
        ids = torch.cat([torch.stack([each.prompt[:1] for each in seen]), prompts], 1).to(device)
        words = self.language_model.model.embed_tokens(ids.clamp(min=0))
        mask = F.pad(ids >= 0, (patches.shape[1], 0), value=True)
        return torch.cat([words[:, :1], patches.to(words.dtype), words[:, 1:]], 1), mask

    def _run(self, embeddings: Tensor, mask: Tensor, cache: Any = None) -> Tensor:
        positions = (mask.cumsum(1) - 1)[:, -embeddings.shape[1] :]
        hidden: Tensor = self.language_model.model(
            inputs_embeds=embeddings,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state
        return hidden

    def _head(self, hidden: Tensor, tokens: range) -> Tensor:
        rows: Tensor = self.language_model.lm_head.weight[tokens.start : tokens.stop]
        with torch.autocast(hidden.device.type, enabled=False):  # Rounded logits would tie.
            return hidden.float() @ rows.float().T

    def logits(self, seen: Sequence[Seen], ids: Tensor, tokens: range) -> Tensor:
        opening, mask = self._opening(seen)
        earlier = self.language_model.model.embed_tokens(ids[:, :-1].to(mask.device))
        hidden = self._run(torch.cat([opening, earlier], 1), F.pad(mask, (0, earlier.shape[1]), value=True))
        return self._head(hidden[:, -ids.shape[1] :], tokens)

    def generate(self, seen: Sequence[Seen], noise: Tensor, tokens: range) -> Tensor:
        (embeddings, mask), cache = self._opening(seen), DynamicCache(config=self.language_model.config)
        steps = []
        for luck in noise.to(mask.device).unbind(1):
            steps.append(logits := self._head(self._run(embeddings, mask, cache)[:, -1], tokens))
            embeddings = self.language_model.model.embed_tokens(tokens.start + (logits + luck).argmax(-1))[
                :, None
            ]
            mask = F.pad(mask, (0, 1), value=True)
        return torch.stack(steps, 1)


def _is_unused(name: str) -> bool:
    """The towers' last blocks, norms and pooling; and the rotary tables that old checkpoints hold."""
    parts = name.split(".")
    tail = parts[0] == "vision_backbone" and parts[2] in ("blocks", "norm", "attn_pool")
    return (tail and "lora" not in name) or parts[-1] == "inv_freq"
