"""Parquet files, an episode at a time, and their columns as arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.lerobot.info import integer
from grape_vla.datasets.recording import MAX_STEPS, MAX_WIDTH, Warn

_BATCH = 128


def episode_in(name: str) -> int | None:
    """The number of the episode that has this file to itself, as in 2.x."""
    found = re.search(r"episode[-_]?([0-9]{1,12})\.\w+$", name)
    return int(found[1]) if found else None


def place_in(name: str) -> tuple[int, int] | None:
    """The chunk's and the file's numbers, of a file that episodes share, as in 3.0."""
    found = re.search(r"(?:chunk[-_]([0-9]{1,12})/(?:.*/)?)?file[-_]([0-9]{1,12})\.\w+$", name)
    return (int(found[1] or 0), int(found[2])) if found else None


@contextmanager
def opened(folder: Folder, name: str) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(
            folder.file(name), pre_buffer=False, buffer_size=1 << 16, page_checksum_verification=True
        ) as file:
            yield file
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        reason = "".join(filter(str.isprintable, re.split(r"[.\n]", str(error))[0]))[:100]
        raise BadFile(name, f"is cut off, damaged or no Parquet file ({reason}).") from None


def batches(file: pq.ParquetFile, columns: list[str]) -> Iterator[pa.RecordBatch]:
    # Given all the row groups at once, Arrow holds on to those that it has read.
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(_BATCH, [group], columns, use_threads=False):
            batch.validate(full=True)
            yield batch


@dataclass(frozen=True)
class Rows:
    """One episode's."""

    file: str
    index: int
    table: pa.Table
    offset: int
    """Rows before it in the file."""
    of: int
    """Rows in the file."""
    too_wide: frozenset[str]
    """Columns that weren't read."""

    def first(self, column: str) -> object:
        value = self.table[column][0].as_py() if column in self.table.column_names else None
        return value[0] if isinstance(value, list) and len(value) == 1 else value


def _runs(file: pq.ParquetFile, name: str) -> list[tuple[int, int]]:
    """Each episode's number and length. In 2.x the name counts, since it is what pairs rows with videos."""
    if not file.metadata.num_rows:
        raise BadFile(name, "has no rows.")
    if (index := episode_in(name)) is not None:
        return [(index, file.metadata.num_rows)]
    if "episode_index" not in file.schema_arrow.names:
        raise BadFile(name, "has no episode_index column.")
    values = (value for batch in batches(file, ["episode_index"]) for value in batch[0].to_pylist())
    runs = [(integer(value), sum(1 for _ in run)) for value, run in groupby(values)]
    if len({index for index, _ in runs} - {None}) < len(runs):
        raise BadFile(name, "has an episode_index column that is out of order, or isn't all numbers.")
    return [(index or 0, steps) for index, steps in runs]


def _too_wide(file: pq.ParquetFile, warn: Warn) -> frozenset[str]:
    """The footer tells, before such columns fill the memory."""
    group, wide = file.metadata.row_group(0), set()
    for chunk in map(group.column, range(group.num_columns)):
        if chunk.num_values > MAX_WIDTH * group.num_rows:
            wide.add(column := re.sub(r"(\.list\.\w+)+$", "", chunk.path_in_schema))
            warn(f"The column {column} has over {MAX_WIDTH} numbers a step, so it is left out.")
    return frozenset(wide)


def episodes(folder: Folder, name: str, warn: Warn) -> Iterator[Rows]:
    with opened(folder, name) as file:
        runs, offset = _runs(file, name), 0
        wide, names = _too_wide(file, warn), file.schema_arrow.names
        source = batches(file, [each for each in names if each not in wide and names.count(each) == 1])
        held: list[pa.RecordBatch] = []
        for index, steps in runs:
            if steps > MAX_STEPS:
                raise BadFile(name, f"has an episode, {index}, of over {MAX_STEPS} steps.")
            count = sum(map(len, held))
            while count < steps:
                if (batch := next(source, None)) is None:
                    raise BadFile(name, "has fewer rows than it says.")
                held.append(batch)
                count += len(batch)
            table = pa.Table.from_batches(held)
            held, table = table.slice(steps).to_batches(), table.slice(0, steps)
            if "frame_index" in table.column_names and pa.types.is_integer(table["frame_index"].type):
                table = table.sort_by("frame_index")
            yield Rows(name, index, table, offset, file.metadata.num_rows, wide)
            offset += steps


class Ragged(Exception):
    """A column's rows differ in length."""


def numbers(column: pa.ChunkedArray) -> NDArray[Any] | None:
    """(rows, width) with NaN for null, or None if it holds no numbers."""
    values = _numbers(column.combine_chunks())
    return values if values is not None and 0 < values.shape[1] <= MAX_WIDTH else None


def _numbers(array: pa.Array) -> NDArray[Any] | None:
    array = getattr(array, "storage", array)
    kind, types = array.type, pa.types
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        array = (
            array.cast(pa.float64(), safe=False)
            if array.null_count and not types.is_floating(kind)
            else array
        )
        return np.array(array.to_numpy(zero_copy_only=False))[:, None]
    if not (types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)):
        return None
    lengths = pc.list_value_length(array).fill_null(0).to_numpy()
    if (inner := _numbers(array.flatten())) is None or not inner.size:
        return None
    if len(np.unique(lengths[present := lengths > 0])) > 1:
        raise Ragged
    values = inner.reshape(present.sum(), -1)
    if present.all():
        return values
    if values.shape[1] > MAX_WIDTH:
        return None
    padded = np.full(
        (len(array), values.shape[1]), np.nan, values.dtype if values.dtype.kind == "f" else float
    )
    padded[present] = values
    return padded
