"""What the client raises. By then it has stopped the robot."""


class ClientError(Exception):
    """The message names the cause."""


class ConnectionLost(ClientError):
    """The policy service didn't answer, or can't work now."""


class NotFound(ClientError):
    """The policy service doesn't know that name."""


class UnsafeAction(ClientError):
    """An action had the wrong size, wasn't finite, or was outside the limits."""


class LateAction(ClientError):
    """An action didn't come within `max_delay` of its observation."""
