"""`features.json`, which gives the shapes and types that a record's flat lists have lost."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

_CLASSES = "tensorflow_datasets.core.features"
_BODIES = ("content", "featuresDict", "features_dict", "sequence", "tensor", "image", "text", "classLabel")


@dataclass(frozen=True)
class Feature:
    dtype: str
    """NumPy's name for it, or "string"."""
    shape: tuple[int, ...] = ()
    """Of one step, with -1 for a size that varies."""
    encoding: str = "none"
    """Or "bytes", "zlib", or "image" for an image file."""

    @property
    def is_raw(self) -> bool:
        """Whether each step's numbers are stored as their bytes."""
        return self.encoding in ("bytes", "zlib") and self.dtype != "string"

    @property
    def width(self) -> int | None:
        return None if -1 in self.shape else math.prod(self.shape)


def _size(size: Any) -> int:
    return -1 if size is None else max(int(size), -1)


def _leaf(kind: str, body: Mapping[str, Any]) -> Feature:
    shape = body.get("shape") or ()
    sizes = tuple(map(_size, shape.get("dimensions", ()) if isinstance(shape, dict) else shape))
    if len(sizes) > 16:
        raise ValueError("too many dimensions")
    if kind == "Image":
        return Feature(str(body.get("dtype", "uint8")), sizes, "image")
    dtype = body.get("dtype", "int64" if kind == "ClassLabel" else "string")
    # What NumPy can't hold as numbers is passed over, as text is.
    numeric = dtype in np.sctypeDict and np.dtype(dtype).kind in "biuf"
    return Feature(dtype if numeric else "string", sizes, str(body.get("encoding") or "none").lower())


def parse(node: Any, name: str = "") -> Iterator[tuple[str, Feature]]:
    """By the names that records use. TFDS has written JSON of its own, protos inside that, and protos."""
    kind = (node.get("pythonClassName") or node.get("type", "")).rpartition(".")[2]
    body = next((node[key] for key in _BODIES if key in node), node.get("jsonFeature", {}).get("json", {}))
    body = json.loads(body) if isinstance(body, str) else body
    is_proto = "proto_cls" in node or not node.keys().isdisjoint(("featuresDict", "features_dict"))
    if kind == "FeaturesDict" or (is_proto and "features" in body):
        for key, child in (body.get("features", {}) if is_proto else body).items():
            yield from parse(child, f"{name}/{key}" if name else key)
    elif "feature" in body:
        outer = () if name == "steps" else (_size(body.get("length")),)
        for key, leaf in parse(body["feature"], name):
            yield key, replace(leaf, shape=outer + leaf.shape)
    elif name:
        yield name, _leaf("Image" if "image" in node else kind, body)
    else:
        raise ValueError("it names no features")


def _described(node: Feature | dict[str, Any]) -> dict[str, Any]:
    if isinstance(node, dict):
        children = {key: _described(child) for key, child in node.items()}
        if "steps" in node and isinstance(node["steps"], dict):
            sequence = {"feature": children["steps"], "length": "-1"}
            children["steps"] = _proto("dataset_feature.Dataset", sequence=sequence)
        return _proto("features_dict.FeaturesDict", featuresDict={"features": children})
    if node.dtype == "string":
        return _proto("text_feature.Text", text={})
    body = {"shape": {"dimensions": [str(size) for size in node.shape]}, "dtype": node.dtype}
    if node.encoding == "image":
        return _proto("image_feature.Image", image=body)
    return _proto("tensor_feature.Tensor", tensor=body | {"encoding": node.encoding})


def _proto(kind: str, **body: object) -> dict[str, Any]:
    return {"pythonClassName": f"{_CLASSES}.{kind}", **body}


def describe(features: Mapping[str, Feature]) -> dict[str, Any]:
    """The reverse of `parse`."""
    tree: dict[str, Any] = {}
    for name, feature in features.items():
        *parents, key = name.split("/")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[key] = feature
    return _described(tree)
