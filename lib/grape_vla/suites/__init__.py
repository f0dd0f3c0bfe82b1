"""Suites, by name or by the import path of a user's own."""

import sys
from pathlib import Path
from pkgutil import resolve_name

from grape_vla.errors import GrapeError, unknown
from grape_vla.suites.suite import Suite

SUITES = {"tabletop": "grape_vla.suites.tabletop:TABLETOP"}


def load_suite(reference: str) -> Suite:
    """`reference` is a name in `SUITES`, or `module:attribute` for a module on the path or in this folder."""
    if reference not in SUITES:
        if ":" not in reference:
            raise GrapeError(f"{unknown('suite', reference, SUITES)} Or name your own as module:attribute.")
        sys.path.append(str(Path.cwd()))
    try:
        suite = resolve_name(SUITES.get(reference, reference))
    except (ImportError, AttributeError, ValueError) as error:
        raise GrapeError(f"Can't import the suite {reference}: {error}") from None
    if not isinstance(suite, Suite):
        raise GrapeError(f"{reference} is a {type(suite).__name__}, not a Suite.")
    return suite
