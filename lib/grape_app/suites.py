"""The suites that a request may name: the built-in ones, those in $GRAPE_SUITES, and those that joined."""

from contextlib import nullcontext
from functools import cache

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grape_app.joined import joined_suite
from grape_app.settings import open_store, read_settings
from grape_app.web.simulators import Declaration
from grape_store.store import Store, found
from grape_store.tables import UNDER_WAY, RunRow, Status, SuiteRow
from grape_vla.errors import Conflict, GrapeError, NotFound, unknown
from grape_vla.suites import SUITES, load_suite
from grape_vla.suites.suite import Suite

MAX_JOINED = 100

_opened: dict[object, Store] = {}


@cache
def _load(references: tuple[str, ...]) -> dict[str, Suite]:
    suites = {reference: load_suite(reference) for reference in (*SUITES, *references)}
    names = [suite.name for suite in suites.values()]
    if len(set(names)) < len(names):
        raise GrapeError(f"GRAPE_SUITES needs suites with names of their own, not {', '.join(names)}.")
    return suites


def registered_suites() -> dict[str, Suite]:
    """By name. Importing one also registers the kinds of policy that its module does."""
    return {suite.name: suite for suite in _load(read_settings().suites).values()}


def registered(name: str) -> Suite | None:
    """A run from the command line names its suite by import path, which counts if it is registered."""
    return registered_suites().get(name) or _load(read_settings().suites).get(name)


def _store() -> Store:
    """Kept open, since opening one takes the database's write lock."""
    settings = read_settings()
    if (place := (settings.home, settings.database_url)) not in _opened:
        _opened.clear()
        _opened[place] = open_store(settings)
    return _opened[place]


def _joined(session: Session, name: str | None = None) -> dict[str, Suite]:
    rows = session.scalars(select(SuiteRow).filter_by(**{} if name is None else {"name": name}))
    return {row.name: joined_suite(Declaration.model_validate(row.declaration)) for row in rows}


def all_suites(store: Store) -> list[Suite]:
    with store.reading() as session:
        joined = [suite for name, suite in sorted(_joined(session).items()) if not registered(name)]
    return [*registered_suites().values(), *joined]


def find_suite(name: str, session: Session | None = None) -> Suite:
    """Inside a transaction, pass its `session`."""
    if suite := registered(name):
        return suite
    with nullcontext(session) if session else _store().reading() as reading:
        if suite := _joined(reading, name).get(name):
            return suite
        known = [*registered_suites(), *reading.scalars(select(SuiteRow.name))]
    raise NotFound(
        f"{unknown('suite', name, known)} Join yours with grape-vla-client, or register it with GRAPE_SUITES."
    )


def resolve_suite(reference: str) -> Suite:
    """As `find_suite`, or any import path. Never for what a request names."""
    if ":" in reference:
        return registered_suites().get(reference) or load_suite(reference)
    try:
        return find_suite(reference)
    except NotFound as error:
        raise NotFound(f"{error} Or name your own as module:attribute.") from None


def _check_unused(store: Store, name: str) -> None:
    runs = select(RunRow).where(RunRow.config["suite"].as_string() == name)
    for run in store.all(runs.where(RunRow.status.in_((*UNDER_WAY, Status.PAUSED)))):
        if run.as_jobs or store.is_claimed(run.id):
            raise Conflict(f"{run.id} is using the suite {name!r} as it was declared. Cancel it first.")


def declare(store: Store, declared: Declaration) -> None:
    """Stores a client's suite, in place of any earlier one of that name."""
    name, content = joined_suite(declared).name, declared.model_dump(mode="json")
    if registered(name):
        raise Conflict(f"The suite {name!r} is built in, or in GRAPE_SUITES. Choose another name.")
    with store.reading() as session:
        row, count = session.get(SuiteRow, name), session.scalar(select(func.count(SuiteRow.name))) or 0
    if row and row.declaration == content:
        return
    if row:
        _check_unused(store, name)
    elif count >= MAX_JOINED:
        raise Conflict(
            f"{MAX_JOINED} suites have joined, which is the limit. DELETE /api/suites/NAME drops one."
        )
    with store.transaction() as session:
        session.merge(SuiteRow(name=name, declaration=content))


def forget(store: Store, name: str) -> None:
    """Drops a joined suite. Its runs stay."""
    if registered(name):
        raise Conflict(f"The suite {name!r} is built in, or in GRAPE_SUITES.")
    _check_unused(store, name)
    with store.transaction() as session:
        session.delete(found(session, SuiteRow, name))
