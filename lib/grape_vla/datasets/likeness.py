"""Groups of episodes that began alike, by their first frames. Recordings have no seeds to say so."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from grape_vla.datasets.clips import Picture

SIDE = 24
MAX_GROUP = 16
MAX_LOOSE_GROUP = 4
"""For episodes whose scenes are only alike."""
SAME_SCENE = 30
"""The most that any value of two thumbnails may differ, once each has a mean of 128."""
SAME_PLACE = 20
"""The most that they may differ on average, at `_COARSE` a side. Beyond it lies another room or camera."""
_COARSE = 8
_DARK = 32
"""A lower mean is brightened no further, or noise would pass for objects."""

Indices = NDArray[np.intp]


def thumbnail(picture: Picture) -> NDArray[np.uint8]:
    """(SIDE, SIDE, 3), each value the mean of its part of the picture."""
    return np.asarray(Image.fromarray(picture).resize((SIDE, SIDE), Image.Resampling.BOX))


def groups(thumbnails: Sequence[NDArray[np.uint8] | None]) -> list[int]:
    """A group's number for each, from 0 by first appearance. None stands for an episode with no camera.

    Episodes of the same scene are grouped first. Real recordings seldom repeat one, so those left alone are
    then grouped with the most alike. Time and memory grow with the square of the count.
    """
    blind = np.array([each is None for each in thumbnails], bool)
    found = _split(np.flatnonzero(blind), MAX_GROUP)
    if (seen := np.flatnonzero(~blind)).size:
        pixels = np.array([each.ravel() for each in thumbnails if each is not None], np.float64)
        pixels *= 128 / np.maximum(pixels.mean(axis=1, keepdims=True), _DARK)
        found += [seen[group] for group in _grouped(pixels)]
    numbers = np.zeros(len(thumbnails), int)
    for number, group in enumerate(sorted(found, key=min)):
        numbers[group] = number
    return [int(number) for number in numbers]


def _grouped(pixels: NDArray[np.float64]) -> Iterator[Indices]:
    alone = np.zeros(len(pixels), bool)
    for scene in _clusters(pdist(pixels, "chebyshev"), SAME_SCENE):
        if len(scene) == 1:
            alone[scene] = True
        else:
            yield from _split(scene, MAX_GROUP)
    if (loners := np.flatnonzero(alone)).size:
        # Coarser, so that an object that has moved a little is nearer than one that has moved far.
        coarse = pixels.reshape(-1, _COARSE, SIDE // _COARSE, _COARSE, SIDE // _COARSE, 3).mean(axis=(2, 4))
        distances = pdist(coarse[loners].reshape(len(loners), -1), "cityblock") / coarse[0].size
        square = squareform(distances)
        for place in _clusters(distances, SAME_PLACE):
            yield from (loners[group] for group in _neighbours(place, square))


def _clusters(distances: NDArray[np.float64], limit: float) -> list[Indices]:
    """No two in a cluster are further apart than `limit`."""
    labels = fcluster(linkage(distances, "complete"), limit, "distance") if distances.size else np.ones(1)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _split(members: Indices, most: int) -> list[Indices]:
    """Dealt out like cards, since recordings are often filed by their outcome."""
    count = ceil(len(members) / most)
    return [members[first::count] for first in range(count)]


def _neighbours(members: Indices, distances: NDArray[np.float64]) -> Iterator[Indices]:
    """The most unusual one takes those nearest to it, then the most unusual of the rest, and so on."""
    left = members[np.argsort(-distances[np.ix_(members, members)].sum(axis=1), kind="stable")]
    for size in map(len, _split(members, MAX_LOOSE_GROUP)):
        nearest = np.argsort(distances[left[0], left], kind="stable")[:size]
        yield left[nearest]
        left = np.delete(left, nearest)
