"""Immutable files, named by their owner and their content.

A run owns what it writes, so deleting it can't take a blob that another run is about to name.
"""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from grape_vla.errors import DiskFull, GrapeError, NotFound

_KEY = re.compile(r"([a-z]+-[0-9a-f]+/)?[0-9a-f]{64}")
RESERVE = 32 << 20
"""Bytes that blobs leave free, so that a database on the same disk can still record why a job failed."""


@dataclass(frozen=True)
class Listed:
    key: str
    size: int
    written_at: float


class Blobs(Protocol):
    readers: ClassVar[int]
    """Threads that it pays to read many small blobs with."""

    def put(self, data: bytes, owner: str | None = None) -> str:
        """Stores `data` for good, and returns its key."""

    def get(self, key: str) -> bytes: ...

    def list(self, owner: str | None = None) -> Iterator[Listed]:
        """With no owner, all of them."""

    def delete(self, keys: Iterable[str]) -> None: ...


def key_of(data: bytes, owner: str | None) -> str:
    digest = hashlib.sha256(data).hexdigest()
    return f"{owner}/{digest}" if owner else digest


def owner_of(key: str) -> str | None:
    return key.rpartition("/")[0] or None


def place_of(key: str) -> str:
    """A blob's path in a folder or a bucket."""
    if not _KEY.fullmatch(key):
        raise GrapeError(f"{key!r} is not a blob's key.")
    return key if owner_of(key) else f"{key[:2]}/{key}"


def key_at(place: str) -> str | None:
    """None for a file that isn't a blob."""
    key = place[3:] if place[2:3] == "/" else place
    return key if _KEY.fullmatch(key) and place_of(key) == place else None


def checked(data: bytes, key: str) -> bytes:
    if key_of(data, owner_of(key)) != key:
        raise GrapeError(f"The blob {place_of(key)} is damaged. Restore it from a backup.")
    return data


def lost(key: str) -> NotFound:
    return NotFound(f"The store has lost the blob {place_of(key)}. Restore it from a backup.")


def write_whole(path: Path, data: bytes) -> None:
    """After a crash, `path` holds all of `data` or is as it was."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < RESERVE + len(data):
            raise DiskFull.under(path.parents[1])
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class FolderBlobs:
    root: Path
    readers: ClassVar[int] = 1

    def put(self, data: bytes, owner: str | None = None) -> str:
        key = key_of(data, owner)
        write_whole(self.root / place_of(key), data)
        return key

    def get(self, key: str) -> bytes:
        try:
            return checked((self.root / place_of(key)).read_bytes(), key)
        except FileNotFoundError:
            raise lost(key) from None

    def list(self, owner: str | None = None) -> Iterator[Listed]:
        for path in self.root.glob(f"{owner or '*'}/*"):
            if key := key_at(path.relative_to(self.root).as_posix()):
                with suppress(FileNotFoundError):
                    facts = path.stat()
                    yield Listed(key, facts.st_size, facts.st_mtime)

    def delete(self, keys: Iterable[str]) -> None:
        owners = set()
        for key in keys:
            (self.root / place_of(key)).unlink(missing_ok=True)
            owners.add(owner_of(key))
        for owner in filter(None, owners):
            with suppress(OSError):  # It isn't empty.
                (self.root / owner).rmdir()
