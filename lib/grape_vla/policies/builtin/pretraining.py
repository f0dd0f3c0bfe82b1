"""Pretrains the backbone on many cheap, labelled frames. They carry no actions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from grape_vla.policies.builtin.text import embed
from grape_vla.policies.builtin.vision import STRIDE, Vision

_BATCH = 48
_TEXT_NOISE = 0.02  # So that the language layers hold for sentences near those they were shown.


@dataclass(frozen=True)
class LabelledFrames:
    images: NDArray[np.uint8]
    proprio: NDArray[np.float32]
    instructions: Sequence[str]
    places: NDArray[np.float32]
    """Of `vision.POINTS`, in metres: (frames, points, 3)."""
    pixels: NDArray[np.float32]
    """The same in the image, from -1 to 1: (frames, points, 2)."""
    present: NDArray[np.bool_]
    slide: NDArray[np.bool_]


def _loss(vision: Vision, frames: LabelledFrames, rows: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
    """The loss, and the mean error of the places in metres."""
    images, proprio, places, pixels, present, slide = (
        torch.from_numpy(array[rows])
        for array in (
            frames.images,
            frames.proprio,
            frames.places,
            frames.pixels,
            frames.present,
            frames.slide,
        )
    )
    text = embed([frames.instructions[row] for row in rows])
    percept = vision(images, text + _TEXT_NOISE * torch.randn_like(text), proprio)
    cell = 2 * STRIDE / images.shape[1]
    blob = (-(torch.cdist(pixels, vision.cells) / cell).square().clamp(max=20) * 1.5).softmax(-1)
    error = (percept.places - places).norm(dim=-1)[present].mean()
    loss = (
        -(blob * percept.heat).sum(-1)[present].mean()
        + 60 * error
        + F.binary_cross_entropy_with_logits(percept.present, present.float())
        + F.binary_cross_entropy_with_logits(percept.manner[:, 0], slide.float())
    )
    return loss, error.detach()


def pretrain(
    vision: Vision, frames: LabelledFrames, steps: int, rng: np.random.Generator, advance: Callable[[], None]
) -> float:
    """Trains `vision` in place. Returns its mean error in metres on the last 2% of frames, held out."""
    split = len(frames.images) * 49 // 50
    optimizer = torch.optim.AdamW(vision.parameters(), weight_decay=0.02, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 4e-3, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    vision.train()
    for _ in range(steps):
        optimizer.zero_grad()
        _loss(vision, frames, rng.integers(split, size=_BATCH))[0].backward()
        torch.nn.utils.clip_grad_norm_(vision.parameters(), 2.0)
        optimizer.step()
        schedule.step()
        advance()
    vision.eval()
    with torch.no_grad():
        return float(_loss(vision, frames, np.arange(split, len(frames.images)))[1])
