"""Which of a dataset's columns and cameras are what. Every column is stored, so this can be changed."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grape_vla.documents import Document
from grape_vla.errors import GrapeError, unknown
from grape_vla.trajectory import ActionSpec, Floats, Tracks

Widths = Mapping[str, int]
Columns = Mapping[str, NDArray[Any]]

Selector = Annotated[str, Field(min_length=1, max_length=300)]
"""A column's name or, for some of its numbers, `name[0:3]` or `name[6]`."""
Name = Annotated[str, Field(pattern="^[A-Za-z_][A-Za-z0-9_]{0,99}$")]

_SLICED = re.compile(r"(.+)\[(\d{1,4})(?::(\d{1,4}))?\]")
_STATES = ("observation.state", "observation.proprio", "observation.robot_state")
_HANDS = (
    "obs.robot0_eef_pos",
    "obs.ee_pos",
    "observation.state.cartesian_position",
    "observation.cartesian_position",
)
_CAMERA_PREFIX = re.compile(r"^observation\.(images?\.)?")


class Layout(Document):
    action: tuple[Selector, ...] = Field((), max_length=100)
    """Joined, in this order."""
    proprio: tuple[Selector, ...] = Field((), max_length=100)
    keypoints: dict[Name, Selector] = Field({}, max_length=100)
    """Each is x, y and z in metres and, if known, a w-x-y-z quaternion."""
    opening: Selector | None = None
    """The gripper's, from 0 (closed) to 1."""
    cameras: dict[Selector, Selector] = Field({}, max_length=100)
    """The dataset's camera for each of a policy's, where their names differ."""
    action_spec: ActionSpec | None = None
    """What the actions mean. Nothing is trained on them until this is stated."""
    fps: float | None = Field(None, gt=0, le=10_000)
    upright: bool | None = None
    """Whether LIBERO's images, which it draws upside down, have been turned."""


def plain(column: str) -> str:
    """Its name as LeRobot would spell it."""
    return column.removeprefix("steps/").replace("/", ".")


def short(camera: str) -> str:
    return _CAMERA_PREFIX.sub("", plain(camera))


def parse(selector: str, columns: Collection[str]) -> tuple[str, slice]:
    if selector not in columns and (match := _SLICED.fullmatch(selector)):
        return match[1], slice(int(match[2]), int(match[3] or int(match[2]) + 1))
    return selector, slice(None)


def width(selectors: Sequence[str], widths: Widths) -> int | None:
    """None if there are none, or if one isn't there."""
    parsed = [parse(selector, widths) for selector in selectors]
    if not all(widths.get(column, 0) >= (part.stop or 1) for column, part in parsed):
        return None
    return sum(len(range(widths[column])[part]) for column, part in parsed) or None


def select(selectors: Sequence[str], columns: Columns) -> Floats:
    parts = [columns[column][:, part] for column, part in (parse(each, columns) for each in selectors)]
    return np.concatenate(parts, axis=1, dtype=np.result_type(np.float32, *parts))


def declared_names(layout: Layout, names: Mapping[str, Sequence[str]], widths: Widths) -> list[str] | None:
    """Of the action's numbers, if the dataset names them all."""
    parsed = [parse(selector, widths) for selector in layout.action]
    if not all(column in names for column, _ in parsed):
        return None
    return [name for column, part in parsed for name in names[column][part]]


def action_columns(columns: Collection[str]) -> list[str]:
    """All that could be the action, or a part of it. The gripper comes last, as in every robot's action."""
    found = (column for column in columns if re.match(r"actions?($|[._])", plain(column)))
    return sorted(found, key=lambda column: "grip" in column)


def guess(widths: Widths) -> Layout:
    """From the names that the formats have settled on."""
    by_plain = {plain(column): column for column in widths}
    whole = [by_plain[name] for name in ("action", "actions") if name in by_plain][:1]
    hands = [by_plain[name] for name in _HANDS if name in by_plain and widths[by_plain[name]] >= 3]
    keypoints = {"gripper": f"{hands[0]}[0:3]"} if hands else {}
    for name, column in by_plain.items():
        if (match := re.fullmatch(r"keypoints\.([A-Za-z_]\w{0,99})", name, re.A)) and widths[column] in (
            3,
            7,
        ):
            keypoints[match[1]] = column
    return Layout(
        action=(whole or action_columns(widths))[:100],
        proprio=[by_plain[name] for name in _STATES if name in by_plain][:1],
        keypoints=dict(list(keypoints.items())[:100]),
        opening=by_plain.get("opening"),
    )


