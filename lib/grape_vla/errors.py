"""The one exception that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class GrapeError(Exception):
    """A mistake in the input or the set-up. The message names the cause and what to do next."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that isn't one of `known`."""
    choices = list(known)
    close = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices) or 'none yet'}."
