"""A dataset's folder. Paths come from its files, so each is checked before it is opened."""

import os
from collections.abc import Iterator
from pathlib import Path

from grape_vla.errors import GrapeError

_LFS = b"version https://git-lfs"


class BadFile(GrapeError):
    """The episodes in it are left out, and the others are imported."""

    def __init__(self, name: str, fault: str) -> None:
        super().__init__(f"{name} {fault}")


def is_litter(name: str) -> bool:
    """What macOS, git and downloads leave in a folder."""
    return any(part == "__MACOSX" or (part[:1] == "." and part.strip(".")) for part in name.split("/"))


class Folder:
    """Names are relative to it, with `/` between their parts. With `only`, it lists that file alone."""

    def __init__(self, root: Path, only: str | None = None) -> None:
        self.root, self.only = root.resolve(), only
        # In the Hugging Face cache, every file of a snapshot is a link into `blobs`.
        snapshots = (each for each in self.root.parents if each.name == "snapshots")
        self._allowed = [self.root, *(each.with_name("blobs") for each in snapshots)]

    def path(self, name: str) -> Path:
        """A name or a link that leads out of the folder stops the whole import."""
        path = None if "\0" in name else Path(os.path.realpath(self.root / name))
        if path is None or not any(map(path.is_relative_to, self._allowed)):
            raise GrapeError(f"{name} leads out of the dataset's folder, so nothing was imported.")
        return path

    def has(self, name: str) -> bool:
        return os.path.isfile(self.path(name))  # noqa: PTH113 (Path.is_file raises on too long a name)

    def file(self, name: str) -> Path:
        """The path to read, once it is known to hold the real thing."""
        if not self.has(name):
            raise BadFile(name, "is missing.")
        with (path := self.path(name)).open("rb") as file:
            if file.read(len(_LFS)) == _LFS:
                raise BadFile(name, "is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
        return path

    def files(self, under: str = "") -> Iterator[str]:
        """At any depth, in order."""
        if self.only:
            yield self.only
            return
        self.path(under)
        for parent, folders, names in os.walk(self.root / under):
            folders[:] = sorted(name for name in folders if not is_litter(name))
            relative = Path(parent).relative_to(self.root)
            for name in folders:
                self.path((relative / name).as_posix())
            yield from ((relative / name).as_posix() for name in sorted(names) if not is_litter(name))
