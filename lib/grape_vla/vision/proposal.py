"""Proposes keypoints in a frame. DINOv2 says where things are, and colour gives their outlines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from grape_vla.trajectory import Floats
from grape_vla.vision.features import patch_features
from grape_vla.vision.marks import MOST
from grape_vla.vision.regions import Mask, colours, like, pixels_of

_ACROSS = 32
_UNUSUAL = 0.3  # The share of patches, furthest from the usual one, that may hold a thing.
_STANDS_OUT = 0.6  # From the colour around it.
_AREAS = 0.0006, 0.08  # As shares of the frame. What is larger is background.
_SHOWN = 672


@dataclass(frozen=True)
class Proposal:
    mask: Mask
    colour: Floats
    ground: Floats
    feature: Floats
    """The mean of its patches'."""

    @property
    def pixel(self) -> Floats:
        inside = pixels_of(self.mask)
        return np.asarray(inside[np.square(inside - inside.mean(0)).sum(1).argmin()])


def _thinned(found: list[Proposal]) -> list[Proposal]:
    """Drops the smaller of the nearest two, until few enough are left. One leafy plant could take
    them all."""
    places = [each.pixel for each in found]
    while len(found) > MOST:
        nearest = min(
            combinations(range(len(found)), 2), key=lambda two: math.dist(*(places[at] for at in two))
        )
        smaller = min(nearest, key=lambda at: int(found[at].mask.sum()))
        del found[smaller], places[smaller]
    return found


def propose(image: NDArray[np.uint8]) -> list[Proposal]:
    """From left to right, so that a keypoint's number is easy to find."""
    (features,), picture = patch_features(image[None], _ACROSS), colours(image)
    height, width = image.shape[:2]
    rows, columns = (
        np.arange(side) * n // side for side, n in zip((height, width), features.shape, strict=False)
    )
    patch_of = rows[:, None] * features.shape[1] + columns
    features = features.reshape(-1, features.shape[-1])
    unusual = -features @ np.median(features, 0)
    step = max(height, width) // 56 + 1
    coarse = ndimage.median_filter(picture[::step, ::step], (21, 21, 1), mode="reflect")
    ground = coarse.repeat(step, 0).repeat(step, 1)[:height, :width]
    contrast = ndimage.minimum_filter(np.linalg.norm(picture - ground, axis=-1), 2)  # Never on an edge.
    found: list[Proposal] = []
    taken = np.zeros((height, width), bool)
    for patch in np.argsort(-unusual)[: int(_UNUSUAL * len(unusual))]:
        seed = np.unravel_index((free := contrast * ((patch_of == patch) & ~taken)).argmax(), taken.shape)
        if free[seed] < _STANDS_OUT:
            continue
        colour = picture[seed]
        for _ in range(2):  # The seed may be at one end of the thing's shades.
            parts = ndimage.label(like(picture, colour, ground[seed]) & ~taken)[0]
            mask = (parts == parts[seed]) & (parts > 0)
            colour = picture[mask].mean(0) if mask.any() else colour
        taken |= ndimage.binary_dilation(mask)
        if _AREAS[0] < mask.mean() < _AREAS[1] and ndimage.binary_erosion(mask, np.ones((2, 2))).any():
            feature = features[patch_of[mask]].mean(0)
            found.append(Proposal(mask, colour, ground[seed], feature / np.linalg.norm(feature)))
        if len(found) == 4 * MOST:
            break
    return sorted(_thinned(found), key=lambda each: tuple(each.pixel))


def numbered(
    image: NDArray[np.uint8], proposals: Sequence[Proposal], names: Mapping[int, str] = {}
) -> Image.Image:
    """The frame, enlarged, with each keypoint's number from 1, and its name if it has one."""
    scale = _SHOWN / max(image.shape[:2])
    shown = Image.fromarray(image).resize((round(image.shape[1] * scale), round(image.shape[0] * scale)))
    draw, font = ImageDraw.Draw(shown), ImageFont.load_default(22)
    for number, proposal in enumerate(proposals, 1):
        x, y = (proposal.pixel + 0.5) * scale
        draw.circle((x, y), 4, "white", "black", 2)
        label = f"{number} {names.get(number, '')}".strip()
        anchor = ("l" if x < 0.8 * shown.width else "r") + ("b" if y > 30 else "t")
        draw.text(
            (x + (7 if anchor[0] == "l" else -7), y),
            label,
            "white",
            font,
            anchor,
            stroke_width=3,
            stroke_fill="black",
        )
    return shown
