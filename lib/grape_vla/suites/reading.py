"""Checks and copies what an environment reports, so that a slip in it can't become a wrong result."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.errors import GrapeError
from grape_vla.suites.suite import Task
from grape_vla.trajectory import Floats


@dataclass(frozen=True)
class Reading:
    """The scene at one moment. Copied, since an environment may reuse its buffers from step to step."""

    images: dict[str, NDArray[np.uint8]]
    proprio: Floats
    success: bool
    poses: dict[str, Floats]
    contacts: set[tuple[str, str]] | None
    opening: Floats | None
    state: Floats | None


def apart(one: dict[str, Floats], other: dict[str, Floats]) -> tuple[float, str]:
    """The greatest difference between two scenes' poses, and its keypoint."""

    def gap(a: Floats, b: Floats) -> float:
        turned = min(np.abs(a[3:] - sign * b[3:]).max(initial=0) for sign in (1, -1))  # −q turns as q does.
        return float(max(np.abs(a[:3] - b[:3]).max(), turned))

    return max(((gap(pose, other[name]), name) for name, pose in one.items()), default=(0.0, ""))


def _optional(info: dict[str, Any], key: str) -> Floats | None:
    return None if info.get(key) is None else np.array(info[key], np.float32)


def _contacts(task: Task, pairs: Any) -> set[tuple[str, str]]:
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2 or not set(pair) <= set(task.keypoints):
            raise ValueError(f"`contacts` must list pairs of its keypoints, and {pair!r} isn't one")
    return {(min(pair), max(pair)) for pair in pairs}


def read(task: Task, observation: Any, info: dict[str, Any]) -> Reading:
    try:
        reading = Reading(
            images={camera: np.array(image) for camera, image in observation["images"].items()},
            proprio=np.array(observation["proprio"]),
            success=bool(info["success"]),
            poses={name: np.array(info["keypoints"][name], np.float32) for name in task.keypoints},
            contacts=None if info.get("contacts") is None else _contacts(task, list(info["contacts"])),
            opening=_optional(info, "opening"),
            state=_optional(info, "state"),
        )
        if not reading.images:
            raise ValueError("`images` has no camera")
        for camera, image in reading.images.items():
            if image.dtype != np.uint8 or image.shape[2:] != (3,):
                raise ValueError(f"the camera {camera!r} gave {image.dtype} {image.shape}")
        for name, pose in reading.poses.items():
            if pose.shape not in ((3,), (7,)) or not math.isfinite(sum(pose.tolist())):
                raise ValueError(f"the keypoint {name!r} must be 3 or 7 finite numbers")
    except (KeyError, IndexError, AttributeError, TypeError, ValueError) as error:
        cause = f"it gave no {error}" if isinstance(error, KeyError) else error
        raise GrapeError(
            f"The environment of {task.name!r} can't be read: {cause}. Observations need `images` "
            "({camera: uint8 (H, W, 3)}) and `proprio`; info needs `success` and `keypoints` "
            f"({', '.join(task.keypoints)})."
        ) from None
    return reading
