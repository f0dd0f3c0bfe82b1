"""The two encodings: json-numpy's for `/act`, and openpi's MessagePack. Arrays stay bytes until asked for."""

import math
from base64 import b64decode, b64encode
from itertools import count
from typing import Any, NoReturn

import msgpack
import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from grape_vla.errors import GrapeError

MAX_BYTES = 32 << 20
_MAX_NUMBERS = 4096
# Parsed, a value can take many times its bytes, so their number has limits too.
_MAX_JSON_VALUES = 100_000
_MAX_CONTAINERS = 256

_PLAIN = [np.dtype(code).newbyteorder(order) for code in "?bBhHiIqQefd" for order in ("<", ">", "=")]
_DTYPES = {name: dtype for dtype in _PLAIN for name in (dtype.str, dtype.name)}
"""NumPy never parses a client's text, so no object or structured type can be named."""

Fields = dict[Any, Any]


def _map(message: object) -> Fields:
    if not isinstance(message, dict):
        raise GrapeError(f"The message must be a map of keys to values, not a {type(message).__name__}.")
    return message


def read_json(text: bytes) -> Fields:
    if sum(map(text.count, b",[{")) > _MAX_JSON_VALUES:
        raise GrapeError(f"The body has over {_MAX_JSON_VALUES:,} values. Send images as json-numpy does.")
    try:
        return _map(from_json(text, allow_inf_nan=False))  # It also refuses nesting past 200.
    except ValueError as error:
        raise GrapeError(f"The body is not valid JSON: {error}.") from None


def read_packed(data: bytes) -> Fields:
    containers = count(1)

    def counted(container: object) -> object:
        if next(containers) > _MAX_CONTAINERS:
            raise ValueError(f"it has over {_MAX_CONTAINERS} lists and maps")
        return container

    def extension(code: int, _: bytes) -> NoReturn:
        raise ValueError(f"it has the extension type {code}")

    hooks = {"list_hook": counted, "object_hook": counted, "ext_hook": extension}
    try:
        return _map(msgpack.unpackb(data, max_array_len=_MAX_NUMBERS, max_map_len=_MAX_NUMBERS, **hooks))
    except ValueError as error:
        raise GrapeError(f"The message is not openpi's MessagePack: {error!r}.") from None


def is_array(value: object) -> bool:
    return isinstance(value, dict) and any(key in value for key in ("__numpy__", b"__ndarray__"))


def read_array(key: str, value: object) -> NDArray[Any]:
    """A view of the bytes that came, so a shape never decides what is allocated."""
    if not isinstance(value, dict) or not is_array(value):
        raise GrapeError(f"{key!r} must be a NumPy array, as json-numpy or openpi-client encodes one.")
    if "__numpy__" in value:
        name, shape = value.get("dtype"), value.get("shape")
        try:
            data = b64decode(value["__numpy__"], validate=True)
        except (TypeError, ValueError):
            raise GrapeError(f"The data of {key!r} is not Base64.") from None
    else:
        name, shape, data = (value.get(part, b"") for part in (b"dtype", b"shape", b"data"))
    if not isinstance(name, str) or name not in _DTYPES:
        raise GrapeError(f"{key!r} must hold plain numbers, not the dtype {name!r:.40}.")
    if not isinstance(shape, list) or len(shape) > 3 or not all(_is_size(size) for size in shape):
        raise GrapeError(f"The shape of {key!r} must be a list of up to three sizes.")
    if not isinstance(data, bytes) or len(data) != math.prod(shape) * _DTYPES[name].itemsize:
        raise GrapeError(f"The data of {key!r} doesn't fit its shape {shape} and dtype {name!r}.")
    return np.frombuffer(data, _DTYPES[name]).reshape(shape)


def _is_size(size: object) -> bool:
    return type(size) is int and 0 <= size <= MAX_BYTES


def read_numbers(key: str, value: object) -> NDArray[Any]:
    """An array, a list or a single number, as a row."""
    if is_array(value):
        row = read_array(key, value).ravel()
    else:
        row = np.array([_number(key, each) for each in (value if isinstance(value, list) else [value])], "f4")
    if len(row) > _MAX_NUMBERS or not np.isfinite(row).all():
        raise GrapeError(f"{key!r} must hold only finite numbers, and at most {_MAX_NUMBERS}.")
    return row


def _number(key: str, value: object) -> float:
    """Both encodings wrap NumPy's scalars."""
    if is_array(value) and (array := read_array(key, value)).size == 1:
        value = array.item()
    elif isinstance(value, dict) and b"__npgeneric__" in value:
        value = value.get(b"data")
    if not isinstance(value, int | float) or not abs(value) < 1e38:  # What float32 can hold.
        raise GrapeError(f"{key!r} must be an array, or a flat list of finite numbers.")
    return value


def as_json(array: NDArray[Any]) -> Fields:
    return {"__numpy__": b64encode(array.tobytes()).decode(), "dtype": array.dtype.str, "shape": array.shape}


def as_packed(array: NDArray[Any]) -> Fields:
    return {b"__ndarray__": True, b"data": array.tobytes(), b"dtype": array.dtype.str, b"shape": array.shape}