def check(layout: Layout, widths: Widths, cameras: Collection[str]) -> None:
    opening = [layout.opening] if layout.opening else []
    for selector in (*layout.action, *layout.proprio, *layout.keypoints.values(), *opening):
        if (column := parse(selector, widths)[0]) not in widths:
            raise GrapeError(unknown("column", column, widths))
        if width([selector], widths) is None:
            raise GrapeError(f"{selector} is no part of {column}, which is {column}[0:{widths[column]}].")
    for name, selector in layout.keypoints.items():
        if (count := width([selector], widths)) not in (3, 7):
            raise GrapeError(
                f"The keypoint {name!r} needs x, y and z, and {selector} has {count} numbers. Pick three, "
                "as in COLUMN[0:3]."
            )
    if opening and width(opening, widths) != 1:
        raise GrapeError(f"The opening is one number, and {layout.opening} has {width(opening, widths)}.")
    for camera in layout.cameras.values():
        if camera not in cameras:
            raise GrapeError(unknown("camera", camera, cameras))
    if spec := layout.action_spec:
        if not len(spec.names) == len(spec.units) == (count := width(layout.action, widths) or 0):
            raise GrapeError(f"The actions have {count} numbers, so they aren't: {spec}.")
        if not 0 < spec.rate <= 10_000 or abs((layout.fps or spec.rate) / spec.rate - 1) > 0.01:
            raise GrapeError(f"The actions were recorded at {layout.fps} a second, so they aren't: {spec}.")


def tracks_of(layout: Layout, columns: Columns, times: Floats) -> Tracks:
    """The scene after the last action is in `next.` columns, or else is taken to be as it was before."""
    by_plain, widths = {plain(c): c for c in columns}, {c: rows.shape[1] for c, rows in columns.items()}

    def rows(selector: str) -> Floats:
        column, part = parse(selector, columns)
        after = columns[by_plain.get(f"next.{plain(column)}", column)]
        after = after if after.shape == columns[column].shape else columns[column]
        return np.concatenate([columns[column], after[-1:]])[:, part].astype(float)

    poses = {name: rows(each) for name, each in layout.keypoints.items() if width([each], widths)}
    touches = {
        (min(match[1], match[2]), max(match[1], match[2])): rows(column)[:, 0] > 0.5
        for name, column in by_plain.items()
        if (match := re.fullmatch(r"contacts\.([^.]+)\.([^.]+)", name))
    }
    return Tracks(
        times,
        positions={name: pose[:, :3] for name, pose in poses.items()},
        rotations={n: p[:, 3:] for n, p in poses.items() if p.shape[1] == 7 and np.isfinite(p[:, 3:]).any()},
        contacts=touches or None,
        opening=rows(layout.opening)[:, 0] if layout.opening and width([layout.opening], widths) else None,
    )


def columns_of(tracks: Tracks) -> dict[str, Floats]:
    """Undoes `tracks_of`."""
    named: dict[str, NDArray[Any]] = {
        f"keypoints.{name}": np.hstack([rows, tracks.rotations.get(name, rows[:, :0])])
        for name, rows in tracks.positions.items()
    }
    if tracks.contacts is not None:  # Where nothing touched, one column still shows that it was measured.
        first, second, *_ = (*sorted(tracks.positions), "nothing", "nothing")
        for (a, b), rows in {(first, second): np.zeros(len(tracks.times)), **tracks.contacts}.items():
            named[f"contacts.{a}.{b}"] = rows[:, None]
    if tracks.opening is not None:
        named["opening"] = tracks.opening[:, None]
    before = {name: rows[:-1].astype(np.float32) for name, rows in named.items()}
    return before | {f"next.{name}": rows[1:].astype(np.float32) for name, rows in named.items()}
