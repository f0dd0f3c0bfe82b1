"""The two vision transformers, DINOv2 and SigLIP. Their sizes are read from a checkpoint's shapes."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Shapes = Mapping[str, Sequence[int]]

_HEADS = 16  # In both, and no shape shows it.
_EPSILON = 1e-6


def under(shapes: Shapes, prefix: str) -> Shapes:
    return {name.removeprefix(prefix): shape for name, shape in shapes.items() if name.startswith(prefix)}


class _LayerScale(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale_factor = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.scale_factor


class _Block(nn.Module):
    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        hidden, width = shapes["mlp.fc1.weight"]
        self.norm1, self.norm2 = (nn.LayerNorm(width, _EPSILON) for _ in range(2))
        self.attn = nn.ModuleDict({"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)})
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, hidden), "fc2": nn.Linear(hidden, width)})
        scaled = "ls1.scale_factor" in shapes
        self.ls1, self.ls2 = (_LayerScale(width) if scaled else nn.Identity() for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        heads = self.attn["qkv"](self.norm1(x)).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        x = torch.add(x, self.ls1(self.attn["proj"](mixed)))
        return torch.add(x, self.ls2(self.mlp["fc2"](F.gelu(self.mlp["fc1"](self.norm2(x))))))


class Tower(nn.Module):
    """The features are those that leave the second-to-last block, so the last is never built."""

    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.width, channels, patch, _ = shapes["patch_embed.proj.weight"]
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(channels, self.width, patch, patch)})
        self.in_front = [name for name in ("cls_token", "reg_token") if name in shapes]
        for name in self.in_front:
            self.register_parameter(name, nn.Parameter(torch.zeros(*shapes[name])))
        self.pos_embed = nn.Parameter(torch.zeros(*shapes["pos_embed"]))
        depth = len({name.partition(".")[0] for name in under(shapes, "blocks.")})
        self.blocks = nn.Sequential(*(_Block(under(shapes, f"blocks.{at}.")) for at in range(depth - 1)))

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.patch_embed["proj"](pixels).flatten(2).transpose(1, 2) + self.pos_embed
        in_front = [self.get_parameter(name).expand(len(pixels), -1, -1) for name in self.in_front]
        features: Tensor = self.blocks(torch.cat([*in_front, patches], dim=1))
        return features[:, -patches.shape[1] :]
