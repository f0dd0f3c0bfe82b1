"""A TFRecord file: each record is its length, that length's checksum, its bytes and their checksum."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import google_crc32c

from grape_vla.datasets.folder import BadFile

MAX_RECORD = 2**31 - 1
"""Bytes. Protocol Buffers hold no more."""


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def spans(file: BinaryIO, name: str) -> Iterator[tuple[int, int]]:
    """Each record's offset and length. Past a fault, nothing says where the next one starts."""
    start, end = 0, os.fstat(file.fileno()).st_size
    while start < end:
        file.seek(start)
        if len(header := file.read(12)) < 12:
            raise BadFile(name, "is cut off.")
        length = int.from_bytes(header[:8], "little")
        if header[8:] != _checksum(header[:8]):
            raise BadFile(name, "is damaged." if start else "is damaged, or is no TFRecord file.")
        if length > MAX_RECORD:
            raise BadFile(name, f"declares a record of {length:,} bytes, more than one can hold.")
        if start + length + 16 > end:
            raise BadFile(name, "is cut off.")
        yield start + 12, length
        start += length + 16


def read(file: BinaryIO, name: str, offset: int, length: int) -> bytes:
    file.seek(offset)
    data = file.read(length)
    if file.read(4) != _checksum(data):
        raise BadFile(name, "has a damaged record: its checksum is wrong.")
    return data


def write(file: BinaryIO, data: bytes) -> None:
    length = struct.pack("<Q", len(data))
    file.writelines((length, _checksum(length), data, _checksum(data)))
