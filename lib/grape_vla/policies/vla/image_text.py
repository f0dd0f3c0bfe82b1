"""Any image-text model of transformers. Its rarest words stand for actions, as in OpenVLA."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image, Resampling
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils._pytree import tree_map_only
from transformers import GenerationConfig
from transformers.modeling_outputs import BaseModelOutputWithPooling

from grape_vla.errors import GrapeError
from grape_vla.models.loading import pretrained
from grape_vla.policies.vla.manifest import Behaviour
from grape_vla.policies.vla.network import Seen

_FEATURES = ("pooler_output", "deepstack_features")


def _joined(parts: Sequence[Any]) -> Any:
    """Rows' features: a tensor or a list with an entry for each image, or a list of those for each layer."""
    if isinstance(parts[0], Tensor):
        return torch.cat(list(parts))
    if isinstance(parts[0][0], Tensor):
        return [image for part in parts for image in part]
    return [_joined(layer) for layer in zip(*parts, strict=True)]


class Inputs:
    """The prompt and the pixels, which need no weights."""

    def __init__(self, folder: Path) -> None:
        self.processor = pretrained("AutoProcessor", str(folder))
        tokenizer = self.processor.tokenizer
        added = tokenizer.added_tokens_decoder
        self.vocabulary: int = tokenizer.vocab_size
        while self.vocabulary - 1 in added:
            self.vocabulary -= 1
        self._marks = re.compile("|".join(re.escape(each.content) for each in added.values() if each.special))
        self._tile = getattr(self.processor.image_processor, "max_image_size", None)
        self._tile_tokens = getattr(self.processor, "image_seq_len", 0)

    def text(self, instruction: str, images: int) -> str:
        """An instruction's "<image>" is text."""
        words = self._marks.sub(lambda mark: " ".join(mark[0]), instruction.lower())
        question = f"What action should the robot take to {words}?"
        if not self.processor.chat_template:
            return str(self.processor.image_token * images + question)
        content = [*[{"type": "image"}] * images, {"type": "text", "text": question}]
        chat = [{"role": "user", "content": content}]
        return str(self.processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False))

    def _options(self, size: int | None) -> dict[str, Any]:
        """Idefics3 and SmolVLM would blow each frame up into 17 tiles."""
        if not isinstance(self._tile, Mapping):
            return {}
        full = self._tile["longest_edge"]
        tokens, spare = divmod(self._tile_tokens * (size or full) ** 2, full**2)
        if spare or not (tokens**0.5).is_integer():
            raise GrapeError(
                f"This model's image size must be a multiple of {full // self._tile_tokens**0.5:.0f}."
            )
        self.processor.image_seq_len = tokens
        edge = {"longest_edge": size or full}
        return {"do_image_splitting": False, "size": edge, "max_image_size": edge}

    def of(self, pictures: Sequence[Image], instruction: str, size: int | None) -> dict[str, Tensor]:
        if size:
            pictures = [each.resize((size, size), Resampling.BICUBIC) for each in pictures]
        text, begin = self.text(instruction, len(pictures)), self.processor.tokenizer.bos_token
        options = self._options(size) | (
            {"add_special_tokens": False} if begin and text.startswith(begin) else {}
        )
        made = self.processor(text=[text], images=[list(pictures)], return_tensors="pt", **options)
        return {name: value for name, value in made.items() if name not in ("attention_mask", "labels")}


