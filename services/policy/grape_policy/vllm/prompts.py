"""An observation as vLLM takes it: token ids, and pictures as PNG."""

import io
import threading
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image

from grape_vla.errors import GrapeError
from grape_vla.policies.vla import image_text
from grape_vla.policies.vla.bases import CONFIG, read_json
from grape_vla.policies.vla.openvla import inputs as openvla

_PATCH = 14
# vLLM has these built in, and never reads the checkpoint's.
_NORMALISATION = [
    ([0.484375, 0.455078125, 0.40625], [0.228515625, 0.2236328125, 0.224609375]),
    ([0.5] * 3, [0.5] * 3),
]


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    pictures: Sequence[Image.Image]
    expanded: list[int]
    """What training reads, and so what vLLM must make of `ids` when it puts the images' tokens in."""

    def fields(self) -> dict[str, Any]:
        parts = [{"type": "image_url", "url": _url(each)} for each in self.pictures]
        return {"token_ids": self.ids, "content_parts": parts}


def _url(picture: Image.Image) -> str:
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"


class OpenVlaPrompts:
    """vLLM puts the image after the first token, and adds nothing else. Its resize finds nothing to do."""

    def __init__(self, folder: Path) -> None:
        self._inputs = openvla.Inputs(folder)
        self.vocabulary = self._inputs.vocabulary
        config, pixels = read_json(folder / CONFIG), read_json(folder / "preprocessor_config.json")
        side, (dino, siglip) = config["image_sizes"][0], pixels["tvf_resize_params"]
        if (
            [(each["mean"], each["std"]) for each in pixels["tvf_normalize_params"]] != _NORMALISATION
            or any(each["output_size"] != [side, side] for each in pixels["tvf_crop_params"])
            or dino != siglip
        ):
            raise GrapeError(f"{folder} prepares images otherwise than vLLM does. Unset GRAPE_VLLM_URL.")
        self._image = [config.get("image_token_index", 32000)] * (side // _PATCH) ** 2

    def of(self, pictures: Sequence[Image.Image], instruction: str, size: int | None) -> Prompt:
        ids, (picture,) = self._inputs.prompt(instruction), pictures
        return Prompt(ids, [self._inputs.resized(picture)], [ids[0], *self._image, *ids[1:]])


class ImageTextPrompts:
    """vLLM expands each image's one placeholder, with its own copy of the model's processor."""

    def __init__(self, folder: Path) -> None:
        self._inputs, self._turn = image_text.Inputs(folder), threading.Lock()
        self.vocabulary = self._inputs.vocabulary
        self._ids = lru_cache(256)(self._tokenize)

    def _tokenize(
        self, instruction: str, shapes: tuple[tuple[int, int], ...], size: int | None
    ) -> tuple[list[int], list[int]]:
        with self._turn:  # A call changes the processor's settings.
            text, tokenizer = self._inputs.text(instruction, len(shapes)), self._inputs.processor.tokenizer
            blanks = [Image.new("RGB", shape) for shape in shapes]
            expanded = self._inputs.of(blanks, instruction, size)["input_ids"][0].tolist()
            ids = tokenizer(text, add_special_tokens=False)["input_ids"]
        adds_one = expanded[0] == tokenizer.bos_token_id != ids[0]
        return expanded[:adds_one] + ids, expanded

    def of(self, pictures: Sequence[Image.Image], instruction: str, size: int | None) -> Prompt:
        if size:
            pictures = [each.resize((size, size), Image.Resampling.BICUBIC) for each in pictures]
        ids, expanded = self._ids(instruction, tuple(each.size for each in pictures), size)
        return Prompt(ids, pictures, expanded)
