"""Groups of episodes that began alike, by their first frames. Recordings have no seeds to say so."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from grape_vla.datasets.clips import Picture

SIDE = 24
MAX_GROUP = 16


def thumbnail(picture: Picture) -> NDArray[np.uint8]:
    return np.asarray(Image.fromarray(picture).resize((SIDE, SIDE), Image.Resampling.BOX))


def groups(thumbnails: Sequence[NDArray[np.uint8] | None]) -> list[int]:
    """A group's number for each, counting from 0 by first appearance."""
    seen = [each.ravel() for each in thumbnails if each is not None]
    scenes = [1] * len(seen)
    if len(seen) > 1:
        scenes = fcluster(linkage(pdist(np.stack(seen), "chebyshev"), "complete"), 12, "distance")
    remaining = iter(scenes)
    labels = [0 if each is None else int(next(remaining)) for each in thumbnails]
    numbers: dict[tuple[int, int], int] = {}
    return [
        numbers.setdefault((label, labels[:at].count(label) // MAX_GROUP), len(numbers))
        for at, label in enumerate(labels)
    ]
