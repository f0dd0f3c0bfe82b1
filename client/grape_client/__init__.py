"""Joins a simulator or a robot to GRAPE. See docs/simulators.md in GRAPE's repository."""

from grape_client.episode import Episode
from grape_client.errors import ClientError, ConnectionLost, LateAction, UnsafeAction
from grape_client.limits import Limits
from grape_client.simulator import join
from grape_client.suite import ActionSpec, Suite, Task

__all__ = [
    "ActionSpec",
    "ClientError",
    "ConnectionLost",
    "Episode",
    "LateAction",
    "Limits",
    "Suite",
    "Task",
    "UnsafeAction",
    "join",
]
