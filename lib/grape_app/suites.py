"""The suites that a request may name: the built-in ones, and those in $GRAPE_SUITES."""

from functools import cache

from grape_app.settings import read_settings
from grape_vla.errors import GrapeError, NotFound, unknown
from grape_vla.suites import SUITES, load_suite
from grape_vla.suites.suite import Suite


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


def find_suite(name: str) -> Suite:
    if suite := registered(name):
        return suite
    raise NotFound(f"{unknown('suite', name, registered_suites())} Register yours with GRAPE_SUITES.")


def resolve_suite(reference: str) -> Suite:
    """As `find_suite`, or any import path. Never for what a request names."""
    return registered_suites().get(reference) or load_suite(reference)
