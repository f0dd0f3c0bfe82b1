"""The pixels of one thing, known by its colour."""

import numpy as np
from numpy.typing import NDArray

from grape_vla.trajectory import Floats

Mask = NDArray[np.bool_]

_DARK = 30.0  # Added to each channel, since the hue of a near-black pixel is mostly noise.
_HUE, _SHADE = (
    0.17,
    0.45,
)  # How far each may differ within one thing. Its lit and shaded sides differ in shade.


def colours(image: NDArray[np.uint8]) -> Floats:
    """Two hues and a shade, as logarithms, in which the pixels of one thing lie within 1 of each other."""
    red, green, blue = np.moveaxis(np.log(image.astype(np.float32) + _DARK), -1, 0)
    shade = (red + green + blue) / 3
    hues = np.stack([red - shade, blue - shade], -1)
    hues /= _HUE * (1 + np.linalg.norm(hues, axis=-1, keepdims=True))  # Shading shifts vivid hues more.
    return np.concatenate([hues, shade[..., None] / _SHADE], -1)


def like(picture: Floats, colour: Floats, *rivals: Floats) -> Mask:
    """The pixels near `colour`, and nearer to it than to the colours of the ground and of other things."""
    apart = np.square(picture - colour).sum(-1)
    alike = apart < 1
    for rival in rivals:
        if np.square(rival - colour).sum() < 4:  # Any further, and it can win no pixel.
            alike &= apart < np.square(picture - rival).sum(-1)
    return np.asarray(alike)


def pixels_of(mask: Mask) -> Floats:
    """(n, 2), as x and y."""
    return np.argwhere(mask)[:, ::-1].astype(np.float64)
