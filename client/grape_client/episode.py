"""A robot's own control loop, acting on a deployed policy."""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any, Callable

import numpy as np

from grape_client.connection import Connection
from grape_client.errors import ClientError, ConnectionLost
from grape_client.limits import Limits
from grape_client.packing import pack_observation
from grape_client.suite import ActionSpec

_PATIENCE = 600.0  # Seconds, in which the service may have to load a large policy.


class Episode:
    """Keeps the version that `policy` means now. `stop` is called once: at the first fault, or at the end."""

    def __init__(
        self,
        action_spec: ActionSpec,
        limits: Limits,
        stop: Callable[[], object],
        policy: str = "production",
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        limits.check_fits(action_spec)
        self._spec, self._limits, self._stop = action_spec, limits, stop
        self._connection = Connection(url, token)
        begun = self._connection.send("POST", "/episodes", {"policy": policy}, _PATIENCE)
        self.id: str = begun["id"]
        self.policy: str = begun["policy"]
        self.steps, self._stopped = 0, False
        self._chunk: list[tuple[Any, float]] = []
        """The actions left to play, each with the time for which it was meant."""

    def act(self, observation: Any, instruction: str, seen_at: float | None = None) -> np.ndarray:
        """The next action, within the limits. `seen_at` is the observation's `time.monotonic()`."""
        if self._stopped:
            raise ClientError("This episode has stopped. Begin another.")
        try:
            now = time.monotonic()
            if not self._chunk or now - self._chunk[0][1] > self._limits.max_delay:
                self._chunk = self._decide(observation, instruction, now if seen_at is None else seen_at)
                now = time.monotonic()
            action, meant_for = self._chunk.pop(0)
            allowed = self._limits.admit(action, self._spec, now - meant_for)
        except BaseException:
            self.close()
            raise
        self.steps += 1
        return allowed

    def _decide(self, observation: Any, instruction: str, seen_at: float) -> list[tuple[Any, float]]:
        seen = {**pack_observation(observation), "instruction": instruction}
        request = {"policy": self.policy, "observations": [seen], "action_spec": asdict(self._spec)}
        deadline = seen_at + self._limits.max_delay
        try:
            reply = self._connection.send(
                "POST", "/actions", request, min(_PATIENCE, deadline - time.monotonic())
            )
        except ConnectionLost:
            if time.monotonic() < deadline:
                raise
            raise self._limits.late() from None
        action = reply["decisions"][0]["action"]
        chunk = action if action and isinstance(action[0], list) else [action]
        return [(each, seen_at + at / self._spec.rate) for at, each in enumerate(chunk)]

    def report(self, success: bool | None = None, collided: bool | None = None) -> None:
        """Stops, and records how it ended. Leave out what wasn't measured."""
        self.close()
        try:
            outcome = {"success": success, "collided": collided, "steps": self.steps}
            self._connection.send("PUT", f"/episodes/{self.id}", outcome)
        finally:
            self._connection.close()

    def close(self) -> None:
        self._connection.close()
        if not self._stopped:
            self._stopped = True
            self._stop()

    def __enter__(self) -> Episode:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
