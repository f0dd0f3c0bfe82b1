"""A trajectory as blobs: safetensors arrays, compressed without loss by Zstandard."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray
from safetensors.numpy import load, save

from grape_store.blobs import Blobs
from grape_vla.datasets.clips import Clip
from grape_vla.errors import GrapeError
from grape_vla.trajectory import Start, Tracks, Trajectory


@dataclass(frozen=True)
class StoredTrajectory:
    """All that is needed to read a trajectory back. The frames are apart, since only training reads them."""

    start: Start
    sample: int
    instruction: str
    success: bool | None
    collided: bool | None
    steps: int
    arrays_key: str
    frames_key: str | None
    sheet_key: str | None = None
    """A copy of its tracks among those of others, made when it was first ranked."""


def pack(arrays: Mapping[str, NDArray[Any] | None]) -> bytes:
    present = {name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None}
    return zstandard.compress(save(present))


def unpack(data: bytes) -> dict[str, NDArray[Any]]:
    try:
        return load(zstandard.decompress(data))
    except zstandard.ZstdError:
        raise GrapeError("That blob holds no trajectory.") from None


def thinned(trajectory: Trajectory, side: int = 128) -> Trajectory:
    """With frames of at most `side` pixels, which do for viewing."""
    frames = {}
    for camera, images in (trajectory.frames or {}).items():
        stride = -(-max(images.shape[1:3]) // side)
        frames[camera] = images[:, ::stride, ::stride]
    return replace(trajectory, frames=frames or None)


def named_arrays(tracks: Tracks) -> dict[str, NDArray[Any] | None]:
    return {
        "times": tracks.times,
        "opening": tracks.opening,
        "contacts": None if tracks.contacts is None else np.ones(1, bool),  # Measured, even if none occurred.
        **{f"position/{name}": rows for name, rows in tracks.positions.items()},
        **{f"rotation/{name}": rows for name, rows in tracks.rotations.items()},
        **{f"pixel/{name}": rows for name, rows in tracks.pixels.items()},
        **{
            f"seen/{name}": np.array(-1 if end is None else end, ndmin=1) for name, end in tracks.seen.items()
        },
        **{f"contact/{a}\t{b}": rows for (a, b), rows in (tracks.contacts or {}).items()},
    }


def tracks_in(arrays: Mapping[str, NDArray[Any]]) -> Tracks:
    """Each of its `seen` is an array."""
    under: defaultdict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
    for path in sorted(arrays):
        part, _, name = path.partition("/")
        under[part][name] = arrays[path]
    contacts = {name.partition("\t")[::2]: rows for name, rows in under["contact"].items()}
    return Tracks(
        times=arrays["times"],
        positions=under["position"],
        rotations=under["rotation"],
        contacts=contacts if "contacts" in arrays else None,
        opening=arrays.get("opening"),
        pixels=under["pixel"],
        seen=under["seen"],
    )


def put_trajectory(blobs: Blobs, trajectory: Trajectory, owner: str) -> StoredTrajectory:
    arrays = named_arrays(trajectory.tracks) | {
        "proprio": trajectory.proprio,
        "actions": trajectory.actions,
        "sampled": trajectory.sampled,
        "log_probs": trajectory.log_probs,
        "states": trajectory.states,
        "encoded": trajectory.encoded,
    }
    return StoredTrajectory(
        trajectory.start,
        trajectory.sample,
        trajectory.instruction,
        trajectory.success,
        trajectory.collided,
        trajectory.steps,
        arrays_key=blobs.put(pack(arrays), owner),
        frames_key=None if trajectory.frames is None else blobs.put(pack(trajectory.frames), owner),
    )


def put_clips(blobs: Blobs, clips: Mapping[str, Clip], owner: str) -> str:
    """A `frames_key` for a recording, whose frames stay as they were compressed."""
    return blobs.put(pack({name: np.frombuffer(c.to_bytes(), np.uint8) for name, c in clips.items()}), owner)


def _decoded(stored: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return stored if stored.ndim > 1 else Clip.from_bytes(stored.tobytes()).array()


def get_clips(blobs: Blobs, frames_key: str) -> dict[str, Clip]:
    return {
        camera: Clip.of_array(each) if each.ndim > 1 else Clip.from_bytes(each.tobytes())
        for camera, each in sorted(unpack(blobs.get(frames_key)).items())
    }


def trajectory_in(data: bytes, stored: StoredTrajectory) -> Trajectory:
    arrays = unpack(data)
    if "actions" not in arrays or "times" not in arrays:
        raise GrapeError(f"The blob {stored.arrays_key} holds no trajectory.")
    tracks = tracks_in(arrays)
    return Trajectory(
        start=stored.start,
        sample=stored.sample,
        instruction=stored.instruction,
        success=stored.success,
        tracks=replace(
            tracks, seen={name: None if end < 0 else int(end) for name, (end,) in tracks.seen.items()}
        ),
        proprio=arrays["proprio"],
        actions=arrays["actions"],
        sampled=arrays["sampled"],
        log_probs=arrays["log_probs"],
        states=arrays.get("states"),
        encoded=arrays.get("encoded"),
    )


def get_trajectory(blobs: Blobs, stored: StoredTrajectory, with_frames: bool = False) -> Trajectory:
    trajectory = trajectory_in(blobs.get(stored.arrays_key), stored)
    if with_frames and stored.frames_key:
        frames = unpack(blobs.get(stored.frames_key))
        return replace(trajectory, frames={camera: _decoded(each) for camera, each in frames.items()})
    return trajectory
