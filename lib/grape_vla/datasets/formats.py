"""Tells which format a folder or a file is in, and opens it."""

from pathlib import Path

from grape_vla.datasets import hdf5, lerobot, plain_videos, rlds
from grape_vla.datasets.folder import Folder
from grape_vla.datasets.recording import Dataset, Warn
from grape_vla.errors import GrapeError

_INFO = "meta/info.json"


def _within(folder: Folder) -> Folder:
    """A LeRobot dataset further down would otherwise pass for plain videos."""
    if folder.only or folder.has(_INFO):
        return folder
    found = [name.removesuffix(_INFO) for name in folder.files() if name.endswith(f"/{_INFO}")]
    if len(found) > 1:
        raise GrapeError(
            f"There are {len(found)} LeRobot datasets here. Import each: {', '.join(found[:10])}"
        )
    return Folder(folder.path(found[0])) if found else folder


def read(path: Path, rejected: Path | None, warn: Warn) -> Dataset:
    """With `rejected`, the two are RLDS datasets whose nth episodes are a pair."""
    if rejected is not None:
        return rlds.read_pairs(Folder(path), Folder(rejected), warn)
    if path.match(_INFO):
        path = path.absolute().parents[1]
    folder = _within(Folder(path) if path.is_dir() else Folder(path.parent, path.name))
    if not folder.only:
        if lerobot.recognises(folder):
            return lerobot.read(folder, warn)
        if sides := rlds.find_pairs(folder):
            return rlds.read_pairs(*sides, warn)
    for reader in (rlds, hdf5, plain_videos):
        if reader.recognises(folder):
            found: Dataset = reader.read(folder, warn)
            return found
    raise GrapeError(
        f"There is no dataset here. GRAPE reads LeRobot (a folder with {_INFO}), RLDS (.tfrecord files), "
        "robomimic and LIBERO (.hdf5 files), and videos, or an archive of any of them."
    )
