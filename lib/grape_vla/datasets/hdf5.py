"""robomimic's HDF5 files, `data/demo_N/{actions,obs/...}`, and LIBERO's, which have the same layout."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from posixpath import basename, dirname, join
from typing import Any

import h5py
import numpy as np

from grape_vla.datasets.clips import MAX_SIDE, Clip, Picture
from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import MAX_STEPS, MAX_WIDTH, Dataset, Recording, Warn
from grape_vla.errors import GrapeError

_LEFT_OUT = ("states", "next_obs", "initial_state")
_SUCCESS = ("success", "is_success", "successful")
_BLOCK = 2**26
"""Bytes of pictures that are read at once."""


@dataclass(frozen=True)
class _Source:
    name: str
    demos: int
    libero: bool
    fps: float | None
    instruction: str | None


def _names(folder: Folder) -> Iterator[str]:
    return (name for name in folder.files() if name.lower().endswith((".hdf5", ".h5")))


def recognises(folder: Folder) -> bool:
    return any(_names(folder))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """h5py raises any of these for a damaged file."""
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        fault = "is cut off" if "truncated file" in str(error) else "is damaged, or is no HDF5 file"
        raise BadFile(name, f"{fault}.") from None


def _check_stands_alone(file: h5py.File, name: str, folder: Folder) -> None:
    """HDF5 looks for other files in places of its own choosing, so none is ever followed."""
    links: list[tuple[str, Any]] = []
    file.visititems_links(lambda key, link: links.append((key, link)))
    others = [link.filename for _, link in links if isinstance(link, h5py.ExternalLink)]
    for key, link in links:
        if isinstance(link, h5py.HardLink) and isinstance(array := file[key], h5py.Dataset):
            others += [other for other, _, _ in array.external or ()]
            layout = array.id.get_create_plist()
            if array.is_virtual:
                others += map(layout.get_virtual_filename, range(layout.get_virtual_count()))
    for other in others:
        try:
            folder.path(join(dirname(name), other))
        except GrapeError as error:
            raise GrapeError(f"{name} refers to another file: {error}") from None
    if others:
        raise BadFile(name, f"refers to data elsewhere, in {others[0]!r}, and such links aren't followed.")


def _stated(group: h5py.Group, attribute: str, *keys: str) -> Any:
    """From an attribute that holds JSON, or None."""
    try:
        value = json.loads(group.attrs[attribute])
        for key in keys:
            value = value[key]
    except (LookupError, TypeError, ValueError, RecursionError):
        return None
    return value


def _sentence(value: Any) -> str | None:
    """LIBERO's may be in pieces, and in quotes."""
    pieces = value if isinstance(value, list) else [value]
    return "".join(piece for piece in pieces if isinstance(piece, str)).strip('"') or None


def _demos(data: h5py.Group) -> list[str]:
    numbered = (re.fullmatch(r"demo_?(\d{1,18})", str(key)) for key in data)
    return [match[0] for match in sorted(filter(None, numbered), key=lambda match: int(match[1]))]


def _source(folder: Folder, name: str, warn: Warn) -> _Source:
    with _reading(name), h5py.File(folder.file(name), "r", locking=False) as file:
        _check_stands_alone(file, name, folder)
        if not isinstance(data := file.get("data"), h5py.Group) or not (demos := _demos(data)):
            raise BadFile(name, "has no `data/demo_N`, so it is no robomimic or LIBERO dataset.")
        if isinstance(total := data.attrs.get("num_demos"), np.integer) and total != len(demos):
            warn(f"{name} holds {len(demos)} episodes, though it says {total}.")
        rate = _stated(data, "env_args", "env_kwargs", "control_freq")
        fps = float(rate) if type(rate) in (int, float) and 0 < rate < 1e6 else None
        instruction = _sentence(_stated(data, "problem_info", "language_instruction"))
        return _Source(name, len(demos), "problem_info" in data.attrs, fps, instruction)


def _arrays(group: h5py.Group, prefix: str = "") -> Iterator[tuple[str, h5py.Dataset]]:
    for key, item in group.items():
        if isinstance(item, h5py.Dataset) and item.dtype.kind in "biuf" and item.shape is not None:
            if f"{prefix}{key}" not in _LEFT_OUT:
                yield f"{prefix}{key}", item
        elif isinstance(item, h5py.Group) and key not in _LEFT_OUT and prefix.count("/") < 3:
            yield from _arrays(item, f"{prefix}{key}/")


def _is_camera(key: str, array: h5py.Dataset) -> bool:
    shape = array.shape[1:]
    is_colour = array.dtype == np.uint8 and len(shape) == 3 and 3 in (shape[0], shape[2])
    return is_colour and "depth" not in key and min(shape) > 0


