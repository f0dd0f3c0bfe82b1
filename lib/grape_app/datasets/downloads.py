"""What a child of the API does to make an export into one file."""

from pathlib import Path
from zipfile import ZipFile

from grape_app.datasets import leaving
from grape_app.progress import SILENT
from grape_store.store import Store
from grape_store.tables import DatasetRow, Json, RunRow
from grape_vla.objectives import Objective


def write(
    store: Store,
    source: RunRow | DatasetRow,
    objective: Objective,
    iteration: int | None,
    form: leaving.Format,
    file: Path,
) -> Json:
    """A folder becomes a ZIP file. Returns what `grape export` prints, but for the path."""
    from grape_app.datasets import exporting  # The formats' libraries are slow to load.

    if isinstance(source, RunRow):
        ready = leaving.of_run(store, source, objective, iteration)
    else:
        ready = leaving.of_dataset(store, source, objective, None)
    result = exporting.export(ready, form, made := file.with_name(form), SILENT)
    if made.is_file():
        made.rename(file)
    else:
        with ZipFile(file, "w") as packed:
            for path in sorted(filter(Path.is_file, made.rglob("*"))):
                packed.write(path, path.relative_to(made))
                path.unlink()
    return {key: value for key, value in result.items() if key != "path"}
