"""Tries a cost on two made-up motions, one that grants its wish and one that doesn't."""

from collections.abc import Collection

import numpy as np

from grape_vla.costs import Role, Span, compile_expression
from grape_vla.objectives.objective import Cost
from grape_vla.score import excess
from grape_vla.trajectory import Tracks
from grape_vla.writing.charges import Charge
from grape_vla.writing.wishes import Refusal

_ROWS = 6
_MORE = {"far", "ends far", "once", "held", "fast", "sharp", "high", "tilted", "moves", "long", "open"}
"""The wants that more of the measure grants. Kept apart from the vocabulary, since it is the check on it."""


def _motion(charge: Charge, keypoints: Collection[str], size: float) -> Tracks:
    """The wish's measure comes to `size` for its subjects, and all else is still."""
    function = charge.wish.function
    t = np.linspace(0, 1, _ROWS)[:, None]
    along, up = np.array([size, 0, 0]), np.array([0, 0, size])
    paths = {"distance": along, "height": up, "acceleration": along * t**2 / 2}
    paths |= dict.fromkeys(("speed", "displacement", "path_length"), along * t)
    path, still = np.broadcast_to(paths.get(function, 0.0), (_ROWS, 3)), np.zeros((_ROWS, 3))
    half = np.radians(min(size, 180)) / 2 if function == "tilt" else 0.0
    pair = (min(both := (charge.subjects[0], *charge.others[:1])), max(both))
    return Tracks(
        times=t[:, 0] * (size if function == "duration" else 1),
        positions={name: path if name in (*charge.subjects, charge.near) else still for name in keypoints},
        rotations={name: np.tile([np.cos(half), np.sin(half), 0, 0], (_ROWS, 1)) for name in keypoints},
        contacts={pair: np.full(_ROWS, function == "contact" and size > 0)},
        opening=np.full(_ROWS, size),
    )


def probe(charge: Charge, cost: Cost, keypoints: Collection[str]) -> None:
    """Refuses a cost that charges the good motion, or doesn't charge the bad one."""
    threshold = cost.at_most if cost.at_most is not None else cost.at_least
    assert threshold is not None
    sizes = (
        [0, 1.0]
        if charge.wish.function == "contact"
        else [max(0.8 * threshold, 1e-9), 1.25 * threshold + 1e-3]
    )
    expression = compile_expression(cost.expression, keypoints, Role.COST)
    less, more = (excess(float(expression(Span.whole(_motion(charge, keypoints, s)))), cost) for s in sizes)
    good, bad = (more, less) if charge.wish.word in _MORE else (less, more)
    if not good < 1e-6 < bad:
        raise Refusal(
            f"{charge.wish.clause!r} became `{cost.expression}` with a threshold of {threshold:g}, "
            "which doesn't tell a made-up motion that grants it from one that doesn't."
        )
