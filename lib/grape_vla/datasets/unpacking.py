"""ZIP and tar files. Only plain files come out, and only into the folder."""

import bz2
import errno
import gzip
import lzma
import re
import shutil
import stat
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from grape_vla.datasets.folder import is_litter
from grape_vla.errors import GrapeError, with_full_disk_named

MAX_ENTRIES = 1_000_000
MAX_DEPTH = 64
MAX_RATIO = 500
"""Of the unpacked size to the archive's. Raw black frames reach 200, and a deflated bomb 1,000."""
SMALL = 64 << 20
"""Bytes that any archive may unpack to, whatever the ratio."""

_CHUNK = 1 << 20
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSED: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b\x08": gzip.GzipFile,
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
_DAMAGE = (
    BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


@contextmanager
def refusing_damage(refusal: str) -> Iterator[None]:
    """What an archive's readers raise becomes `refusal`, with their reason."""
    try:
        yield
    except _DAMAGE as error:
        if isinstance(full := with_full_disk_named(error), GrapeError):
            raise full from None
        raise GrapeError(f"{refusal}: {str(error) or 'it is cut off'}.") from None


def copy_out(source: IO[bytes], path: Path, mode: str = "xb") -> None:
    with source:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as copy:
            shutil.copyfileobj(source, copy, _CHUNK)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(tarfile.BLOCKSIZE)


def is_archive(path: Path) -> bool:
    """By its first bytes, so one that is cut off still counts, and `unpack` says what is wrong."""
    if not path.is_file():
        return False
    return (head := _head(path)).startswith((*_ZIP, *_COMPRESSED)) or head[257:262] == b"ustar"


def unpack(archive: Path, folder: Path, name: str) -> None:
    """Into an empty folder, which the caller removes after an error. `name` is for messages."""
    if not is_archive(archive):
        raise GrapeError(f"{name} is not a ZIP file, or a tar file (plain, .gz, .bz2 or .xz).")
    with refusing_damage(f"{name} is damaged or cut off, and can't be unpacked"):
        folder.mkdir(parents=True, exist_ok=True)
        target = _Target(folder, name, archive.stat().st_size)
        (_unzip if _head(archive).startswith(_ZIP) else _untar)(archive, target)


class _Target:
    """The folder, and how much may still go into it."""

    def __init__(self, folder: Path, name: str, packed: int) -> None:
        self.folder, self.name, self.packed = folder, name, packed
        self.free = shutil.disk_usage(folder).free
        self.entries = self.size = 0

    def refusal(self, entry: str, fault: str) -> GrapeError:
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in entry[:200])
        return GrapeError(f"{self.name} has an entry, {shown}, that {fault}")

    def count(self, entries: int, size: int) -> None:
        self.entries += entries
        self.size += size
        if self.entries > MAX_ENTRIES:
            raise GrapeError(f"{self.name} has over {MAX_ENTRIES:,} entries. Import it in parts.")
        if self.size > max(SMALL, MAX_RATIO * self.packed):
            raise GrapeError(
                f"{self.name} would unpack to over {MAX_RATIO} times its size. "
                "If you trust it, unpack it yourself and import the folder."
            )
        if self.size > self.free:
            raise GrapeError(
                f"{self.name} would unpack to {self.size >> 20:,} MB or more, but the disk has "
                f"{self.free >> 20:,} MB free. Make room, or import it in parts."
            )

    def place(self, entry: str, kind: int) -> str | None:
        """Its name in the folder, or None for a folder or litter. `kind` is a file type of `stat`."""
        name = entry.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in parts or (parts and re.match(r"[A-Za-z]:", parts[0])):
            raise self.refusal(entry, "leads out of its folder, so nothing was imported.")
        # The Finder keeps a folder's picture in `Icon\r`.
        if is_litter(name) or parts[-1:] == ["Icon\r"] or kind == stat.S_IFDIR or name.endswith("/"):
            return None
        if kind != stat.S_IFREG:
            raise self.refusal(
                entry,
                "is a link or a device, which could lead out of its folder. "
                "Pack the files themselves, as `zip -r` and `tar -ch --hard-dereference` do.",
            )
        if not parts or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
            raise self.refusal(entry, "has no name in plain UTF-8 text. Rename it.")
        if len(parts) > MAX_DEPTH:
            raise self.refusal(entry, f"is over {MAX_DEPTH} folders deep.")
        return "/".join(parts)

    def write(self, name: str, source: IO[bytes]) -> None:
        try:
            copy_out(source, self.folder / name)
        except (FileExistsError, NotADirectoryError):
            raise self.refusal(name, "has the name of another. Pack each file once.") from None
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            raise self.refusal(name, "has too long a name. Rename it.") from None


def _unzip(archive: Path, target: _Target) -> None:
    """Every entry is checked before any is written."""
    with archive.open("rb") as file:
        # ZipFile lists all entries at once. A ZIP64 file's last record says first if they are too many.
        file.seek(max(0, target.packed - 98))
        end = file.read()
    if end.startswith(b"PK\x06\x06") and (stated := int.from_bytes(end[32:40], "little")) > MAX_ENTRIES:
        target.count(stated, 0)
    with ZipFile(archive) as zipped:
        wanted = []
        for entry in zipped.infolist():
            name = target.place(
                entry.orig_filename, stat.S_IFMT(entry.external_attr >> 16 & 0xFFFF) or stat.S_IFREG
            )
            target.count(1, entry.file_size if name else 0)
            if name is None:
                continue
            if entry.flag_bits & 1:
                raise target.refusal(name, "is encrypted. Pack it again without a password.")
            # ZipFile can't read Deflate64, and inflates bzip2 and LZMA in memory, with no limit.
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise target.refusal(name, "isn't compressed with Deflate. Pack it with that, or with `tar`.")
            wanted.append((name, entry))
        for name, entry in wanted:
            target.write(name, zipped.open(entry))


class _Watched:
    """tarfile reads a header of any size into memory, and takes a bad or missing one for the end."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self.stream, self.seek, self.tell = stream, stream.seek, stream.tell
        self.last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _CHUNK:
            raise tarfile.ReadError("a header is too long")
        self.last = self.stream.read(size)
        return self.last


def _untar(archive: Path, target: _Target) -> None:
    head = _head(archive)
    opener = next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None)
    with opener(archive) if opener else archive.open("rb") as stream:
        watched = _Watched(stream)
        with tarfile.open(fileobj=cast(IO[bytes], watched), mode="r:", encoding="utf-8") as tar:
            while entry := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                if entry.size < 0:
                    raise tarfile.ReadError("an entry's size is negative")
                kind = stat.S_IFREG if entry.isreg() else stat.S_IFDIR if entry.isdir() else stat.S_IFLNK
                name = target.place(entry.name, kind)
                target.count(1, entry.offset_data - entry.offset + entry.size)
                if name and (source := tar.extractfile(entry)):
                    target.write(name, source)
        if watched.last != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("its entries stop before its end")
        while rest := stream.read(_CHUNK):  # The checksum comes last.
            target.count(0, len(rest))
