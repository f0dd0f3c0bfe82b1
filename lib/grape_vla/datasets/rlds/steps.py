"""A record's flat lists, as columns and cameras with a row or a frame for each step."""

import io
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from grape_vla.datasets.clips import MAX_SIDE, Clip
from grape_vla.datasets.folder import BadFile
from grape_vla.datasets.recording import MAX_STEPS, MAX_WIDTH, Warn
from grape_vla.datasets.rlds.example import Values
from grape_vla.datasets.rlds.features import Feature

_FLAGS = ("steps/is_first", "steps/is_last", "steps/is_terminal")


def gathered(example: Mapping[str, Values], declared: Mapping[str, Feature]) -> dict[str, Values]:
    """In the declared order. A sequence in a step, or a tensor of no fixed shape, is stored in parts."""
    rest, found = dict(example), {}
    for name in declared:
        parts = [key for key in (f"{name}/value", f"{name}/ragged_flat_values", name) if key in rest]
        rest.pop(f"{name}/shape", None)
        lengths = rest.get(f"{name}/ragged_row_lengths_0", ())
        if parts:
            values = rest.pop(parts[0])
            if len(set(lengths)) <= 1:
                found[name] = values
    return found | {name: rest[name] for name in sorted(rest) if "/ragged_" not in name}


def count(example: Mapping[str, Values], declared: Mapping[str, Feature], file: str) -> int:
    lists = {name: values for name, values in example.items() if name.startswith("steps/")}
    if not lists:
        raise BadFile(file, "has a record with no `steps`, so it is no RLDS episode.")
    widths = {"steps/reward": 1} | {name: feature.width for name, feature in declared.items()}
    votes = [len(lists[name]) for name in _FLAGS if name in lists] or [
        len(values) // width
        for name, values in lists.items()
        if len(values) and (width := 1 if isinstance(values, list) else widths.get(name))
    ]
    steps = Counter(votes).most_common(1)[0][0] if votes else 0
    if not 0 < steps <= MAX_STEPS:
        raise BadFile(file, f"has an episode of {steps:,} steps. From 1 to {MAX_STEPS:,} can be imported.")
    return steps


def _unpacked(data: bytes, name: str, feature: Feature, most: int, file: str) -> NDArray[Any]:
    """A tensor that is stored as its bytes. No more than one number over `most` is inflated."""
    dtype = np.dtype(feature.dtype)
    try:
        if feature.encoding == "zlib":
            data = zlib.decompressobj().decompress(data, (most + 1) * dtype.itemsize)
        return np.frombuffer(data, dtype)
    except (zlib.error, ValueError):
        raise BadFile(file, f"has an episode whose {name} can't be decoded.") from None


def numbers(name: str, values: Values, feature: Feature | None, file: str) -> NDArray[Any] | None:
    """Flat, in the declared type. None for what is no column."""
    if feature and (feature.encoding == "image" or (feature.width or 0) > MAX_WIDTH):
        return None
    if not isinstance(values, list):
        dtype = np.dtype(feature.dtype) if feature and feature.dtype != "string" else values.dtype
        if feature is None and name in _FLAGS:
            dtype = np.dtype(bool)
        return values.astype(dtype) if (dtype.kind == "f") == (values.dtype.kind == "f") else values
    if feature is None or not feature.is_raw or not values:
        return None
    rows = []
    for data in values[: MAX_STEPS + 1]:
        rows.append(row := _unpacked(data, name, feature, MAX_WIDTH, file))
        if len(row) > MAX_WIDTH or len(row) != len(rows[0]):
            if feature.width is None:
                return None
            raise BadFile(file, f"has an episode whose {name} isn't of the declared shape.")
    return np.concatenate(rows)


def column(
    name: str, flat: NDArray[Any], feature: Feature | None, steps: int, file: str, warn: Warn
) -> NDArray[Any] | None:
    declared = feature.width if feature else None
    width, left = divmod(flat.size, steps)
    if not flat.size or (left and feature and declared is None) or (left and width > MAX_WIDTH):
        return None
    # A row too few or too many can divide evenly by chance, and would pass for another width.
    if left or (declared and abs(flat.size - steps * declared) == declared):
        raise BadFile(file, f"has an episode whose {name} hasn't one row for each step.")
    if declared not in (None, width):
        warn(f"{name} has {width} numbers a step, though features.json says {declared}.")
    return flat.reshape(steps, width) if width <= MAX_WIDTH else None


def _is_colour(data: bytes) -> bool:
    if not data.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        return False
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG")) as image:
            return image.mode in ("RGB", "RGBA", "P")
    except (OSError, ValueError, Image.DecompressionBombError):
        return True  # Its clip will say what is wrong with it.


def is_camera(name: str, values: Values, feature: Feature | None) -> bool:
    """Depth maps and masks aren't."""
    if "depth" in name.lower():
        return False
    if feature is None or feature.dtype == "string":
        return isinstance(values, list) and any(map(_is_colour, values[:1]))
    if feature.dtype != "uint8" or len(feature.shape) != 3:
        return False
    if feature.encoding == "image":
        return feature.shape[2] != 1
    return feature.shape[2] == 3 and min(feature.shape[:2]) >= 8 and max(feature.shape) <= MAX_SIDE


def _tensors(name: str, values: Values, feature: Feature, file: str) -> Iterator[NDArray[np.uint8]]:
    size = feature.width or 1
    rows = (
        (_unpacked(data, name, feature, size, file) for data in values)
        if isinstance(values, list)
        else (values[start : start + size] for start in range(0, len(values), size))
    )
    for row in rows:
        if row.size != size:
            raise BadFile(file, f"has an episode whose {name} isn't of the declared shape.")
        yield row.astype(np.uint8).reshape(feature.shape)


def clip(name: str, values: Values, feature: Feature | None, steps: int, file: str) -> Clip | None:
    """None where the camera has no pictures."""
    if not (any(values) if isinstance(values, list) else len(values)):
        return None
    as_files = feature is None or feature.dtype == "string" or feature.encoding == "image"
    frames = len(values) // (1 if isinstance(values, list) or not feature else feature.width or 1)
    if frames != steps or (as_files and not isinstance(values, list)):
        raise BadFile(file, f"has an episode whose {name} hasn't one frame for each step.")
    return Clip.of_pictures(
        values if as_files or not feature else _tensors(name, values, feature, file), file
    )
