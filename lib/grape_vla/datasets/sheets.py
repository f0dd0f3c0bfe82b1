"""Labels from a CSV file, as a spreadsheet saves it or a person types it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from grape_vla.datasets.tables import unescaped
from grape_vla.errors import GrapeError

MAX_BYTES = 32 << 20
MAX_CELL = 2000
"""Characters, in the columns that are read."""
MAX_TITLE = 50
"""Rows above the header."""

_DELIMITERS = ",;\t|"
_KEYS = {"episode", "file"}
_LABELS = {"success", "group", "instruction", "task"}
_HEADERS = {
    header: column
    for column, headers in {
        "episode": "episode episodeindex episodeidx episodenumber episodenum episodeno episodenr episodeid",
        "file": "file filename video videofile videoname",
        "success": "success outcome successful succeeded issuccess",
        "group": "group groupname groupid",
        "instruction": "instruction instructions languageinstruction",
        "task": "task taskname",
    }.items()
    for header in headers.split()
}
_OUTCOMES = {
    word: outcome
    for outcome, words in {
        True: "true t yes y 1 success successful succeeded pass passed ja oui sí sì si sim "
        "wahr vrai verdadero verdadeiro vero waar sant sann sand tosi prawda pravda igaz doğru истина",
        False: "false f no n 0 failure failed fail unsuccessful nein non não nee "
        "falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis yanliş yanlış ложь",  # noqa: RUF001
        None: "unknown ? n/a na",
    }.items()
    for word in words.split()
}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_FAILED_FORMULA = re.compile(r"#(NAME\?|N/A|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|ERROR!)")
_SAVE = 'Save it as "CSV UTF-8".'


@dataclass(frozen=True)
class Row:
    line: int
    episode: int | None
    file: str | None
    """Only where there is no episode number."""
    changes: dict[str, bool | str | None]
    """Of `success`, `group`, `instruction` and `task`, those whose cells aren't empty: one at least."""


class _Fault(Exception):
    """What is wrong on a line, and the fix."""