class ImageText:
    def __init__(self, folder: Path, dtype: torch.dtype, device: torch.device) -> None:
        self.inputs = Inputs(folder)
        self.vocabulary = self.inputs.vocabulary
        self.module = pretrained("AutoModelForImageTextToText", str(folder), dtype=dtype, device_map=device)
        takes = inspect.signature(self.module.forward).parameters
        if self.module.config.is_encoder_decoder or "mm_encoder_outputs" not in takes:
            raise GrapeError(
                f"{type(self.module).__name__} isn't supported: it must be a decoder that takes its image "
                "features ready-made."
            )
        self.module.generation_config = GenerationConfig()  # A penalty or a stop word would change actions.
        self.layers: nn.ModuleList = self.module.get_decoder().layers
        self._see = self.module.base_model.get_image_features
        self._visual = set(inspect.signature(self._see).parameters)

    def read(
        self, pictures: Sequence[Sequence[Image]], instructions: Sequence[str], behaviour: Behaviour
    ) -> list[Seen]:
        seen = []
        for row, instruction in zip(pictures, instructions, strict=True):
            inputs = self.inputs.of(row, instruction, behaviour.image_size)
            visual = {
                name: value.to(self.module.device) for name, value in inputs.items() if name in self._visual
            }
            output = self._see(**visual, return_dict=True)
            features = {name: output[name] for name in _FEATURES if output.get(name) is not None}
            prompt = inputs.pop("input_ids")[0]
            extras = {name: value for name, value in inputs.items() if not name.startswith("pixel_")}
            seen.append(Seen(prompt, tree_map_only(Tensor, Tensor.cpu, features), extras))
        return seen

    def _batch(self, seen: Sequence[Seen], earlier: Tensor) -> dict[str, Any]:
        ids = torch.cat([torch.stack([each.prompt for each in seen]), earlier], 1)
        batch: dict[str, Any] = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        for name in seen[0].extras:
            batch[name] = torch.cat([each.extras[name] for each in seen])
            if name.endswith("token_type_ids"):  # PaliGemma marks what is read causally; others mark images.
                causal = int(self.module.config.model_type == "paligemma")
                batch[name] = F.pad(batch[name], (0, earlier.shape[1]), value=causal)
        features = {name: _joined([each.features[name] for each in seen]) for name in seen[0].features}
        batch, features = tree_map_only(Tensor, lambda each: each.to(self.module.device), (batch, features))
        output = BaseModelOutputWithPooling()
        for name, value in features.items():
            output[name] = value
        return {**batch, "mm_encoder_outputs": {"image": output}}

    def _by_length(self, seen: Sequence[Seen], run: Callable[[list[int]], Tensor]) -> Tensor:
        """Models differ in how they number padded positions, so prompts of one length go together."""
        rows: dict[int, list[int]] = {}
        for row, each in enumerate(seen):
            rows.setdefault(len(each.prompt), []).append(row)
        order = torch.tensor([row for alike in rows.values() for row in alike]).argsort()
        return torch.cat([run(alike) for alike in rows.values()])[order]

    def logits(self, seen: Sequence[Seen], ids: Tensor, tokens: range) -> Tensor:
        def run(rows: list[int]) -> Tensor:
            batch = self._batch([seen[row] for row in rows], ids[rows, :-1])
            logits: Tensor = self.module(**batch, use_cache=False, logits_to_keep=ids.shape[1]).logits
            return logits[:, -ids.shape[1] :, tokens.start : tokens.stop].float()

        return self._by_length(seen, run)

    def generate(self, seen: Sequence[Seen], noise: Tensor, tokens: range) -> Tensor:
        def run(rows: list[int]) -> Tensor:
            steps: list[Tensor] = []

            def choose(_: Tensor, scores: Tensor) -> Tensor:
                logits = scores[:, tokens.start : tokens.stop].float().clone()
                chosen = tokens.start + (logits + noise[rows, len(steps)].to(logits.device)).argmax(-1)
                steps.append(logits)
                return torch.zeros_like(scores).scatter_(1, chosen[:, None], 1)

            batch = self._batch([seen[row] for row in rows], torch.zeros(len(rows), 0, dtype=torch.long))
            self.module.generate(
                **batch, max_new_tokens=noise.shape[1], logits_processor=[choose], use_cache=True
            )
            return torch.stack(steps, 1)

        return self._by_length(seen, run)
