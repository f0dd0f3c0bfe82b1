"""Checkpoints of OpenVLA's architecture at any size, with random weights and a tokenizer of whole words."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from grape_vla.policies.vla.openvla.model import OpenVla

FIXTURE = Path(__file__).parents[1] / "tests" / "openvla-parity"
_PATCH = 14


@dataclass(frozen=True)
class Size:
    """Each part is its width, depth and MLP's width."""

    dino: tuple[int, int, int]
    siglip: tuple[int, int, int]
    llama: tuple[int, int, int]
    heads: int
    image: int = 224


FULL = Size((1024, 24, 4096), (1152, 27, 4304), (4096, 32, 11008), heads=32)


def write_tokenizer(folder: Path, sentences: Iterable[str]) -> None:
    split = pre_tokenizers.Whitespace()
    text = " ".join(["In: What action should the robot take to ?\nOut:", *sentences])
    words = ["<unk>", "<s>", "</s>", *sorted({word for word, _ in split.pre_tokenize_str(text)})]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = split
    tokenizer.add_special_tokens(words[:3])
    tokenizer.save(str(folder / "tokenizer.json"))


def _shapes(size: Size) -> dict[str, tuple[int, ...]]:
    """Those that the model reads its sizes from."""
    joined, words = size.dino[0] + size.siglip[0], size.llama[0]
    widths = (joined, 4 * joined, words, words)
    shapes: dict[str, tuple[int, ...]] = {
        f"projector.fc{at}.weight": (widths[at], widths[at - 1]) for at in (1, 2, 3)
    }
    for name, (width, depth, hidden) in (("featurizer", size.dino), ("fused_featurizer", size.siglip)):
        tower: dict[str, tuple[int, ...]] = {
            "patch_embed.proj.weight": (width, 3, _PATCH, _PATCH),
            "pos_embed": (1, (size.image // _PATCH) ** 2, width),
        }
        tower |= {f"blocks.{at}.mlp.fc1.weight": (hidden, width) for at in range(depth)}
        if name == "featurizer":
            tower |= {"cls_token": (1, 1, width), "reg_token": (1, 4, width)}
            tower |= {f"blocks.{at}.ls1.scale_factor": (width,) for at in range(depth)}
        shapes |= {f"vision_backbone.{name}.{part}": shape for part, shape in tower.items()}
    return shapes


def build(folder: Path, size: Size, dataset: str, dimensions: int, sentences: Iterable[str]) -> OpenVla:
    """Writes all but the weights. The dataset's actions go from -1 to 1."""
    folder.mkdir(parents=True, exist_ok=True)
    config, pixels = (
        json.loads((FIXTURE / f"{name}.json").read_bytes()) for name in ("config", "preprocessor_config")
    )
    keys = (
        "hidden_size",
        "num_hidden_layers",
        "intermediate_size",
        "num_attention_heads",
        "num_key_value_heads",
    )
    config["text_config"] |= zip(keys, (*size.llama, size.heads, size.heads), strict=True)
    config["norm_stats"] = {dataset: {"action": {"q01": [-1] * dimensions, "q99": [1] * dimensions}}}
    config["image_sizes"] = square = [size.image] * 2
    pixels["input_sizes"] = [[3, *square]] * 2
    for resize, crop in zip(pixels["tvf_resize_params"], pixels["tvf_crop_params"], strict=True):
        resize["size"] = crop["output_size"] = square
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))
    write_tokenizer(folder, sentences)
    shapes = _shapes(size)
    model = OpenVla(folder, shapes)
    for name, parameter in model.named_parameters():
        if name.endswith(("pos_embed", "_token")):
            torch.nn.init.normal_(parameter, std=0.2)
    return model


def save(model: OpenVla, folder: Path, dtype: torch.dtype = torch.float32) -> None:
    """In three shards, as the released model is. Each tower's last block is never run, so it is a copy."""
    weights = model.state_dict()
    for name, tower in model.vision_backbone.items():
        blocks = list(tower.get_submodule("blocks").children())
        weights |= blocks[-1].state_dict(prefix=f"vision_backbone.{name}.blocks.{len(blocks)}.")
    places = {name: f"model-0000{at % 3 + 1}-of-00003.safetensors" for at, name in enumerate(weights)}
    for shard in set(places.values()):
        held = {
            name: each.to("cpu", dtype, copy=True) for name, each in weights.items() if places[name] == shard
        }
        save_file(held, folder / shard, {"format": "pt"})
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
