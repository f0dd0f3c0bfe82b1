"""Follows a proposed keypoint through footage, and lifts it to metres where there is depth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grape_vla.trajectory import Floats
from grape_vla.vision.footage import Footage
from grape_vla.vision.proposal import Proposal
from grape_vla.vision.regions import Mask, colours, like, pixels_of

_LEAP = 0.08  # Image widths that a thing may move between frames. It is sought further while it is hidden.
_SEEN = 0.08  # The least share of its first area that counts as a sight of it.
_TRIM = 1  # Percent of its points left out at each end, as depth is unreliable at an outline.


@dataclass(frozen=True)
class Track:
    """While the keypoint is hidden, its place is interpolated."""

    pixels: Floats
    """In image widths: (frames, 2)."""
    positions: Floats | None
    """Metres: (frames, 3). None without depth."""
    half_size: Floats
    """Of the thing in the first frame, in image widths."""


class _Box:
    """A thing's extent. It moves only as far as it must to hold what is seen, so occlusion doesn't
    drag it."""

    def __init__(self, points: Floats) -> None:
        low, high = np.percentile(points, [_TRIM, 100 - _TRIM], axis=0)
        self.centre, self.half = (low + high) / 2, (high - low) / 2

    def follow(self, points: Floats) -> Floats:
        low, high = np.percentile(points, [_TRIM, 100 - _TRIM], axis=0)
        least, most = high - self.half, low + self.half
        self.centre = np.where(
            least > most, (low + high) / 2, np.minimum(np.maximum(self.centre, least), most)
        )
        return np.asarray(self.centre)


def _points(footage: Footage, frame: int, mask: Mask) -> Floats:
    assert footage.depths is not None and footage.calibration
    known = mask & (footage.depths[frame] > 0) & np.isfinite(footage.depths[frame])
    return footage.calibration.lift(pixels_of(known), footage.depths[frame][known])


def _without_slivers(mask: Mask) -> Mask:
    """The shaded edge of a neighbour may have the thing's colour, in a line a pixel wide."""
    solid: Mask = ndimage.binary_opening(mask, np.ones((2, 2)))
    return solid if solid.any() else mask


def _filled(rows: dict[int, Floats], frames: int) -> Floats:
    known = np.array(list(rows.values()))
    return np.stack([np.interp(np.arange(frames), list(rows), column) for column in known.T], axis=1)


class _Follower:
    def __init__(self, footage: Footage, proposal: Proposal, others: Sequence[Proposal]) -> None:
        self.footage, self.proposal = footage, proposal
        distinct = (each.colour for each in others if np.linalg.norm(each.colour - proposal.colour) > 1)
        self.rivals = [proposal.ground, *distinct]
        mask = proposal.mask & like(colours(footage.images[0]), proposal.colour, *self.rivals)
        mask = _without_slivers(mask if mask.any() else proposal.mask)
        self.in_image, self.in_world = _Box(pixels_of(mask)), None
        if footage.depths is not None and len(points := _points(footage, 0, mask)):
            self.in_world = _Box(points)
        self.pixels: dict[int, Floats] = {0: self.in_image.centre}
        self.positions: dict[int, Floats] = {0: self.in_world.centre} if self.in_world else {}

    def _find(self, picture: Floats, hidden_for: int) -> Mask | None:
        """The part of its colour that is nearest, with any others that one thing of its size could span."""
        box, proposal = self.in_image, self.proposal
        reach = box.half + _LEAP * picture.shape[1] * hidden_for
        (left, top), (right, bottom) = (
            np.maximum(box.centre - reach, 0).astype(int),
            (box.centre + reach + 2).astype(int),
        )
        alike = np.zeros(picture.shape[:2], bool)
        alike[top:bottom, left:right] = _without_slivers(
            like(picture[top:bottom, left:right], proposal.colour, *self.rivals)
        )
        parts, count = ndimage.label(alike)
        if not count:
            return None
        numbers, at = parts[alike] - 1, pixels_of(alike)
        areas = np.bincount(numbers)
        centres = np.stack([np.bincount(numbers, column) for column in at.T], axis=1) / areas[:, None]
        first = proposal.mask.sum()
        unlike = np.linalg.norm((centres - box.centre) / reach, axis=1) + 0.3 * np.abs(np.log(areas / first))
        together = (np.abs(centres - centres[unlike.argmin()]) <= 1.5 * box.half + 1).all(1)
        mask = np.isin(parts, np.flatnonzero(together) + 1)
        return mask if mask.sum() >= _SEEN * first else None

    def step(self, frame: int, picture: Floats) -> None:
        if (mask := self._find(picture, frame - next(reversed(self.pixels)))) is None:
            return
        self.pixels[frame] = self.in_image.follow(pixels_of(mask))
        if self.in_world and len(points := _points(self.footage, frame, mask)):
            self.positions[frame] = self.in_world.follow(points)

    def track(self) -> Track:
        frames, _, width, _ = self.footage.images.shape
        positions = _filled(self.positions, frames) if self.positions else None
        return Track((_filled(self.pixels, frames) + 0.5) / width, positions, self.in_image.half / width)


def track(
    footage: Footage, proposals: Sequence[Proposal], wanted: Iterable[int] | None = None
) -> list[Track]:
    """Those at the `wanted` indices, or all. They are of the first frame. A keypoint is the middle
    of its thing's extent."""
    followers = [
        _Follower(footage, proposals[index], proposals)
        for index in (range(len(proposals)) if wanted is None else wanted)
    ]
    for frame in range(1, len(footage.images)):
        picture = colours(footage.images[frame])
        for follower in followers:
            follower.step(frame, picture)
    return [follower.track() for follower in followers]
