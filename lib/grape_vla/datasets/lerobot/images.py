"""Cameras whose frames are images: in the rows themselves, or in files."""

import pyarrow as pa

from grape_vla.datasets.clips import Clip
from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.lerobot.tables import Rows
from grape_vla.datasets.plain_videos import natural

MAX_BYTES = 64 << 20


def holds_images(kind: pa.DataType) -> bool:
    return bool(pa.types.is_struct(kind)) and {field.name for field in kind} == {"bytes", "path"}


def _read(folder: Folder, name: str) -> bytes:
    try:
        with folder.file(name).open("rb") as file:
            return file.read(MAX_BYTES)
    except OSError as error:
        raise BadFile(name, f"can't be read: {error.strerror}.") from None


def clip(folder: Folder, camera: str, rows: Rows) -> Clip | None:
    """None if the episode has no frame of that camera."""
    homes = [f"images/{camera}/episode{mark}{rows.index:06d}" for mark in "-_"]

    def source(cell: object) -> bytes | str | None:
        if isinstance(cell, dict):  # With a time, it points into a video.
            cell = None if "timestamp" in cell else cell.get("bytes") or cell.get("path")
        if isinstance(cell, str) and not cell.endswith(".mp4"):
            return next(filter(folder.has, [cell, *(f"{home}/{cell}" for home in homes)]), None)
        return cell if isinstance(cell, bytes) else None

    if camera in rows.table.column_names:
        sources = [source(cell.as_py()) for cell in rows.table[camera]]
    else:
        sources = [*sorted((name for home in homes for name in folder.files(home)), key=natural)]
    if not (found := [each for each in sources if each]):
        return None
    if len(found) != (steps := len(rows.table)):
        counts = f"{steps} rows for episode {rows.index}, and {len(found)} images of {camera}"
        raise BadFile(rows.file, f"has {counts}.")
    where = rows.file if isinstance(found[0], bytes) else found[0].rpartition("/")[0] or rows.file
    return Clip.of_pictures(
        (each if isinstance(each, bytes) else _read(folder, each) for each in found), where
    )
