"""What OpenVLA's evaluations do to images before the model, and to actions after it."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from grape_vla.options import Convention
from grape_vla.trajectory import ActionSpec, Floats

NAMES = ("x", "y", "z", "roll", "pitch", "yaw", "gripper")
ACTION_SPECS: dict[Convention, ActionSpec] = {
    "libero": ActionSpec(
        NAMES, ("0.05 m",) * 3 + ("0.5 rad",) * 3 + ("effort",), 20, True, "1 closes, -1 opens"
    ),
    "bridge": ActionSpec(NAMES, ("m",) * 3 + ("rad",) * 3 + ("opening",), 5, True, "1 opens, 0 closes"),
}

_SIZE = 224
_CROP_AREA = 0.9


def convention_of(unnorm_key: str) -> Convention:
    return "libero" if unnorm_key.startswith("libero") else "bridge" if "bridge" in unnorm_key else "plain"


def _as_in_training(picture: Image.Image) -> Image.Image:
    """The datasets held JPEG, at TensorFlow's default quality, and were resized with Lanczos."""
    picture.save(compressed := io.BytesIO(), "JPEG", quality=95)
    return Image.open(compressed).resize((_SIZE, _SIZE), Image.Resampling.LANCZOS)


def _cropped(picture: Image.Image) -> Image.Image:
    """TensorFlow's `crop_and_resize`, which samples bilinearly between the centres of the corner pixels."""
    side = _CROP_AREA**0.5
    (across, left), (down, top) = (
        (step := side * (size - 1) / (_SIZE - 1), (1 - side) / 2 * (size - 1) + (1 - step) / 2)
        for size in picture.size
    )
    affine = (across, 0, left, 0, down, top)
    return picture.transform((_SIZE, _SIZE), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)


def shown(image: NDArray[np.uint8], convention: Convention, crop: bool, upright: bool = False) -> Image.Image:
    """`upright` if LIBERO's image has been turned already."""
    picture = Image.fromarray(image[::-1, ::-1] if convention == "libero" and not upright else image)
    if convention != "plain":
        picture = _as_in_training(picture)
    return _cropped(picture) if crop else picture


def commanded(actions: Floats, convention: Convention) -> Floats:
    """The model's gripper goes from 0 (closed) to 1; LIBERO's is 1 to close and -1 to open."""
    if convention != "libero":
        return actions
    return np.concatenate([actions[..., :-1], -np.sign(2 * actions[..., -1:] - 1)], axis=-1)


def modelled(actions: Floats, convention: Convention) -> Floats:
    """Undoes `commanded`."""
    if convention != "libero":
        return actions
    return np.concatenate([actions[..., :-1], (1 - actions[..., -1:]) / 2], axis=-1)
