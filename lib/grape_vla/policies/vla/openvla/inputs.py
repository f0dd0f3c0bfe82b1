"""OpenVLA's prompt and pixels. Neither needs its weights."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tokenizers import Tokenizer

from grape_vla.errors import GrapeError
from grape_vla.policies.vla.bases import CONFIG, read_json

_BEGIN, _SPACE = 1, 29871  # Llama 2's ids. In training, a lone space always came before the action.


def finished(prompt: Sequence[int]) -> list[int]:
    return [*prompt] if prompt[-1] == _SPACE else [*prompt, _SPACE]


class Inputs:
    def __init__(self, folder: Path) -> None:
        self._settings = read_json(folder / "preprocessor_config.json")
        config, path = read_json(folder / CONFIG), folder / "tokenizer.json"
        try:
            self._tokenizer = Tokenizer.from_str(json.dumps(read_json(path)))
        except Exception as error:  # It raises nothing narrower.
            raise GrapeError(
                f"The tokenizer is missing or damaged. Copy it from OpenVLA's folder. {error}"
            ) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # An instruction's "</s>" is text.
        self.vocabulary: int = config.get("text_config", {}).get("vocab_size", 32064) - config.get(
            "pad_to_multiple_of", 64
        )

    def prompt(self, instruction: str) -> list[int]:
        text = f"In: What action should the robot take to {instruction.lower()}?\nOut:"
        return finished([_BEGIN, *self._tokenizer.encode(text, add_special_tokens=False).ids])

    def resized(self, picture: Image.Image, tower: int = 0) -> Image.Image:
        settings = self._settings
        if settings.get("tvf_do_letterbox"):
            border = tuple((max(picture.size) - side) // 2 for side in picture.size)
            picture = ImageOps.expand(picture, border, tuple(settings["tvf_letterbox_fill"]))
        resize = settings["tvf_resize_params"][tower]
        if isinstance(size := resize["size"], int):  # Of the shorter side.
            size = [int(size * side / min(picture.size)) for side in reversed(picture.size)]
        picture = picture.resize((size[1], size[0]), resize["interpolation"])
        height, width = settings["tvf_crop_params"][tower]["output_size"]
        left, top = round((picture.width - width) / 2), round((picture.height - height) / 2)
        return picture.crop((left, top, left + width, top + height))

    def pixels(self, pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
        """(rows, 6, height, width). The model learned on these rounded constants, not `means` and `stds`."""
        towers = []
        for tower, normal in enumerate(self._settings["tvf_normalize_params"]):
            rgb = np.stack([np.asarray(self.resized(each, tower)) for each in pictures]).astype(np.float32)
            towers.append((rgb / 255 - np.float32(normal["mean"])) / np.float32(normal["std"]))
        return np.concatenate(towers, axis=-1, dtype=np.float32).transpose(0, 3, 1, 2)
