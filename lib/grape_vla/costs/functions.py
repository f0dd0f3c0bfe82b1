"""The cost language's vocabulary. To add a function, write it here with `@function`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.errors import GrapeError
from grape_vla.trajectory import NEVER, Floats, Tracks

Value = Any
"""A scalar, or an array with one entry for each row of the tracks. A sheet adds a last axis."""


@dataclass(frozen=True)
class Span:
    """The steps of a trajectory that lead from row `start` of its tracks to row `end`.

    With a sheet's tracks, `start` and `end` hold a row for each of its trajectories.
    """

    tracks: Tracks
    start: Value
    end: Value
    stage: str = ""
    """The one whose `until` is asked."""
    known: dict[object, Value] = field(default_factory=dict)
    """What was already measured of keypoints at each step. Spans of the same tracks may share it."""

    @classmethod
    def whole(cls, tracks: Tracks) -> "Span":
        return cls(tracks, 0, len(tracks.times) - 1)

    @property
    def index(self) -> Value:
        """Each row's number."""
        times = self.tracks.times
        return np.arange(len(times), dtype=np.int32).reshape(-1, *[1] * (times.ndim - 1))

    @cached_property
    def up_to_end(self) -> Value:
        return self.index <= np.int32(self.end)  # Narrow numbers compare twice as fast.

    @cached_property
    def steps(self) -> Value:
        """Marks the rows after each step. Consecutive spans share none, so sums over stages add up."""
        return self.up_to_end & (self.index > np.int32(self.start))

    @cached_property
    def rows(self) -> Value:
        """Like `steps`, but never empty: a span of no steps is the scene at that moment."""
        return self.steps | (self.index == np.int32(self.end))

    def total(self, values: Value) -> Value:
        """Over its steps, one after another, so that it rounds alike on any sheet."""
        if np.size(self.end) == 1:  # Here `sum` would add in pairs.
            return np.where(self.steps, values, 0).cumsum(0, dtype=float)[-1]
        return np.ascontiguousarray(np.where(self.steps, values, 0)).sum(0, dtype=float)


def _at(values: Value, row: Value) -> Value:
    return values[row] if values.ndim == 1 else values[row, np.arange(values.shape[1])]


class Type(Enum):
    KEYPOINT = "a keypoint"
    NUMBER = "a number"
    TRUTH = "a condition"


class Timing(Enum):
    EACH_STEP = "a value at each step"
    STAGE = "one value for the stage"
    REDUCTION = "one value for the stage, from a value at each step"
    ELEMENTWISE = "like its arguments"


@dataclass(frozen=True)
class Function:
    run: Callable[..., Value]
    takes: tuple[Type, ...]
    gives: Type
    timing: Timing
    name: str
    parameters: tuple[str, ...]

    def __call__(self, span: Span, *arguments: Value) -> Value:
        if self.timing is not Timing.EACH_STEP or set(self.takes) != {Type.KEYPOINT}:
            return self.run(span, *arguments)
        if (key := (self.name, *arguments)) not in span.known:
            span.known[key] = self.run(span, *arguments)
        return span.known[key]

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


FUNCTIONS: dict[str, list[Function]] = {}
"""By name; forms of one name differ in how many arguments they take."""

K, N, T = Type.KEYPOINT, Type.NUMBER, Type.TRUTH


def function(
    name: str, takes: tuple[Type, ...], timing: Timing = Timing.EACH_STEP, gives: Type = N
) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    def register(run: Callable[..., Value]) -> Callable[..., Value]:
        parameters = tuple(inspect.signature(run).parameters)[1 : len(takes) + 1]
        FUNCTIONS.setdefault(name, []).append(Function(run, takes, gives, timing, name, parameters))
        return run

    return register


def _change(rows: Floats) -> Floats:
    """Each row less the one before; zero for the first."""
    changes = np.empty_like(rows)
    changes[0] = rows[0] - rows[0]
    np.subtract(rows[1:], rows[:-1], out=changes[1:])
    return changes


def _seconds(span: Span) -> Floats:
    """Of each step, to divide by."""
    if "seconds" not in span.known:
        span.known["seconds"] = seconds = _change(span.tracks.times)
        seconds[0] = 1
    return np.asarray(span.known["seconds"])


def _rate(span: Span, rows: Floats) -> Floats:
    return _change(rows) / _seconds(span)[..., None]


def _length(vectors: Floats) -> Floats:
    # `norm` is several times slower over so short an axis.
    total = np.square(vectors[..., 0])
    for at in range(1, vectors.shape[-1]):
        total += np.square(vectors[..., at])
    return np.asarray(np.sqrt(total))


def _unmeasured(what: str, key: str) -> GrapeError:
    return GrapeError(f"The objective uses {what}, which this environment doesn't report: add {key}.")


def _metres(span: Span, name: str) -> Floats:
    if name not in span.tracks.positions:
        raise GrapeError(
            f"{name!r} was tracked without depth, so it has no position in metres. Give depth and the "
            "camera's calibration, or use image_distance(), image_speed(), image_x() and image_y()."
        )
    return span.tracks.positions[name]


def _in_image(span: Span, name: str) -> Floats:
    if name not in span.tracks.pixels:
        raise GrapeError(f"{name!r} wasn't tracked from pixels, so it has no place in the image.")
    return span.tracks.pixels[name]


