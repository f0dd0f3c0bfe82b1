"""A recording as blobs, and as a trajectory."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_store.blobs import Blobs
from grape_store.tables import RecordingRow
from grape_store.trajectories import pack, unpack
from grape_vla.datasets import layout as layouts
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.layout import Layout
from grape_vla.datasets.likeness import thumbnail
from grape_vla.datasets.recording import Recording
from grape_vla.trajectory import Floats, Start, Trajectory

VIEWING_RATE = 10
"""Frames a second where none is known. No cost of time is measured by it."""

_TIMES, _THUMBNAIL = "\ttimes", "\tthumbnail"  # No column is called so.


def main_camera(cameras: Mapping[str, object]) -> str | None:
    """The first that isn't on the arm, and so sees the scene."""
    return min(cameras, key=lambda name: any(w in name.lower() for w in ("wrist", "hand")), default=None)


def _text(text: str | None) -> str | None:
    """Databases hold neither NUL nor half a surrogate pair."""
    return text and text.replace("\0", "").encode(errors="replace").decode()


def is_sane(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Training is in float32, where what a damaged float64 holds is as good as infinite."""
    return np.asarray(np.abs(values.astype(float)) < np.finfo(np.float32).max)


def _rate(times: Floats | None) -> float | None:
    """Timestamps that stall or go back aren't believed."""
    if times is None or len(times) < 2 or not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        return None
    return round(float((len(times) - 1) / (times[-1] - times[0])), 3)


def put_recording(blobs: Blobs, recording: Recording) -> RecordingRow:
    """Its row is still to be given a dataset, and to be arranged."""
    columns = {name: rows for name, rows in recording.columns.items() if not np.isnan(rows).all()}
    camera = main_camera(recording.cameras)
    first = thumbnail(next(recording.cameras[camera].frames())) if camera else None
    clips = {name: blobs.put(clip.to_bytes()) for name, clip in recording.cameras.items()}
    # Cameras count only where there is nothing else, as a download may bring one later.
    content = hashlib.sha256(pack(columns) if columns else repr(clips).encode())
    content.update(repr(recording.chosen is not None and (recording.group, recording.chosen)).encode())
    said = {name: _text(getattr(recording, name)) for name in ("instruction", "task", "group")}
    finite = {name: is_sane(rows).all(0) for name, rows in columns.items()}
    return RecordingRow(
        episode=recording.index,
        file=_text(recording.file),
        fingerprint=content.hexdigest(),
        steps=recording.steps,
        columns={name: rows.shape[1] for name, rows in columns.items()},
        gaps={name: np.flatnonzero(~each).tolist() for name, each in finite.items() if not each.all()},
        arrays_key=blobs.put(pack({**columns, _TIMES: recording.times, _THUMBNAIL: first})),
        clips=clips,
        chosen=recording.chosen,
        recorded=said | {"success": recording.success, "rate": _rate(recording.times)},
        labels={},
    )


def get_thumbnail(blobs: Blobs, row: RecordingRow) -> NDArray[np.uint8] | None:
    return unpack(blobs.get(row.arrays_key)).get(_THUMBNAIL)


def get_columns(blobs: Blobs, row: RecordingRow) -> dict[str, NDArray[Any]]:
    arrays = unpack(blobs.get(row.arrays_key))
    return {name: arrays[name] for name in row.columns}


def get_clip(blobs: Blobs, row: RecordingRow, camera: str) -> Clip:
    return Clip.from_bytes(blobs.get(row.clips[camera]))


def keypoints_of(layout: Layout, row: RecordingRow) -> list[str]:
    posed = [name for name, selector in layout.keypoints.items() if layouts.width([selector], row.columns)]
    return list(dict.fromkeys([*posed, *(row.seen["keypoints"] if row.seen else ())]))


def _times(recorded: Floats | None, steps: int, layout: Layout) -> Floats:
    """One for each step, and one for after the last."""
    if recorded is None or not _rate(recorded):
        return np.arange(steps + 1) / (layout.fps or VIEWING_RATE)
    times = recorded.astype(float) - float(recorded[0])
    return np.append(times, times[-1] + np.median(np.diff(times)))


def get_recorded(blobs: Blobs, layout: Layout, row: RecordingRow, start: Start, sample: int) -> Trajectory:
    """Without frames, and before any policy has said how likely it is."""
    arrays = unpack(blobs.get(row.arrays_key))
    columns, nothing = {name: arrays[name] for name in row.columns}, np.zeros((row.steps, 0), np.float32)
    tracks = layouts.tracks_of(layout, columns, _times(arrays.get(_TIMES), row.steps, layout))
    if row.seen:
        tracks = replace(tracks, pixels=unpack(blobs.get(row.seen["key"])), seen=row.seen["stages"])
    proprio, actions = (
        layouts.select(selectors, columns) if layouts.width(selectors, row.columns) else nothing
        for selectors in (layout.proprio, layout.action)
    )
    instruction, unscored = row.instruction or "", np.zeros(row.steps, np.float32)
    return Trajectory(start, sample, instruction, row.success, tracks, proprio, actions, nothing, unscored)
