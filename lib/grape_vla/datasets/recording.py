"""An episode as a dataset's files hold it. Every reader gives these, and every writer takes them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from grape_vla.datasets.clips import Clip
from grape_vla.trajectory import ActionSpec, Floats

MAX_STEPS = 100_000
MAX_WIDTH = 1024
"""Numbers a step in a column. Wider ones, such as depth maps, are left out."""

Warn = Callable[[str], None]
"""Takes a sentence about one thing that is missing or wrong."""


@dataclass(frozen=True)
class Recording:
    """Row t of each column, and frame t of each camera, are from before the action of row t."""

    index: int
    """Unique in its dataset."""
    file: str
    """Where its rows are, from the dataset's folder. Messages name it."""
    steps: int
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """All that is numeric, under the file's own names and in the file's order: (steps, width)."""
    cameras: Mapping[str, Clip] = field(default_factory=dict)
    """Those that have pictures. Each has `steps` frames."""
    instruction: str | None = None
    success: bool | None = None
    """Only if the file says so outright."""
    times: Floats | None = None
    """Seconds, if recorded: (steps,)."""
    task: str | None = None
    group: str | None = None
    """A task's and a group's names, which only GRAPE's exports and pairs have."""
    chosen: bool | None = None
    """Its side, if it is one of a pair. The two share a group."""
    facts: Mapping[str, float | str | None] = field(default_factory=dict)
    """To write beside it, such as its reward. Readers leave this empty."""


@dataclass(frozen=True)
class Dataset:
    format: str
    episodes: Iterator[Recording]
    """Read or made one at a time. A reader leaves out a faulty one, with a warning that names its file."""
    count: int
    """About how many there are, for a progress bar."""
    fps: float | None = None
    names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each column's numbers, where the dataset has them."""
    action_spec: ActionSpec | None = None
    """Only GRAPE's exports state one."""
