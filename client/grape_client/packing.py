"""What an environment gives, in the form that the policy service takes."""

from __future__ import annotations

import base64
from typing import Any

import numpy as np

from grape_client.errors import ClientError
from grape_client.suite import Task

MAX_IMAGE_BYTES = 11 << 20
"""Of one observation. As Base64, they fit the 16 MB that the service takes."""

_SLIPS = (KeyError, IndexError, AttributeError, TypeError, ValueError)


def _cause(error: Exception) -> object:
    return f"it has no {error}" if isinstance(error, KeyError) else error


def pack_observation(observation: Any) -> dict[str, Any]:
    try:
        images = {camera: np.asarray(image) for camera, image in observation["images"].items()}
        for camera, image in images.items():
            if image.dtype != np.uint8 or image.shape[2:] != (3,):
                raise ValueError(f"the camera {camera!r} gave {image.dtype} {image.shape}")
        if sum(image.size for image in images.values()) > MAX_IMAGE_BYTES:
            raise ValueError(f"its images are over the limit of {MAX_IMAGE_BYTES >> 20} MB")
        proprio = [float(value) for value in observation["proprio"]]
    except _SLIPS as error:
        raise ClientError(
            f"The observation can't be read: {_cause(error)}. It needs `images`, as "
            "{camera: uint8 (H, W, 3)}, and `proprio`."
        ) from None
    packed = {
        camera: {
            "height": len(image),
            "width": image.shape[1],
            "rgb": base64.b64encode(image.tobytes()).decode(),
        }
        for camera, image in images.items()
    }
    return {"images": packed, "proprio": proprio}


def pack_report(task: Task, observation: Any, info: Any) -> dict[str, Any]:
    try:
        if info["success"] is None:
            raise ValueError("`success` is None, which would pass for a failure")
        measured = {key: info.get(key) for key in ("contacts", "opening", "instruction")}
        measured["success"] = bool(info["success"])
        measured["keypoints"] = {name: list(map(float, info["keypoints"][name])) for name in task.keypoints}
    except _SLIPS as error:
        raise ClientError(
            f"The info of {task.name!r} can't be read: {_cause(error)}. It needs `success` and `keypoints` "
            f"({', '.join(task.keypoints)})."
        ) from None
    return {**pack_observation(observation), **measured}
