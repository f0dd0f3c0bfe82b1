"""Checkpoints as ZIP files, and from the Hugging Face Hub."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile, ZipInfo

import httpx2

from grape_store.blobs import Blobs
from grape_store.checkpoints import Files, check_inside
from grape_vla.datasets.folder import is_litter
from grape_vla.datasets.unpacking import copy_out, refusing_damage
from grape_vla.errors import GrapeError, Unavailable
from grape_vla.policies import MANIFEST

MAX_BYTES = 2 << 30
MAX_FILES = 1000
_FROM_HUB = (".json", ".safetensors", ".txt", ".model")  # No code, and no pickles.


def _check_size(sizes: list[int]) -> None:
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise GrapeError(f"A checkpoint may have {MAX_FILES} files and {MAX_BYTES >> 30} GB, unpacked.")


def unzip(archive: IO[bytes], folder: Path) -> None:
    """The checkpoint may be at the top, or in a folder of its own."""
    with refusing_damage("That isn't a ZIP file that can be read"), ZipFile(archive) as zipped:
        entries = {
            entry.filename: entry
            for entry in zipped.infolist()
            if not (entry.is_dir() or is_litter(entry.filename))
        }
        _check_size([entry.file_size for entry in entries.values()])
        tops = [name.removesuffix(MANIFEST) for name in entries if name.rpartition("/")[2] == MANIFEST]
        top = min(tops, key=len, default=None)
        if top is None or not all(name.startswith(top) for name in entries):
            raise GrapeError(f"The ZIP file must hold one checkpoint: a {MANIFEST}, and the files beside it.")
        for name, entry in entries.items():
            check_inside(name)
            copy_out(zipped.open(entry), folder / name.removeprefix(top), "wb")


def zipped(blobs: Blobs, files: Files) -> Iterator[bytes]:
    """A lost blob is an error now, not midway through a download."""
    archive = TemporaryFile()  # noqa: SIM115 (the iterator closes it)
    with ZipFile(archive, "w") as packed:
        for name, key in files.items():
            packed.writestr(ZipInfo(name), blobs.get(key))  # Undated, so that downloads are equal.
    archive.seek(0)

    def chunks() -> Iterator[bytes]:
        with archive:
            yield from iter(lambda: archive.read(1 << 20), b"")

    return chunks()


def fetch(hub_id: str, revision: str, folder: Path) -> None:
    from huggingface_hub import HfApi, errors

    hub = HfApi()
    try:
        model = hub.model_info(hub_id, revision=revision, files_metadata=True, timeout=30)
        sizes = {each.rfilename: each.size or 0 for each in model.siblings or ()}
        if MANIFEST not in sizes:
            raise GrapeError(f"{hub_id} has no {MANIFEST}, so it is not a checkpoint that GRAPE can load.")
        wanted = [name for name in sizes if name.endswith(_FROM_HUB) and not is_litter(name)]
        _check_size([sizes[name] for name in wanted])
        for name in wanted:
            check_inside(name)
            hub.hf_hub_download(hub_id, name, revision=model.sha, local_dir=folder)
    except (httpx2.TransportError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise Unavailable(f"Can't reach the Hugging Face Hub ({type(error).__name__}).") from None
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise GrapeError(
            f"The Hub won't give {hub_id} at {revision} ({type(error).__name__}). Check the names; a private "
            "model needs HF_TOKEN in the API's environment."
        ) from None
    shutil.rmtree(folder / ".cache", ignore_errors=True)
