"""The Python API for datasets. `grape import`, `grape datasets` and `grape export` print the same values."""

from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

from grape_app import runs
from grape_app.datasets import catalogue, leaving, scoring, settling
from grape_app.datasets.leaving import Format
from grape_app.datasets.matching import Match, Needs
from grape_app.objectives import resolve_objective
from grape_app.policies import resolve_policy
from grape_app.progress import SILENT, Progress
from grape_app.settings import open_store
from grape_store.checkpoints import get_policy
from grape_store.store import Store
from grape_store.tables import DatasetRow, Json, RunRow
from grape_vla.documents import read_yaml
from grape_vla.errors import GrapeError, NotFound, unknown
from grape_vla.objectives import DEFAULT, Objective
from grape_vla.policies.vla.bases import HUB_ID
from grape_vla.trajectory import ActionSpec

ObjectiveReference = str | Path | Objective | None


def _changes(store: Store, layout: dict[str, Any]) -> dict[str, Any]:
    """An action spec may be given as a YAML file, or as a policy whose actions are the same."""
    if isinstance(spec := layout.get("action_spec"), str | Path):
        path = Path(spec).expanduser()
        is_file = path.is_file() or path.suffix.lower() in (".yaml", ".yml", ".json")
        spec = read_yaml(path) if is_file else resolve_policy(store, spec).action_spec
        return layout | {"action_spec": spec}
    return layout | {"action_spec": asdict(spec)} if isinstance(spec, ActionSpec) else layout


def import_dataset(
    source: str | Path,
    *,
    rejected: str | Path | None = None,
    name: str | None = None,
    revision: str | None = None,
    progress: Progress = SILENT,
    **layout: Any,
) -> Json:
    """From a folder, a file, an archive or an id on the Hub. `layout` has the keys of `Layout`."""
    from grape_app.datasets import importing  # The formats' libraries are slow to load.

    store, path = open_store(), Path(source).expanduser()
    options: dict[str, Any] = {"name": name, "changes": _changes(store, layout)}
    if not str(source).strip():
        raise GrapeError("Name a folder, a file, or a dataset's id on the Hub.")
    if isinstance(source, str) and HUB_ID.fullmatch(source) and not (path.exists() or path.parent.is_dir()):
        dataset, added = importing.import_from_hub(store, source, revision, progress, **options)
    elif revision:
        raise GrapeError("A revision is for a dataset on the Hub.")
    else:
        other = None if rejected is None else Path(rejected).expanduser()
        dataset, added = importing.import_path(store, path, progress, rejected=other, **options)
    return catalogue.describe(store, dataset.id) | {"added": added}


def set_dataset(dataset: str, **layout: Any) -> Json:
    """Says which columns and cameras are what, with the keys of `Layout`."""
    store = open_store()
    changed = settling.set_layout(store, dataset, _changes(store, layout))
    return catalogue.summary(store, changed).model_dump(mode="json")


def read_sheet(sheet: str | Path) -> bytes:
    from grape_vla.datasets.sheets import MAX_BYTES

    with Path(sheet).expanduser().open("rb") as file:
        return file.read(MAX_BYTES + 1)


def label_dataset(dataset: str, sheet: str | Path) -> Json:
    """Sets outcomes, groups, tasks and instructions from a CSV file."""
    from grape_app.datasets import labelling

    changed = labelling.label_from_sheet(store := open_store(), dataset, read_sheet(sheet), str(sheet))
    return catalogue.describe(store, dataset) | {"changed": changed}


def find_source(store: Store, reference: str) -> RunRow | DatasetRow:
    with suppress(NotFound):
        return runs.find_run(store, reference)
    for dataset in catalogue.named(store, reference):
        return dataset
    raise NotFound(
        f"Unknown run or dataset {reference!r}. `grape runs` and `grape datasets` list those in {store.home}."
    )


def _objective(store: Store, objective: ObjectiveReference) -> Objective:
    return objective if isinstance(objective, Objective) else resolve_objective(store, objective or DEFAULT)


def _likelihood(store: Store, dataset: DatasetRow, policy: str | Path | None) -> scoring.Likelihood | None:
    if policy is None:
        return None
    match = Match(store.blobs, dataset, Needs.of(store.blobs, row := resolve_policy(store, policy)))
    from grape_vla.offline import replayed, tokenizing

    loaded = tokenizing(get_policy(store.blobs, row.files))
    return lambda row, read: replace(replayed(loaded, match.with_frames(row, read))[0], frames=None)


def score_dataset(
    store: Store,
    dataset: DatasetRow,
    objective: ObjectiveReference,
    policy: str | Path | None,
    tracks: bool,
    progress: Progress,
) -> list[Json]:
    wanted, likelihood = _objective(store, objective), _likelihood(store, dataset, policy)
    return scoring.score_dataset(
        store, dataset, wanted, tracks=tracks, likelihood=likelihood, progress=progress
    )


def check_options(source: RunRow | DatasetRow, iteration: int | None, policy: object) -> None:
    if isinstance(source, RunRow) and policy is not None:
        raise GrapeError("A policy is for a dataset. A run's attempts have their own likelihoods.")
    if isinstance(source, DatasetRow) and iteration is not None:
        raise GrapeError("An iteration is for a run, and this is a dataset.")


def export_data(
    source: str,
    path: str | Path,
    form: Format = "lerobot",
    *,
    objective: ObjectiveReference = None,
    iteration: int | None = None,
    policy: str | Path | None = None,
    progress: Progress = SILENT,
) -> Json:
    """A run's sampled attempts, or a dataset: as episodes (`lerobot`), pairs (`rlds`) or scores."""
    from grape_app.datasets import exporting

    if form not in get_args(Format):
        raise GrapeError(unknown("format", form, get_args(Format)))
    check_options(found := find_source(store := open_store(), source), iteration, policy)
    if isinstance(found, RunRow):
        wanted = runs.objective_of(store, found) if objective is None else _objective(store, objective)
        ready = leaving.of_run(store, found, wanted, iteration)
    else:
        ready = leaving.of_dataset(
            store, found, _objective(store, objective), _likelihood(store, found, policy)
        )
    return exporting.export(ready, form, Path(path).expanduser().absolute(), progress)
