"""One environment, and the rules by which it takes orders."""

from __future__ import annotations

import time
from typing import Any

from grape_client.errors import LateAction, UnsafeAction
from grape_client.limits import Limits
from grape_client.packing import pack_report
from grape_client.suite import Suite, Task


class Stage:
    """An episode that was halted never moves again. Only a reset starts another."""

    def __init__(self, suite: Suite, limits: Limits) -> None:
        self._suite, self._limits = suite, limits
        self._env: Any = None
        self._made_for: tuple[str, str] | None = None
        self._task: Task = suite.tasks[0]
        self._steps, self._seen_at = 0, 0.0
        self._halted: str | None = "no episode has begun"

    @property
    def time_left(self) -> float:
        """Seconds in which the next action must come."""
        return float("inf") if self._halted else self._seen_at + self._limits.max_delay - time.monotonic()

    def obey(self, order: dict[str, Any]) -> dict[str, Any]:
        """Returns what to tell the service."""
        if order["kind"] == "step":
            return self._step(order["action"])
        self.halt("its episode was ended")
        return self._reset(order["task"], order["split"], order["seed"]) if order["kind"] == "reset" else {}

    def _reset(self, name: str, split: str, seed: int) -> dict[str, Any]:
        if self._made_for != (name, split):
            self.close()  # First, since some simulators allow only one.
            self._task = {task.name: task for task in self._suite.tasks}[name]
            self._env, self._made_for = self._task.make_env(split), (name, split)
        self._steps, self._halted = 0, None
        observation, info = self._env.reset(seed=seed)
        self._seen_at = time.monotonic()
        return {"report": pack_report(self._task, observation, info)}

    def _step(self, action: Any) -> dict[str, Any]:
        if self._halted:
            return {"refusal": {"cause": self._halted}}
        try:
            allowed = self._limits.admit(action, self._suite.action_spec, time.monotonic() - self._seen_at)
        except (UnsafeAction, LateAction) as error:
            self.halt(str(error))
            return {"refusal": {"cause": str(error), "passing": isinstance(error, LateAction)}}
        observation, _, terminated, truncated, info = self._env.step(allowed)
        self._seen_at, self._steps = time.monotonic(), self._steps + 1
        report = pack_report(self._task, observation, info)
        report["over"] = bool(
            terminated or truncated or report["success"] or self._steps >= self._task.max_steps
        )
        if report["over"]:
            self.halt("its episode was over")
        return {"report": report}

    def halt(self, cause: str) -> None:
        if not self._halted:
            self._halted = cause
            for layer in (self._env, getattr(self._env, "unwrapped", self._env)):  # A wrapper hides it.
                if hasattr(layer, "stop"):
                    layer.stop()
                    break

    def close(self) -> None:
        env, self._env, self._made_for = self._env, None, None
        if hasattr(env, "close"):
            env.close()