@function("distance", (K, K))
def _distance(span: Span, a: str, b: str) -> Value:
    return _length(_metres(span, a) - _metres(span, b))


@function("horizontal_distance", (K, K))
def _horizontal_distance(span: Span, a: str, b: str) -> Value:
    return _length((_metres(span, a) - _metres(span, b))[..., :2])


for _axis, _name in enumerate(("x", "y", "height")):
    function(_name, (K,))(lambda span, a, axis=_axis: _metres(span, a)[..., axis])


@function("displacement", (K,))
def _displacement(span: Span, a: str) -> Value:
    return _length(_metres(span, a) - _metres(span, a)[0])


@function("travelled", (K,))
def _travelled(span: Span, a: str) -> Value:
    return _length(_change(_metres(span, a))).cumsum(0)


@function("image_distance", (K, K))
def _image_distance(span: Span, a: str, b: str) -> Value:
    return _length(_in_image(span, a) - _in_image(span, b))


@function("image_speed", (K,))
def _image_speed(span: Span, a: str) -> Value:
    return _length(_rate(span, _in_image(span, a)))


for _axis, _name in enumerate(("image_x", "image_y")):
    function(_name, (K,))(lambda span, a, axis=_axis: _in_image(span, a)[..., axis])


@function("tilt", (K,))
def _tilt(span: Span, a: str) -> Value:
    if a not in span.tracks.rotations:
        raise _unmeasured(f"tilt({a})", "a quaternion to that keypoint's position")
    w, x, y, z = np.moveaxis(span.tracks.rotations[a].astype(float), -1, 0)
    return np.degrees(2 * np.arctan2(np.hypot(x, y), np.hypot(w, z)))


@function("speed", (K,))
def _speed(span: Span, a: str) -> Value:
    return _length(_change(_metres(span, a))) / _seconds(span)


@function("acceleration", (K,))
def _acceleration(span: Span, a: str) -> Value:
    return _length(_rate(span, _rate(span, _metres(span, a))))


@function("contact", (K, K), gives=T)
@function("contact", (K,), gives=T)
def _contact(span: Span, a: str, b: str | None = None) -> Value:
    if span.tracks.contacts is None:
        raise _unmeasured("contact()", "`contacts` to its info")
    return span.tracks.touching(a, b)


@function("ever", (T,), gives=T)
def _ever(span: Span, condition: Value) -> Value:
    return np.logical_or.accumulate(np.broadcast_to(condition, span.tracks.times.shape))


@function("peak", (N,))
def _peak(span: Span, value: Value) -> Value:
    return np.maximum.accumulate(np.broadcast_to(value, span.tracks.times.shape))


@function("opening", ())
def _opening(span: Span) -> Value:
    if span.tracks.opening is None:
        raise _unmeasured("opening()", "`opening` to its info")
    return span.tracks.opening


@function("seen", (), gives=T)
def _seen(span: Span) -> Value:
    if not span.stage:
        raise GrapeError("seen() belongs in a stage's `until`.")
    if span.stage not in (seen := span.tracks.seen):
        raise GrapeError(
            f"seen() ends the stage {span.stage!r}, but the stages seen in this recording's video are: "
            f"{', '.join(seen) or 'none'}. Find them with `grape datasets see`."
        )
    return span.index >= (NEVER if (end := seen[span.stage]) is None else end)


@function("time", ())
def _time(span: Span) -> Value:
    return span.tracks.times - span.tracks.times[0]


@function("path_length", (K,), Timing.STAGE)
def _path_length(span: Span, a: str) -> Value:
    return span.total(_length(_change(_metres(span, a))))


@function("duration", (), Timing.STAGE)
def _duration(span: Span) -> Value:
    return _at(span.tracks.times, span.end) - _at(span.tracks.times, span.start)


@function("integral", (N,), Timing.REDUCTION)
def _integral(span: Span, value: NDArray[Any]) -> Value:
    return span.total(value * _change(span.tracks.times))


@function("mean", (N,), Timing.REDUCTION)
def _mean(span: Span, value: Value) -> Value:
    steps = np.subtract(span.end, span.start)
    return np.where(steps, span.total(value) / steps, _at(value, span.end))[()]


function("sum", (N,), Timing.REDUCTION)(lambda span, value: span.total(value))
function("min", (N,), Timing.REDUCTION)(lambda span, value: np.where(span.rows, value, np.inf).min(0))
function("max", (N,), Timing.REDUCTION)(lambda span, value: np.where(span.rows, value, -np.inf).max(0))
function("first", (N,), Timing.REDUCTION)(lambda span, value: _at(value, span.start))
function("last", (N,), Timing.REDUCTION)(lambda span, value: _at(value, span.end))
function("any", (T,), Timing.REDUCTION, T)(lambda span, condition: (condition & span.rows).any(0))
function("all", (T,), Timing.REDUCTION, T)(lambda span, condition: (condition | ~span.rows).all(0))
function("min", (N, N), Timing.ELEMENTWISE)(lambda span, a, b: np.minimum(a, b))
function("max", (N, N), Timing.ELEMENTWISE)(lambda span, a, b: np.maximum(a, b))
function("abs", (N,), Timing.ELEMENTWISE)(lambda span, value: np.abs(value))
