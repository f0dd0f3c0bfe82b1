"""The folder that vLLM reads versions from. Several threads and processes may share it."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError

from grape_vla.errors import GrapeError, with_full_disk_named

PREFIX = "grape-"
_OURS = PREFIX + "[0-9a-f]" * 32
_DRAFT = f"{PREFIX}draft"


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, how)
        yield
    finally:
        os.close(handle)


class Shelf:
    def __init__(self, folder: Path, keep: int) -> None:
        self._folder, self._keep = folder, keep

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Held to change the folder, or what the server has loaded."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with _locked(self._folder, fcntl.LOCK_EX):
                yield
        except (OSError, SafetensorError) as error:
            if isinstance(cause := with_full_disk_named(error), GrapeError):
                raise cause from None
            raise GrapeError(f"Can't write the version for vLLM: {error}. See GRAPE_VLLM_FOLDER.") from None

    def put(
        self, name: str, write: Callable[[Path], None], forget: Callable[[str], None] | None = None
    ) -> Path:
        """Inside `alone`. `forget` hears of each version before it is deleted to make room."""
        path, draft = self._folder / name, self._folder / _DRAFT
        if not path.exists():
            self._make_room(draft, forget)
            draft.mkdir()
            try:
                write(draft)
                for file in draft.iterdir():
                    file.chmod(0o644)  # vLLM may run as another user.
                    with file.open("rb") as written:
                        os.fsync(written.fileno())
                draft.rename(path)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        os.utime(path, ns=(time.time_ns(),) * 2)
        return path

    def pin(self, path: Path, until: ExitStack) -> None:
        """Inside `alone`. It won't be deleted, even if that means keeping too many."""
        until.enter_context(_locked(path, fcntl.LOCK_SH))

    def _make_room(self, draft: Path, forget: Callable[[str], None] | None) -> None:
        shutil.rmtree(draft, ignore_errors=True)
        kept = sorted(self._folder.glob(_OURS), key=lambda path: path.stat().st_mtime_ns)
        spare = len(kept) + 1 - self._keep
        for path in kept:
            if spare > 0:
                with suppress(BlockingIOError), _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    if forget:
                        forget(path.name)
                    shutil.rmtree(path.rename(draft))  # Half of one must never have its name.
                    spare -= 1
