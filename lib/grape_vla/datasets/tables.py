"""Rows as CSV, for spreadsheets, and as Parquet."""

import csv
import math
import re
from codecs import getwriter
from collections.abc import Mapping, Sequence
from typing import BinaryIO

Value = str | int | float | bool | None

# A spreadsheet that splits at semicolons or tabs sees no quoting, so a cell may begin after any of these.
_START = r"(?:\A|(?<=[;\t\r\n]))"
# Apostrophes are passed over too, so that text which has its own gains one more, and comes back whole.
_FORMULA = (
    r"""(?=(?:[^\S\t\r\n]|["'\u200b\ufeff])*"""
    r"[=+\-@\t\r\uff1d\uff0b\uff0d\uff20\ufe66\ufe62\ufe63\ufe6b])"
)


def escaped(text: str) -> str:
    """With an apostrophe wherever a formula could begin."""
    return re.sub(_START + _FORMULA, "'", text)


def unescaped(text: str) -> str:
    return re.sub(f"{_START}'{_FORMULA}", "", text)


def _cell(value: Value) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return escaped(str(value)) if isinstance(value, str) or value == -math.inf else str(value)


def _columns(rows: Sequence[Mapping[str, Value]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_csv(rows: Sequence[Mapping[str, Value]], file: BinaryIO) -> None:
    """With the byte order mark that Excel needs to read UTF-8. No cell becomes a formula."""
    if columns := _columns(rows):
        writer = csv.writer(getwriter("utf-8-sig")(file, "replace"))
        writer.writerow(map(escaped, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def write_parquet(rows: Sequence[Mapping[str, Value]], file: BinaryIO) -> None:
    """A column holds one type, though whole numbers may stand among floats."""
    import pyarrow as pa  # It is slow to load, and reading a sheet doesn't need it.
    import pyarrow.parquet as pq

    pq.write_table(pa.table({name: [row.get(name) for row in rows] for name in _columns(rows)}), file)
