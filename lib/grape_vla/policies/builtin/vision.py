"""The backbone: from pixels, an instruction and the hand's pose, it estimates where things are."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grape_vla.policies.builtin.text import WIDTH

POINTS = ("object", "goal", "obstacle")
STRIDE = 4  # Pixels for each cell of a heat map.
CENTRE, SPREAD = torch.tensor([0.0, 0.63, 0.06]), 0.15  # Of the workspace, in metres.

_CHANNELS = 24


class Percept(NamedTuple):
    heat: Tensor
    """Log-probabilities of each point's cell: (batch, points, cells)."""
    places: Tensor
    """Metres: (batch, points, 3)."""
    present: Tensor
    """Logits: (batch, points)."""
    manner: Tensor
    """The logit that the instruction asks to slide rather than carry: (batch, 1)."""


def cell_centres(size: int) -> Tensor:
    """(cells, 2), rightwards and downwards from -1 to 1, for an image of `size` pixels."""
    cells = size // STRIDE
    axis = (torch.arange(cells) + 0.5) * 2 / cells - 1
    return torch.cartesian_prod(axis, axis).flip(1)


def _convolution(inputs: int, kernel: int, padding: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    # Without normalisation, channels die early on some seeds, and places come out three times less exact.
    layer = nn.Conv2d(inputs, _CHANNELS, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(_CHANNELS))


class Vision(nn.Module):
    cells: Tensor
    centre: Tensor

    def __init__(self, image_size: int) -> None:
        super().__init__()
        self.register_buffer("cells", cell_centres(image_size), persistent=False)
        self.register_buffer("centre", CENTRE, persistent=False)
        self.language = nn.Sequential(nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, 2 * _CHANNELS))
        self.manner = nn.Linear(WIDTH, 1)
        self.stem = _convolution(3, STRIDE + 2, stride=STRIDE, padding=1)
        self.near = _convolution(_CHANNELS, 3, padding=1)
        self.far = _convolution(_CHANNELS, 3, padding=2, dilation=2)
        self.heat = nn.Linear(_CHANNELS, len(POINTS))
        self.unproject = nn.Linear(2, 3)
        self.readout = nn.Sequential(
            nn.Linear(len(POINTS) * (_CHANNELS + 3) + 4, 192),
            nn.GELU(),
            nn.Linear(192, 192),
            nn.GELU(),
            nn.Linear(192, len(POINTS) * 4),
        )
        self.eval()  # Only pretraining updates the normalisation.

    def forward(self, images: Tensor, text: Tensor, proprio: Tensor) -> Percept:
        """Takes uint8 images (batch, size, size, 3), text embeddings and proprioception."""
        text = text * WIDTH**0.5 / 2
        gain, shift = self.language(text)[..., None, None].chunk(2, dim=1)
        x = self.stem(images.permute(0, 3, 1, 2).float().div_(128).sub_(1))
        x = torch.addcmul(shift, x, 1 + gain).relu_()  # The instruction picks what stands out (FiLM).
        x = self.near(x).relu_()
        x = (x + self.far(x).relu_()).permute(0, 2, 3, 1).flatten(1, 2)
        heat = torch.baddbmm(
            self.heat.bias[:, None], self.heat.weight.expand(len(x), -1, -1), x.mT
        ).log_softmax(-1)
        attention = heat.clamp(min=-30).exp()  # Smaller values would be denormal, and slow.
        seen_at, looks, peak = attention @ self.cells, attention @ x, attention.amax(-1, keepdim=True)
        hand = torch.cat([(proprio[:, :3] - self.centre) / SPREAD, 4 * proprio[:, 3:4] - 3], dim=1)
        summary = torch.cat([3 * seen_at, looks / 4, peak], dim=-1).flatten(1)
        out = self.readout(torch.cat([summary, hand], dim=1)).unflatten(1, (len(POINTS), 4))
        places = self.centre + SPREAD * (self.unproject(3 * seen_at) + out[..., :3] / 4)
        return Percept(heat, places, out[..., 3], self.manner(text))
