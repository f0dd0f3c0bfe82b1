"""Immutable files, named by their content."""

import hashlib
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from grape_vla.errors import GrapeError


class Blobs(Protocol):
    def put(self, data: bytes) -> str:
        """Stores `data` for good, and returns its key."""

    def get(self, key: str) -> bytes: ...


def write_whole(path: Path, data: bytes) -> None:
    """After a crash, `path` holds all of `data` or is as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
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

    def put(self, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()
        write_whole(self._path(key), data)
        return key

    def get(self, key: str) -> bytes:
        path = self._path(key)
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            raise GrapeError(f"The store has lost {path}. Restore it from a backup.") from None
        if hashlib.sha256(data).hexdigest() != key:
            raise GrapeError(f"{path} is damaged. Restore it from a backup.")
        return data

    def _path(self, key: str) -> Path:
        return self.root / key[:2] / key
