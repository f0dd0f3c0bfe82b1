"""The last check before an action reaches a robot."""

from __future__ import annotations

from typing import Any

import numpy as np

from grape_client.errors import ClientError, LateAction, UnsafeAction
from grape_client.suite import ActionSpec


class Limits:
    """`low` and `high` are a number, or one for each dimension.

    An action outside them is clipped or, with `clip=False`, refused. `max_delay` is the most seconds from an
    observation to its action; None suits a simulator, whose world waits.
    """

    def __init__(self, low: Any, high: Any, max_delay: float | None = 1.0, clip: bool = True) -> None:
        try:
            self.low, self.high = np.broadcast_arrays(np.array(low, float), np.array(high, float))
        except (TypeError, ValueError) as error:
            raise ClientError(f"`low` and `high` must be numbers, or lists of one length: {error}") from None
        if not (self.low <= self.high).all():  # NaN fails this too.
            raise ClientError(f"`low` must be at most `high`, not {low} and {high}.")
        if max_delay is not None and not max_delay > 0:
            raise ClientError(f"`max_delay` must be above 0, or None, not {max_delay}.")
        self.max_delay, self.clip = float("inf") if max_delay is None else max_delay, clip

    def check_fits(self, spec: ActionSpec) -> None:
        if self.low.shape not in ((), (len(spec.names),)):
            raise ClientError(
                f"The limits have the shape {self.low.shape}, for {len(spec.names)} dimensions."
            )

    def late(self) -> LateAction:
        return LateAction(f"no action came within the `max_delay` of {self.max_delay:g} s")

    def admit(self, action: Any, spec: ActionSpec, delay: float) -> np.ndarray:
        """What the robot may do. `delay` is in seconds since the observation."""
        try:
            values = np.array(action, float)
        except (TypeError, ValueError):
            values = np.array(np.nan)
        if values.shape != (len(spec.names),) or not np.isfinite(values).all():
            raise UnsafeAction(f"an action must be {len(spec.names)} finite numbers, not {action!r:.200}")
        allowed: np.ndarray = np.clip(values, self.low, self.high)
        for name, asked, nearest in zip(spec.names, values, allowed):
            if asked != nearest and not self.clip:
                raise UnsafeAction(f"the action's {name!r} was {asked:g}, beyond the limit of {nearest:g}")
        if delay > self.max_delay:
            raise self.late()
        return allowed
