"""A recording as a browser can show it."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from grape_app.datasets.catalogue import layout_of
from grape_app.datasets.episodes import get_recorded, main_camera
from grape_app.videos import encoded
from grape_store.blobs import Blobs
from grape_store.tables import DatasetRow, RecordingRow
from grape_vla.datasets.clips import Clip, Picture
from grape_vla.datasets.layout import short
from grape_vla.errors import NotFound, unknown
from grape_vla.trajectory import RECORDED, Start

_VIDEO, _PICTURE = 960, 320  # Pixels on the longer side, at most.


def clip_key(row: RecordingRow, camera: str | None) -> str:
    """By the camera's whole or short name. By default, the one that sees the scene."""
    if not (name := camera or main_camera(row.clips)):
        raise NotFound(f"Episode {row.episode} has no camera.")
    keys: dict[str, str] = {short(each): key for each, key in row.clips.items()} | row.clips
    if name not in keys:
        raise NotFound(unknown("camera", name, row.clips))
    return keys[name]


@dataclass(frozen=True)
class Footage:
    key: str
    rate: float

    @classmethod
    def of(cls, blobs: Blobs, dataset: DatasetRow, row: RecordingRow, camera: str | None) -> Self:
        """It lasts as long as the episode did."""
        read = get_recorded(blobs, layout_of(dataset), row, Start(row.task, row.episode, RECORDED), 0)
        rate = row.steps / float(read.tracks.times[-1])
        return cls(clip_key(row, camera), min(max(round(rate, 3), 0.01), 1000))


def _shrunk(frame: Picture, side: int) -> Image.Image:
    (image := Image.fromarray(frame)).thumbnail((side, side), Image.Resampling.BILINEAR)
    return image


def film(blobs: Blobs, _: None, footage: Footage) -> bytes:
    """One frame is decoded at a time."""
    from grape_vla.video import enlarged

    frames = Clip.from_bytes(blobs.get(footage.key)).frames()
    return encoded(enlarged(np.asarray(_shrunk(frame, _VIDEO)) for frame in frames), footage.rate)


def picture(blobs: Blobs, _: None, key: str) -> bytes:
    first = next(Clip.from_bytes(blobs.get(key)).frames())
    _shrunk(first, _PICTURE).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
