"""The lists of tasks and of episodes under `meta`. A dataset can be read without them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from sys import intern

from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.lerobot import tables
from grape_vla.datasets.lerobot.info import MAX_BYTES, Json, integer, number, parsed
from grape_vla.datasets.recording import Warn

SUCCESS = ("success", "is_success", "episode_success", "is_episode_successful", "next.success")
_WORDS = dict.fromkeys(("success", "successful", "succeeded", "true"), True)
_WORDS |= dict.fromkeys(("failure", "fail", "failed", "false"), False)


def flag(value: object) -> bool | None:
    """Anything but a plain yes or no, such as -1 or 0.5, is unknown."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, str):
        return _WORDS.get(value.strip().lower())
    return bool(value) if isinstance(value, int | float) and value in (0, 1) else None


def text(value: object) -> str | None:
    value = value[0] if isinstance(value, list) and value else value
    return intern(value) if isinstance(value, str) and value else None


@dataclass(frozen=True, slots=True)
class Span:
    """Where an episode is among a camera's shared videos."""

    place: tuple[int, int] | None
    start: float
    end: float | None


@dataclass(frozen=True, slots=True)
class Entry:
    length: int | None = None
    instruction: str | None = None
    success: bool | None = None
    task: str | None = None
    group: str | None = None
    chosen: bool | None = None
    place: tuple[int, int] | None = None
    """Of its rows."""
    spans: tuple[tuple[str, Span], ...] = ()

    def span(self, camera: str) -> Span | None:
        return dict(self.spans).get(camera)


def _place(row: Json, prefix: str) -> tuple[int, int] | None:
    file = integer(row.get(f"{prefix}/file_index"))
    return None if file is None else (integer(row.get(f"{prefix}/chunk_index")) or 0, file)


def _entry(row: Json) -> Entry:
    spans = []
    for key, value in row.items():
        prefix, _, last = key.rpartition("/")
        if last == "from_timestamp" and (start := number(value)) is not None:
            span = Span(_place(row, prefix), start, number(row.get(f"{prefix}/to_timestamp")))
            spans.append((intern(prefix.removeprefix("videos/")), span))
    flags = (flag(row.get(key)) for key in SUCCESS)
    return Entry(
        integer(row.get("length")),
        text(row.get("tasks")),
        next((each for each in flags if each is not None), None),
        text(row.get("task")),
        text(row.get("group")),
        flag(row.get("chosen")),
        _place(row, "data"),
        tuple(spans),
    )


def _lines(folder: Folder, name: str) -> Iterator[Json]:
    damaged = 0
    try:
        with folder.file(name).open("rb") as file:
            for at, line in enumerate(iter(lambda: file.readline(MAX_BYTES), b""), 1):
                if (row := parsed(line)) is not None:
                    yield row
                elif line.strip():
                    damaged = damaged or at
    except OSError as error:
        raise BadFile(name, f"can't be read: {error.strerror}.") from None
    if damaged:
        raise BadFile(name, f"is not JSON at line {damaged}.")


def _rows(folder: Folder, names: Iterable[str], warn: Warn) -> Iterator[Json]:
    for name in names:
        try:
            if name.endswith(".jsonl"):
                yield from _lines(folder, name)
                continue
            with tables.opened(folder, name) as file:
                columns = [each for each in file.schema_arrow.names if not each.startswith("stats/")]
                for batch in tables.batches(file, columns):
                    yield from batch.to_pylist()
        except BadFile as fault:
            warn(f"{fault} The episodes are read without what it should say.")


def read_tasks(folder: Folder, shared: bool, warn: Warn) -> dict[int, str | None]:
    """`shared` is for 3.0, whose file wins where a conversion left both."""
    names = ["meta/tasks.parquet", "meta/tasks.jsonl"][:: 1 if shared else -1]
    tasks = {}
    for at, row in enumerate(_rows(folder, [next(filter(folder.has, names), names[0])], warn)):
        # Pandas calls an index that has no name `__index_level_0__`.
        texts = (row.get("task"), row.get("__index_level_0__"), *row.values())
        if (index := integer(row.get("task_index", at))) is not None:
            tasks[index] = next((each for each in texts if isinstance(each, str)), None)
    return tasks


def read_entries(folder: Folder, shared: bool, warn: Warn) -> dict[int, Entry]:
    names = [name for name in folder.files("meta/episodes") if name.endswith(".parquet")]
    if not (shared and names) and folder.has("meta/episodes.jsonl"):
        names = ["meta/episodes.jsonl"]
    rows = _rows(folder, names or ["meta/episodes" if shared else "meta/episodes.jsonl"], warn)
    return {index: _entry(row) for row in rows if (index := integer(row.get("episode_index"))) is not None}
