"""Where exports go. Nothing that is there is overwritten, and nothing half-written is left."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from grape_vla.errors import GrapeError


def check_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GrapeError(f"{folder} already exists. Choose a new or empty folder.")


@contextmanager
def drafted(path: Path, is_file: bool = False) -> Iterator[Path]:
    """Yields an empty folder, or a file's name, that becomes `path` if all goes well."""
    if is_file and path.exists():
        raise GrapeError(f"{path} already exists. Choose a new name.")
    check_empty(path)
    there = path.exists()  # It may be a link, a mount or the shell's own, so it is filled and not replaced.
    (around := path if there else path.parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=around, prefix=".export-") as name:
        draft = Path(name, path.name or "export")
        if not is_file:
            draft.mkdir()
        yield draft
        for made in list(draft.iterdir()) if there else [draft]:
            made.rename(path / made.relative_to(draft))
