"""What a record holds: a `tf.train.Example`, which maps names to flat lists of bytes, floats or integers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from grape_vla.datasets.folder import BadFile

Values = list[bytes] | NDArray[Any]

# The map is declared as the list of entries that it is on the wire, so that its order is kept.
_SCHEMA = """
name: "example.proto" syntax: "proto3"
message_type { name: "Bytes" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "Floats" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Ints" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 } }
message_type {
  name: "Feature"
  field { name: "bytes" number: 1 type: TYPE_MESSAGE type_name: ".Bytes" }
  field { name: "floats" number: 2 type: TYPE_MESSAGE type_name: ".Floats" }
  field { name: "ints" number: 3 type: TYPE_MESSAGE type_name: ".Ints" }
}
message_type {
  name: "Entry"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type: TYPE_MESSAGE type_name: ".Feature" }
}
message_type {
  name: "Features"
  field { name: "entries" number: 1 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Entry" }
}
message_type {
  name: "Example"
  field { name: "features" number: 1 type: TYPE_MESSAGE type_name: ".Features" }
}
"""
_POOL = descriptor_pool.DescriptorPool()
_POOL.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
_Example = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Example"))


def _values(feature: Any) -> Values:
    if feature.HasField("floats"):
        return np.array(feature.floats.value, np.float32)
    if feature.HasField("ints"):
        return np.array(feature.ints.value, np.int64)
    return list(feature.bytes.value)


def parse(record: bytes, file: str) -> dict[str, Values]:
    try:
        return {entry.key: _values(entry.value) for entry in _Example.FromString(record).features.entries}
    except DecodeError:
        raise BadFile(file, "has a record that is no TensorFlow example.") from None


def serialise(features: Mapping[str, Values]) -> bytes:
    example = _Example()
    for key, values in features.items():
        feature = example.features.entries.add(key=key).value
        if isinstance(values, list):
            feature.bytes.value.extend(values)
        elif values.dtype.kind == "f":
            feature.floats.value.extend(values.ravel().tolist())
        else:
            feature.ints.value.extend(values.astype(np.int64).ravel().tolist())
    return bytes(example.SerializeToString())
