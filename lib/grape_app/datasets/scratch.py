"""Folders for what is being uploaded, unpacked or exported."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from grape_store.store import Store


def _around(store: Store) -> Path:
    (around := store.home / "cache" / "imports").mkdir(parents=True, exist_ok=True)
    return around


def _listing(store: Store) -> FileLock:
    """So that no folder is swept before its lock is taken."""
    return FileLock(store.home / "locks" / "scratch")


@contextmanager
def scratch(store: Store) -> Iterator[str]:
    """Beside the store, since the system's temporary folder may be in memory. Any thread may leave it."""
    with ExitStack() as held:
        with _listing(store):
            name = held.enter_context(TemporaryDirectory(dir=_around(store), ignore_cleanup_errors=True))
            held.enter_context(FileLock(Path(name, "lock"), thread_local=False))
        (folder := Path(name, "files")).mkdir()
        yield str(folder)


def sweep(store: Store) -> int:
    """Removes the folders of processes that died. Returns their bytes."""
    left, size = [], 0
    with _listing(store):
        for folder in _around(store).iterdir():
            with suppress(Timeout, OSError), FileLock(folder / "lock", timeout=0):
                left.append(folder)
    for folder in left:
        with suppress(OSError):  # Its owner may be removing it too.
            size += sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        shutil.rmtree(folder, ignore_errors=True)
    return size


def without_scratch(store: Store, message: str) -> str:
    """Its paths in these folders become relative."""
    around = "|".join(re.escape(str(each)) for each in (_around(store), _around(store).resolve()))
    found = rf"(?:{around})/\w+/files(?:/recordings)?(/)?"
    return re.sub(found, lambda match: "" if match[1] else "GRAPE_HOME", message)
