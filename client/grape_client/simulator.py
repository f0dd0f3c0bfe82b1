"""Offers an environment to GRAPE's runs. The client dials out, and opens no port."""

from __future__ import annotations

import logging
import signal
import threading
import time
from contextlib import ExitStack, closing, suppress
from typing import Any

from grape_client.connection import TIMEOUT, Connection
from grape_client.errors import ClientError, ConnectionLost, NotFound
from grape_client.limits import Limits
from grape_client.stage import Stage
from grape_client.suite import Suite

_BEAT = 0.5  # Seconds between signs of life, and between tries to reconnect.

log = logging.getLogger("grape_client")


class _Session:
    def __init__(self, suite: Suite, limits: Limits, connection: Connection) -> None:
        self._suite, self._limits, self._connection = suite, limits, connection
        self._enter()
        self.stage, self._working = Stage(suite, limits), False

    def _enter(self) -> None:
        seat = self._connection.send("POST", "/simulators", self._suite.declaration())
        self._turn: dict[str, Any] = {"id": seat["id"], "done": 0}
        log.info("Joined %s as %s", self._connection.url, self._suite.name)

    def beat(self, connection: Connection, over: threading.Event) -> None:
        with closing(connection):
            while not over.wait(_BEAT):
                with suppress(ClientError):  # The next turn finds out.
                    if self._working:
                        connection.send("POST", "/simulators/beat", {"id": self._turn["id"]})

    def _ask(self) -> Any:
        """The next order, if any. It never waits past the moment at which the robot must stop."""
        try:
            return self._connection.send(
                "POST", "/simulators/turn", self._turn, min(TIMEOUT, self.stage.time_left)
            )
        except NotFound:
            self.stage.halt("it lost its place")
            self._enter()
        except ConnectionLost:
            if self.stage.time_left > 0:
                raise
            self.stage.halt(str(self._limits.late()))
            log.warning("Stopped: %s", self._limits.late())
        return None

    def serve(self, reconnect: float, until: threading.Event) -> None:
        lost_at = None
        while not until.is_set():
            try:
                given, lost_at = self._ask(), None
            except ConnectionLost as error:
                self.stage.halt("its connection was lost")
                if lost_at is None:
                    lost_at = time.monotonic()
                    log.warning("Stopped: %s", error)
                if time.monotonic() - lost_at >= reconnect:
                    raise
                until.wait(_BEAT)
                continue
            if given:
                self._take(given["number"], given["order"])

    def _take(self, number: int, order: Any) -> None:
        """An order whose number isn't new was carried out already, however often it is delivered."""
        self._turn = {"id": self._turn["id"], "done": self._turn["done"]}  # Its report has arrived.
        if order and number > self._turn["done"]:
            self._working = True
            self._turn.update(self.stage.obey(order), done=number)
            self._working = False

    def leave(self, cause: str) -> None:
        with suppress(ClientError):
            self._connection.close()  # Ctrl-C may have come midway through a request.
            self._connection.send("POST", "/simulators/leave", {"id": self._turn["id"], "cause": cause}, 2)


def join(
    suite: Suite,
    limits: Limits,
    url: str | None = None,
    token: str | None = None,
    *,
    reconnect: float = 60,
    until: threading.Event | None = None,
) -> None:
    """Declares the suite, then takes starts and actions until Ctrl-C or SIGTERM, or until `until` is set.

    `url` and `token` default to $GRAPE_POLICY_URL and $GRAPE_ROBOT_TOKEN. A lost connection ends the episode.
    The client then tries for `reconnect` seconds to join again, for new starts, and raises if it can't.
    """
    limits.check_fits(suite.action_spec)
    cause, over = "it was stopped", threading.Event()
    with ExitStack() as ending, suppress(KeyboardInterrupt):
        session = _Session(suite, limits, ending.enter_context(closing(Connection(url, token))))
        # The last runs first, and each runs whatever the others raise.
        if threading.current_thread() is threading.main_thread() and not signal.getsignal(signal.SIGTERM):
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # By default it would skip `stop`.
            ending.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        ending.callback(session.stage.close)
        ending.callback(lambda: session.leave(cause))
        ending.callback(over.set)
        ending.callback(session.stage.halt, cause)
        threading.Thread(target=session.beat, args=(Connection(url, token), over), daemon=True).start()
        try:
            session.serve(reconnect, until or threading.Event())
        except Exception as error:
            cause = f"it raised {error!r:.1000}"
            raise
