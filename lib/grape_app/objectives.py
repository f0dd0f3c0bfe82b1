"""Objectives by name: the built-in ones, the user's files, and those saved in the store."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from grape_store.store import Store, ensure
from grape_store.tables import Json, ObjectiveRow, now
from grape_vla.errors import Conflict, GrapeError, NotFound, unknown
from grape_vla.objectives import Objective, load_objective, objective_files


def _files(store: Store) -> dict[str, Path]:
    return objective_files(store.home / "objectives")


def _saved(store: Store) -> dict[str, ObjectiveRow]:
    query = select(ObjectiveRow).where(ObjectiveRow.saved_at.is_not(None)).order_by(ObjectiveRow.saved_at)
    return {row.name: row for row in store.all(query)}


def add_objective(session: Session, objective: Objective) -> ObjectiveRow:
    row = ObjectiveRow(
        version=objective.version, name=objective.name, content=objective.model_dump(mode="json")
    )
    return ensure(session, row, objective.version)


def save_objective(store: Store, objective: Objective) -> None:
    """Makes this the version that its name means."""
    if objective.name in _files(store):
        raise Conflict(f"{objective.name!r} is built in, or a file. Save your version under another name.")
    with store.transaction() as session:
        add_objective(session, objective).saved_at = now()


def versions_of(store: Store, name: str) -> list[Objective]:
    """The current one, then those that it or a run had before."""
    rows = store.all(
        select(ObjectiveRow).filter_by(name=name).order_by(ObjectiveRow.saved_at.desc().nulls_last())
    )
    current = find_objective(store, name)
    return [
        current,
        *(Objective.model_validate(row.content) for row in rows if row.version != current.version),
    ]


def find_objective(store: Store, reference: str) -> Objective:
    """`reference` is a name or a version."""
    files = _files(store)
    if reference in files:
        return load_objective(files[reference])
    saved = _saved(store)
    with store.reading() as session:
        row = saved.get(reference) or session.get(ObjectiveRow, reference)
    if row:
        return Objective.model_validate(row.content)
    for entry in list_objectives(store):  # A file's version has no row until a run uses it.
        if entry["version"] == reference:
            return find_objective(store, entry["name"])
    raise NotFound(unknown("objective", reference, [*files, *saved]))


def resolve_objective(store: Store, reference: str | Path) -> Objective:
    """As `find_objective`, or a file's path. Never for what a request names."""
    if isinstance(reference, str) and not Path(reference).expanduser().is_file():
        with suppress(NotFound):
            return find_objective(store, reference)
    return load_objective(reference, store.home / "objectives")


def list_objectives(store: Store) -> list[Json]:
    entries: dict[str, Json] = {
        name: {"name": name, "path": None, "prompt": row.content["prompt"], "version": row.version}
        for name, row in _saved(store).items()
    }
    files: dict[str, Json] = {}
    for name, path in _files(store).items():
        entry: Json = {"name": name, "path": str(path), "prompt": None, "version": None}
        try:
            objective = load_objective(path)
            files[name] = entry | {"prompt": objective.prompt, "version": objective.version}
        except GrapeError as error:  # One broken file must not hide the others.
            files[name] = entry | {"error": str(error)}
    return [*files.values(), *(entry for name, entry in entries.items() if name not in files)]