def read_labels(data: bytes, name: str) -> list[Row]:
    """One row for each episode that is given a label. `name` is the file's, for messages."""
    if len(data) > MAX_BYTES:
        raise GrapeError(f"{name} is over {MAX_BYTES >> 20} MB. Leave out the columns that aren't labels.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GrapeError(f"{name} isn't a CSV file in UTF-8. {_SAVE}") from None
    if "\0" in text:
        raise GrapeError(f"{name} holds NUL characters, so it isn't a CSV file in UTF-8. {_SAVE}")
    start, delimiter, header = _header(text, name)
    columns = _columns(header)
    for cell in (cell for cell, column in zip(header, columns, strict=True) if column is None):
        if close := get_close_matches(_folded(cell), {*_LABELS, "outcome"} - {*columns}, 1, 0.85):
            raise GrapeError(
                f"{name}: is the column {cell!r} meant to be {close[0]!r}? Correct it, or rename it."
            )
    rows: dict[int | str | None, Row] = {}
    lines: dict[tuple[int | str | None, str], int] = {}
    # Rows may all end with a delimiter. If only some do, their cells may have moved along.
    padded = [len(cells) > len(header) for _, cells in _records(text, name, delimiter, start)]
    always_padded = len(padded) > 1 and all(padded)
    for line, cells in _records(text, name, delimiter, start):
        if cells[: len(header)] == header:
            continue
        try:
            if (extra := cells[len(header) :]) and (not always_padded or any(map(_trimmed, extra))):
                raise _Fault(
                    f"it has {len(cells)} cells, but the header has {len(header)}. "
                    f"Put double quotes around text that holds {delimiter!r}."
                )
            if (row := _row(line, columns, cells)) is None:
                continue
        except _Fault as fault:
            raise GrapeError(f"{name}, line {line}: {fault}") from None
        key = row.file or row.episode
        changes = rows.setdefault(key, row).changes
        for column, value in row.changes.items():
            first = lines.setdefault((key, column), line)
            if changes.setdefault(column, value) != value:
                raise GrapeError(
                    f"{name}, lines {first} and {line}: {row.file or f'episode {key}'} is given two values "
                    f"of {column}. Remove one."
                )
    return list(rows.values())


def _trimmed(cell: str) -> str:
    return cell.strip().strip("\u200b\ufeff").strip()


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", _trimmed(cell)).casefold()


def _columns(header: list[str]) -> list[str | None]:
    """Case, punctuation and a hint in brackets don't count."""
    return [_HEADERS.get(re.sub(r"\([^()]*\)|[\W_]", "", _folded(cell))) for cell in header]


def _records(text: str, name: str, delimiter: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """The rows below line `start` that hold anything, each with its first line."""
    lines = islice(io.StringIO(text, newline=""), start, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(map(_trimmed, cells)):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise GrapeError(
            f"{name}, line {line}: it can't be read ({error}). A cell that begins with a double quote must "
            'end with one, and any inside it must be doubled ("").'
        ) from None


def _header(text: str, name: str) -> tuple[int, str, list[str]]:
    """Its last line, delimiter and cells. It is the first row that names both an episode and a label."""
    lines = list(islice(io.StringIO(text[: 1 << 18], newline=""), 2 * MAX_TITLE))
    found = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for cells in islice(reader, MAX_TITLE + 1):
                known = set(_columns(cells))
                if any(map(_trimmed, cells)) and not re.match(r"sep=.?$", cells[0]):
                    kinds = bool(known & _KEYS) + bool(known & _LABELS)
                    found.append((-kinds, reader.line_num, -len(cells), delimiter, cells))
    if not found:
        raise GrapeError(f"{name} has no header. Begin it with one such as `episode,success`.")
    _, line, _, delimiter, header = min(found)
    known = set(_columns(header))
    if known & _KEYS and known & _LABELS:
        return line, delimiter, header
    missing = "success, group, instruction or task" if known & _KEYS else "episode or file"
    listed = ", ".join(_shown(_trimmed(cell)) for cell in header[:30])
    raise GrapeError(
        f"{name} has no column named {missing}. Its headers, on line {line}, are {listed}. "
        "It needs a header such as `episode,success`."
    )


def _shown(cell: str) -> str:
    return repr(cell if len(cell) <= 60 else f"{cell[:60]}…")


def _row(line: int, columns: list[str | None], cells: list[str]) -> Row | None:
    """None if it changes nothing, as a note below the table doesn't."""
    filled = [
        (column, text)
        for column, cell in zip(columns, cells, strict=False)
        if column and (text := _trimmed(unescaped(cell)))
    ]
    if not any(column in _LABELS for column, _ in filled):
        if len(cells) == 1 and re.match(r"\s*(\d+\s*[\s,;|]|\S+\s*[,;|\t])\s*\S", cells[0][:200]):
            raise _Fault(f"{_shown(cells[0])} is all one cell. Separate its cells as the header does.")
        return None
    values: dict[str, bool | int | str | None] = {}
    for column, text in filled:
        value = {"episode": _number, "success": _outcome}.get(column, str)(_checked(column, text))
        if values.setdefault(column, value) != value:
            raise _Fault(f"two columns give its {column}, and they differ. Remove or rename one.")
    episode, file = values.pop("episode", None), values.pop("file", None)
    changes = {column: value for column, value in values.items() if isinstance(value, bool | str | None)}
    if isinstance(episode, int):
        return Row(line, episode, None, changes)
    if isinstance(file, str):
        return Row(line, None, file.replace("\\", "/"), changes)
    raise _Fault("it has labels, but no episode number or file. Add one, or remove the row.")


def _checked(column: str, text: str) -> str:
    if len(text) > MAX_CELL:
        raise _Fault(f"its {column} is over {MAX_CELL:,} characters. Shorten it.")
    if control := _CONTROL.search(text):
        raise _Fault(f"its {column} holds a control character, U+{ord(control[0]):04X}. Type it again.")
    if _FAILED_FORMULA.fullmatch(text):
        raise _Fault(f"its {column} is {text}, from a formula that failed. Type the value, or empty it.")
    return text


def _number(text: str) -> int:
    number = re.sub(r"^(episode[ _-]?|[#'])", "", _folded(text))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", number):
        small = int(number[:-4])
        raise _Fault(f"episode {text!r} could be {small} or {small * 1000}. Write it as one of those.")
    if match := re.fullmatch(r"([1-9]\d{0,2}([,. '\u2019])\d{3}(?:\2\d{3})?)(?:(?!\2)[.,]0+)?", number):
        return int(match[1].replace(match[2], ""))
    if match := re.fullmatch(r"(\d{1,18})(?:[.,]0+)?", number):
        return int(match[1])
    raise _Fault(f"{_shown(text)} is not an episode's number. Write a whole number, such as 3.")


def _outcome(text: str) -> bool | None:
    word = re.sub(r"^'|(?<=\d)[.,]0+$", "", _folded(text))
    if word not in _OUTCOMES:
        raise _Fault(f"{_shown(text)} is not an outcome. Write yes, no or unknown, or leave the cell empty.")
    return _OUTCOMES[word]
