"""The exceptions that users are meant to read."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from tempfile import gettempdir


class GrapeError(Exception):
    """A mistake in the input or the set-up. The message names the cause and what to do next."""


class NotFound(GrapeError):
    """Nothing stored has that name."""


class Conflict(GrapeError):
    """What is asked for doesn't fit the state that things are in."""


class Busy(GrapeError):
    """Too much is waiting already."""


class Unavailable(GrapeError):
    """A server is down. The same work may succeed later, unchanged."""


class Broken(GrapeError):
    """A service met a fault that it didn't expect, which may or may not come again."""


class DiskFull(GrapeError):
    @classmethod
    def under(cls, where: object) -> "DiskFull":
        return cls(
            f"The disk under {where} is full. Make room, then resume or try again: finished work is kept."
        )


def with_full_disk_named(error: Exception) -> Exception:
    """Any write can fail so, in any library."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull.under(error.filename or f"GRAPE_HOME or {gettempdir()}")
    return error


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that isn't one of `known`."""
    choices = list(known)
    close = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices) or 'none yet'}."
