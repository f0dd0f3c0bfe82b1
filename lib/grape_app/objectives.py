"""Objectives by name: the built-in ones, the user's files, and those saved in the store."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from grape_store.store import Store, ensure
from grape_store.tables import Json, ObjectiveRow, now
from grape_vla.errors import Conflict, GrapeError, NotFound, unknown
from grape_vla.objectives import Objective, load_objective, make_plans, objective_files
from grape_vla.objectives.recorded import STAND_INS
from grape_vla.suites.suite import Suite
from grape_vla.writing.accounts import Account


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


def check_name(store: Store, name: str) -> None:
    if not re.fullmatch(r"\w([\w .-]{0,98}[\w.-])?", name):
        raise GrapeError(
            "Give it a `name` of up to 100 letters, digits, spaces, dots, hyphens and underscores, starting "
            "with a letter or a digit."
        )
    if name in _files(store):
        raise Conflict(f"{name!r} is built in, or a file. Save your version under another name.")


def save_objective(store: Store, objective: Objective, accounts: Mapping[str, Account] | None = None) -> None:
    """Makes this the version that its name means."""
    check_name(store, objective.name)
    with store.transaction() as session:
        row = add_objective(session, objective)
        row.saved_at = now()
        if accounts:
            row.accounts = {task: account.model_dump() for task, account in accounts.items()}


def with_accounts(store: Store, objective: Objective, plans: Mapping[str, Json]) -> dict[str, Json]:
    """Adds to each plan how a model wrote it, or null. An edit makes a new version, which has no account."""
    with store.reading() as session:
        row = session.get(ObjectiveRow, objective.version)
    accounts = (row and row.accounts) or {}
    return {task: plan | {"written": accounts.get(task)} for task, plan in plans.items()}


def described(objective: Objective, plans: Mapping[str, Json]) -> Json:
    return objective.model_dump(mode="json", exclude_none=True) | {
        "version": objective.version,
        "plans": plans,
    }


def describe(store: Store, objective: Objective, suite: Suite, tasks: Sequence[str]) -> Json:
    """The objective with its plans."""
    made = make_plans(objective, suite.keypoints, tasks_for(objective, suite, tasks))
    return described(
        objective, with_accounts(store, objective, {t: plan.describe() for t, plan in made.items()})
    )


def tasks_for(objective: Objective, suite: Suite, named: Sequence[str]) -> list[str]:
    """With none named, those that the objective is for."""
    return [task.name for task in suite.select(named or objective.covered(suite.keypoints))]


def versions_of(store: Store, name: str) -> list[tuple[Objective, datetime | None]]:
    """The current one, then those that it or a run had before, each with when it was saved."""
    rows = store.all(
        select(ObjectiveRow).filter_by(name=name).order_by(ObjectiveRow.saved_at.desc().nulls_last())
    )
    current = find_objective(store, name)
    saved = {row.version: (Objective.model_validate(row.content), row.saved_at) for row in rows}
    return [saved.pop(current.version, (current, None)), *saved.values()]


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
    if reference in STAND_INS:
        return STAND_INS[reference]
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
