"""How an attempt can end."""

from enum import StrEnum


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    """Another attempt would meet the same fault."""
    DELAYED = "delayed"
    """A server is down, or the worker is stopping. The job is tried again, any number of times."""
    CRASHED = "crashed"
    """The job is tried again, a few times."""
    DROPPED = "dropped"
    """It was cancelled, or is another attempt's now."""
