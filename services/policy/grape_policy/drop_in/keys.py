"""Finds a policy's cameras, state and instruction among the keys that robot code sends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_app.web.policy import ActRequest, Image, Observation
from grape_policy.drop_in.wire import Fields, is_array, read_array, read_numbers
from grape_policy.versions import Served
from grape_vla.documents import validate
from grape_vla.errors import GrapeError, unknown

# OpenVLA's keys, and those of openpi's LIBERO, DROID and ALOHA examples.
_SCENE = ("image", "observation/image", "observation/exterior_image_1_left", "images/cam_high")
_WRIST = ("wrist_image", "observation/wrist_image", "observation/wrist_image_left")
_STATES = (
    ("proprio",),
    ("state",),
    ("observation/state",),
    ("observation/joint_position", "observation/gripper_position"),
)
_INSTRUCTIONS = ("instruction", "prompt")


@dataclass(frozen=True)
class Keys:
    cameras: Mapping[str, str] = field(default_factory=dict)
    """A key for each of the policy's cameras that would not be found, or be found wrongly."""
    state: Sequence[str] = ()
    """Joined in this order."""
    prompt: str | None = None
    """For messages that have none."""

    def cameras_of(self, policy: Served) -> tuple[str, ...]:
        names = tuple(getattr(policy, "cameras", ()) or self.cameras or ("image",))
        for name in self.cameras:
            if name not in names:
                raise GrapeError(f"In --camera: {unknown('camera', name, names)}")
        return names

    def request(self, message: Fields, policy: Served) -> ActRequest:
        fields = _flat(message)
        sources = self._sources(fields, self.cameras_of(policy))
        images = {camera: _image(key, _take(fields, key)) for camera, key in sources.items()}
        state = self._state(fields)
        seen = {"images": images, "proprio": state.tolist(), "instruction": self._instruction(fields)}
        return ActRequest(
            observations=[validate(Observation, seen, "The observation")],
            proprio_type="float64" if state.dtype == np.float64 else "float32",
        )

    def _sources(self, fields: Fields, cameras: Sequence[str]) -> dict[str, str]:
        sources: dict[str, str] = {}
        for camera in cameras:
            named = (f"{prefix}{camera}" for prefix in ("", "images/", "observation/", "observation/images/"))
            usual = _WRIST if "wrist" in camera or "hand" in camera else _SCENE
            key = self.cameras.get(camera) or next((key for key in (*named, *usual) if key in fields), None)
            if key is None or (key in sources.values() and camera not in self.cameras):
                raise GrapeError(
                    f"Which image is the policy's camera {camera!r}? Start with --camera {camera}=KEY. "
                    f"{_listing(fields)}"
                )
            sources[camera] = key
        return sources

    def _state(self, fields: Fields) -> NDArray[Any]:
        keys = self.state or next((keys for keys in _STATES if fields.get(keys[0]) is not None), ())
        rows = [read_numbers(key, _take(fields, key)) for key in keys]
        return np.concatenate(rows) if rows else np.zeros(0, np.float32)

    def _instruction(self, fields: Fields) -> object:
        given = next((fields[key] for key in _INSTRUCTIONS if key in fields), self.prompt)
        if given is None:
            raise GrapeError(
                "The message has no `instruction` or `prompt`. Send one, or start with --prompt."
            )
        return given


def _flat(message: Fields, prefix: str = "") -> Fields:
    """{"images": {"top": …}} also answers to "images/top"."""
    fields = {}
    for key, value in message.items():
        if isinstance(key, str) and len(path := prefix + key) <= 200:
            fields[path] = value
            if isinstance(value, dict) and not is_array(value):
                fields |= _flat(value, f"{path}/")
    return fields


def _listing(fields: Fields) -> str:
    return f"The message has: {', '.join(list(fields)[:30]) or 'nothing'}."


def _take(fields: Fields, key: str) -> object:
    if key not in fields:
        raise GrapeError(f"{key!r} is missing. {_listing(fields)}")
    return fields[key]


def _image(key: str, value: object) -> Image:
    """Takes what either server does: grey and RGBA for OpenVLA; channels first and floats for openpi."""
    pixels = sent = read_array(key, value)
    if pixels.ndim == 2:
        pixels = np.broadcast_to(pixels[..., None], (*pixels.shape, 3))
    elif pixels.ndim == 3 and pixels.shape[0] == 3 and pixels.shape[2] != 3:
        pixels = pixels.transpose(1, 2, 0)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
        raise GrapeError(f"{key!r} must be (height, width, 3) or (3, height, width), not {sent.shape}.")
    if pixels.dtype.kind == "f" and pixels.min() >= 0 and pixels.max() <= 1:
        pixels = (255 * pixels).astype(np.uint8)  # Rounded down, as by openpi.
    if pixels.dtype != np.uint8:
        raise GrapeError(f"{key!r} must be uint8, or floats that are all from 0 to 1. It is {sent.dtype}.")
    image = {"height": pixels.shape[0], "width": pixels.shape[1], "rgb": pixels[..., :3].tobytes()}
    return validate(Image, image, repr(key))
