"""Sheets as blobs, so that scoring a run again reads a few files and not one for each trajectory.

A sheet is two safetensors blobs, and its key is theirs with a space between. The second holds the rotations,
which are half of the bytes and seldom needed. Neither is compressed: undoing that would outlast the scoring.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import from_json
from safetensors.numpy import save

from grape_store.blobs import Blobs
from grape_store.trajectories import StoredTrajectory, named_arrays, tracks_in, trajectory_in
from grape_vla.errors import GrapeError
from grape_vla.sheet import Lazy, Placed, Sheet, filled

_TYPES = {"BOOL": np.dtype(bool)} | {
    f"{kind}{8 * size}": np.dtype(f"<{kind.lower()}{size}")
    for kind in "FIU"
    for size in (1, 2, 4, 8)
    if (kind, size) != ("F", 1)
}


def _read(blobs: Blobs, keys: Iterable[str]) -> Iterator[bytes]:
    """In order, and never far ahead of their use."""
    if blobs.readers == 1:
        yield from map(blobs.get, keys)
        return
    with ThreadPoolExecutor(blobs.readers) as threads:
        begun: deque[Future[bytes]] = deque()
        for key in keys:
            begun.append(threads.submit(blobs.get, key))
            if len(begun) > 2 * blobs.readers:
                yield begun.popleft().result()
        yield from (each.result() for each in begun)


def _viewed(data: bytes) -> dict[str, Any]:
    """As `safetensors.numpy.load`, whose copies would be a tenth of the cost of scoring."""
    start = 8 + int.from_bytes(data[:8], "little")
    body = memoryview(data)[start:]
    return {
        name: np.frombuffer(body[slice(*each["data_offsets"])], _TYPES[each["dtype"]])
        .reshape(each["shape"])
        .T
        for name, each in from_json(data[8:start]).items()
    }


def _saved(arrays: dict[str, Any]) -> bytes:
    """Transposed, as scoring wants them."""
    return save({name: np.ascontiguousarray(each.T) for name, each in arrays.items()})


def _text(words: Iterable[str]) -> Any:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def _words(text: Any) -> list[str]:
    return text.tobytes().decode().split("\n") if len(text) else []


@contextmanager
def _opening(key: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError, TypeError, AttributeError):
        raise GrapeError(f"{key!r} is not the sheet of those trajectories.") from None


def _rotations(blobs: Blobs, key: str, name: str) -> Any:
    with _opening(key):
        return _viewed(blobs.get(key.partition(" ")[2]))[f"rotation/{name}"]


def _sheet_in(blobs: Blobs, key: str, data: bytes, wanted: list[str]) -> Sheet:
    with _opening(key):
        arrays = _viewed(data)
        turned = Lazy(_words(arrays["turned"]), partial(_rotations, blobs, key))
        tracks = replace(tracks_in(arrays), rotations=turned)
        sheet = Sheet([tracks], arrays["firsts"], arrays["steps"], arrays["r_self"], tracks.seen)
        if (members := _words(arrays["members"])) == wanted:
            return sheet
        places = {member: at for at, member in enumerate(members)}
        return sheet.only([places[each] for each in wanted])


def _of_task(
    blobs: Blobs, stored: Sequence[StoredTrajectory], wanted: dict[str, dict[int, str]]
) -> Iterator[Placed]:
    alone = wanted.pop("", {})
    for key, data in zip(wanted, _read(blobs, (key.partition(" ")[0] for key in wanted)), strict=True):
        yield list(wanted[key]), _sheet_in(blobs, key, data, list(wanted[key].values()))
    for place, data in zip(alone, _read(blobs, alone.values()), strict=True):
        yield [place], Sheet.of(trajectory_in(data, stored[place]))


def get_sheets(blobs: Blobs, stored: Sequence[StoredTrajectory]) -> Iterator[Placed]:
    """Sheets of one task each. A trajectory that is on none yet is read from its own blob."""
    tasks: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    for place, each in enumerate(stored):
        tasks[each.start.task][each.sheet_key or ""][place] = each.arrays_key
    for wanted in tasks.values():
        yield from filled(_of_task(blobs, stored, wanted))


def put_sheets(blobs: Blobs, stored: Sequence[StoredTrajectory], owner: str) -> list[str]:
    """Each trajectory's `sheet_key`."""
    keys = [""] * len(stored)
    for places, sheet in get_sheets(blobs, stored):
        tracks = sheet.end_to_end()
        arrays = {name: each for name, each in named_arrays(tracks).items() if each is not None}
        rotations = {name: arrays.pop(name) for name in list(arrays) if name.startswith("rotation/")}
        arrays |= {"firsts": sheet.firsts, "steps": sheet.steps, "r_self": sheet.r_self}
        arrays |= {
            "members": _text(stored[place].arrays_key for place in places),
            "turned": _text(tracks.rotations),
        }
        key = " ".join(blobs.put(_saved(each), owner) for each in (arrays, rotations))
        for place in places:
            keys[place] = key
    return keys