def _check_size(key: str, array: h5py.Dataset, steps: int, file: str) -> None:
    """A small file can declare any shape. Compression gains no more than about a thousand times."""
    if len(array) != steps:
        raise BadFile(file, f"has an episode whose {key} hasn't one row for each action.")
    size = max(math.prod(array.shape), math.prod(array.chunks or ())) * array.dtype.itemsize
    if max(array.shape[1:], default=0) > MAX_SIDE or size > 2**22 + 2000 * array.id.get_storage_size():
        raise BadFile(file, f"declares a size for {key} that is too large, or more than it holds.")


def _pictures(array: h5py.Dataset, count: int) -> Iterator[Picture]:
    rows = max(_BLOCK // math.prod(array.shape[1:]), 1)
    for start in range(0, count, rows):
        block = array[start : min(start + rows, count)]
        yield from block if block.shape[3] == 3 else np.moveaxis(block, 1, 3)


def _success(demo: h5py.Group, arrays: dict[str, h5py.Dataset]) -> bool | None:
    stated = [demo.attrs[key] for key in _SUCCESS if key in demo.attrs]
    stated += [
        each[()] for key, each in arrays.items() if basename(key) in _SUCCESS and each.size <= MAX_STEPS
    ]
    for flags in map(np.asarray, stated):
        if flags.dtype.kind in "biuf" and flags.size and np.isin(flags, (0, 1)).all():
            return bool(flags.any())
    return None


def _recording(demo: h5py.Group, index: int, source: _Source, warn: Warn) -> Recording:
    file = source.name
    arrays = dict(_arrays(demo)) if isinstance(demo, h5py.Group) else {}
    tables = {key: array for key, array in arrays.items() if array.shape}
    steps = next((len(tables[key]) for key in ("actions", *tables) if key in tables), 0)
    observed = any(key.startswith("obs/") for key in tables)
    shift = int(source.libero and observed)
    if not 0 < steps - shift <= MAX_STEPS:
        raise BadFile(file, f"has an episode with no steps, or over {MAX_STEPS:,}.")
    if shift:
        warn("LIBERO stores what was seen after each action, so each episode's first action is left out.")
    elif not observed:
        warn(f"{file} has episodes with no observations. robomimic's dataset_states_to_obs.py adds them.")
    columns, cameras = {}, {}
    for key, array in tables.items():
        if len(array) != steps and not key.startswith(("obs/", "action")):
            continue
        if _is_camera(key, array):
            _check_size(key, array, steps, file)
            name = key.removeprefix("obs/").replace("/", ".")
            if (clip := Clip.of_pictures(_pictures(array, steps - shift), file)).blank:
                warn(f"The camera {name} is all black in some or all episodes, and is left out of those.")
            else:
                cameras[name] = clip
        elif 0 < math.prod(array.shape[1:]) <= MAX_WIDTH:
            _check_size(key, array, steps, file)
            rows = array[: steps - shift] if key.startswith(("obs/", "robot_states")) else array[shift:]
            columns[key] = rows.reshape(steps - shift, -1).astype(rows.dtype.newbyteorder("="), copy=False)
    instruction = _sentence(_stated(demo, "ep_meta", "lang")) or source.instruction
    return Recording(index, file, steps - shift, columns, cameras, instruction, _success(demo, arrays))


def _recordings(folder: Folder, sources: list[_Source], warn: Warn) -> Iterator[Recording]:
    first = 0
    for source in sources:
        faults: dict[str, list[str]] = {}
        with h5py.File(folder.file(source.name), "r", locking=False) as file:
            for index, key in enumerate(_demos(file["data"]), first):
                try:
                    with _reading(source.name):
                        recording = _recording(file["data"][key], index, source, warn)
                except BadFile as error:
                    faults.setdefault(str(error), []).append(key)
                else:
                    yield recording
        for fault, keys in faults.items():
            more = f" and {len(keys) - 5} more" if len(keys) > 5 else ""
            warn(f"{fault} Left out: {', '.join(keys[:5])}{more}.")
        first += source.demos


def read(folder: Folder, warn: Warn) -> Dataset:
    sources, faults = [], []
    for name in _names(folder):
        try:
            sources.append(_source(folder, name, warn))
        except BadFile as error:
            faults.append(str(error))
    if not sources:
        raise GrapeError(" ".join(faults[:3]) or f"{folder.root.name} has no HDF5 files.")
    for fault in faults:
        warn(f"{fault} It is left out.")
    rates = sorted({source.fps for source in sources if source.fps})
    if len(rates) > 1:
        warn(f"The files' rates differ ({', '.join(f'{rate:g}' for rate in rates)} Hz), so none is recorded.")
    format = "libero" if all(source.libero for source in sources) else "robomimic"
    count = sum(source.demos for source in sources)
    return Dataset(
        format, _recordings(folder, sources, cache(warn)), count, rates[0] if len(rates) == 1 else None
    )
