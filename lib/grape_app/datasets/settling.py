"""Changes what a dataset's columns and cameras are taken for."""

import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from grape_app.datasets.catalogue import changing, find_dataset
from grape_store.store import Store, found
from grape_store.tables import DatasetRow
from grape_vla.datasets import layout as layouts
from grape_vla.datasets.layout import Layout
from grape_vla.documents import validate
from grape_vla.errors import GrapeError
from grape_vla.trajectory import UNSTATED, ActionSpec

_JOINT = re.compile(r"joint|shoulder|elbow|wrist|^[jq]_?\d", re.I)


def described_actions(dataset: DatasetRow, layout: Layout) -> str:
    if layout.action_spec:
        return str(layout.action_spec)
    names = layouts.declared_names(layout, dataset.names, dataset.columns)
    return (
        f"{layouts.width(layout.action, dataset.columns) or 0} numbers from {' + '.join(layout.action)}"
        + (f" ({', '.join(names)})" if names else "")
        + "; units not stated; "
        + (f"{layout.fps:g} a second" if layout.fps else "rate not stated")
    )


def _check_believable(dataset: DatasetRow, layout: Layout, spec: ActionSpec) -> None:
    """A user may vouch for what the files leave out, but not against what they say."""
    if UNSTATED in spec.units:
        raise GrapeError("That policy doesn't state its actions' units or rate. Give a YAML file that does.")
    own = layouts.declared_names(layout, dataset.names, dataset.columns) or layout.action
    reordered = list(own) != list(spec.names) and sorted(own) == sorted(spec.names)
    if reordered or (any(map(_JOINT.search, own)) and not any(map(_JOINT.search, spec.names))):
        theirs = described_actions(dataset, layout.model_copy(update={"action_spec": None}))
        raise GrapeError(
            f"The files {'have another order' if reordered else 'name joints'}, so these aren't the same "
            f"actions.\n  dataset: {theirs}\n  stated:  {spec}"
        )


def changed_layout(dataset: DatasetRow, changes: Mapping[str, Any]) -> Layout:
    """`keypoints` and `cameras` are added to those there are. An empty value removes one."""
    content = dataset.layout | dict(changes)
    for key in ("keypoints", "cameras"):
        content[key] = {k: v for k, v in (dataset.layout[key] | dict(changes.get(key) or {})).items() if v}
    if list(content["action"] or ()) != dataset.layout["action"] and "action_spec" not in changes:
        content["action_spec"] = None  # It was said of other numbers.
    layout = validate(Layout, content, "The dataset's layout")
    if spec := layout.action_spec:
        spec = replace(spec, chunk=1)
        layout = validate(
            Layout, content | {"action_spec": asdict(spec), "fps": layout.fps or spec.rate}, "It"
        )
    layouts.check(layout, dataset.columns, dataset.cameras)
    if spec and changes.get("action_spec"):
        _check_believable(dataset, layout, spec)
    return layout


def set_layout(store: Store, reference: str, changes: Mapping[str, Any]) -> DatasetRow:
    with changing(store):
        dataset = find_dataset(store, reference)
        layout = changed_layout(dataset, changes)
        with store.transaction() as session:
            (dataset := found(session, DatasetRow, dataset.id)).layout = layout.model_dump(mode="json")
    return dataset
