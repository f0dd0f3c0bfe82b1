"""Passes a run's orders to the clients that it has booked, and their reports back. Nothing is stored."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field

from grape_app.web.observer import log
from grape_app.web.simulators import (
    MAX_SIMULATORS,
    Declaration,
    Next,
    Order,
    Placed,
    Refusal,
    Report,
    Turn,
    Wanted,
)
from grape_vla.errors import Busy, Conflict, NotFound

_POLL = 1.0  # Seconds that a request waits for news.


@dataclass
class _Simulator:
    suite: str
    digest: str
    timeout: float
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    heard_at: float = field(default_factory=time.monotonic)
    booked: bool = False
    latest: Next = field(default_factory=lambda: Next(number=0, order=None))
    ordered: asyncio.Event = field(default_factory=asyncio.Event)
    answer: asyncio.Future[Report | Refusal] | None = None
    gone: str | None = None

    def give(self, order: Order) -> None:
        self.latest = Next(number=self.latest.number + 1, order=order)
        self.ordered.set()

    def settle(self, result: Report | Refusal) -> None:
        if self.answer:
            self.answer.set_result(result)
            self.answer = None


@dataclass
class _Booking:
    simulators: list[_Simulator]
    heard_at: float = field(default_factory=time.monotonic)


async def _await(event: asyncio.Event) -> None:
    event.clear()
    with suppress(TimeoutError):
        async with asyncio.timeout(_POLL):
            await event.wait()


class Relay:
    """For one event loop. Whoever is silent for `patience` seconds is taken for dead."""

    def __init__(self, patience: float) -> None:
        self._patience, self._started_at = patience, time.monotonic()
        self._simulators: dict[str, _Simulator] = {}
        self._bookings: dict[str, _Booking] = {}
        self._last_gone: dict[str, _Simulator] = {}
        self._freed = asyncio.Event()

    def _of(self, suite: str) -> list[_Simulator]:
        return [each for each in self._simulators.values() if each.suite == suite]

    def _sweep(self) -> None:
        long_ago = time.monotonic() - self._patience
        for simulator in [each for each in self._simulators.values() if each.heard_at < long_ago]:
            self.leave(simulator.id, f"nothing was heard from it for {self._patience:g} s")
        for booking in [key for key, each in self._bookings.items() if each.heard_at < long_ago]:
            self.release(booking)

    def check_room(self, declared: Declaration) -> None:
        self._sweep()
        if len(self._simulators) >= MAX_SIMULATORS:
            raise Busy(f"{MAX_SIMULATORS} clients have joined, which is the limit.")
        if any(each.digest != declared.digest for each in self._of(declared.name)):
            raise Conflict(
                f"Another client has declared {declared.name!r} differently. Stop it, or choose another "
                f"name. One that was killed is forgotten after {self._patience:g} s."
            )

    def join(self, declared: Declaration) -> str:
        simulator = _Simulator(declared.name, declared.digest, declared.timeout)
        self._simulators[simulator.id] = simulator
        self._freed.set()
        return simulator.id

    def hear(self, simulator_id: str) -> _Simulator:
        if not (simulator := self._simulators.get(simulator_id)):
            raise NotFound("This client isn't known here any more. Join again.")
        simulator.heard_at = time.monotonic()
        return simulator

    def leave(self, simulator_id: str, cause: str) -> None:
        if simulator := self._simulators.pop(simulator_id, None):
            log.info("client left", extra={"suite": simulator.suite, "cause": cause})
            simulator.gone, self._last_gone[simulator.suite] = cause, simulator
            simulator.settle(Refusal(cause=cause))

    async def turn(self, turn: Turn) -> Next:
        simulator = self.hear(turn.id)
        if turn.done == simulator.latest.number:
            if result := turn.report or turn.refusal:
                simulator.settle(result)
            await _await(simulator.ordered)
        return simulator.latest if simulator.latest.number > turn.done else Next(number=turn.done, order=None)

    async def book(self, wanted: Wanted) -> str | None:
        """All at once or none, so that two batches can't each hold a part of what both need."""
        if not self._free(wanted):
            await _await(self._freed)
        if not (free := self._free(wanted)):
            return None
        for simulator in free:
            simulator.booked = True
        self._bookings[key := secrets.token_hex(16)] = _Booking(free)
        return key

    def _free(self, wanted: Wanted) -> list[_Simulator]:
        self._sweep()
        joined, last = self._of(wanted.suite), self._last_gone.get(wanted.suite)
        if joined and joined[0].digest != wanted.digest:
            raise Conflict(f"The clients of {wanted.suite!r} have declared it anew. Run the command again.")
        since = last.heard_at if last else self._started_at
        if len(joined) < wanted.count and time.monotonic() - since > self._patience:
            raise Conflict(
                f"The suite {wanted.suite!r} needs {wanted.count} connected client{'s' * (wanted.count > 1)}"
                f", and has {len(joined)}. Start the simulator or robot, then resume or try again."
                + (f" The last one went because {last.gone}." if last else "")
            )
        free = sorted((each for each in joined if not each.booked), key=lambda each: -each.heard_at)
        return free[: wanted.count] if len(free) >= wanted.count else []

    def keep(self, booking_id: str) -> _Booking:
        if not (booking := self._bookings.get(booking_id)):
            raise NotFound("The policy service has restarted, or heard nothing from the run for too long.")
        booking.heard_at = time.monotonic()
        return booking

    def release(self, booking_id: str) -> None:
        for simulator in self._bookings.pop(booking_id, _Booking([])).simulators:
            simulator.settle(Refusal(cause="its booking ended"))
            simulator.give(Order(kind="stop"))  # In place of any order that it hasn't taken yet.
            simulator.booked = False
        self._freed.set()

    async def order(self, placed: Placed) -> Report | Refusal:
        simulators = self.keep(placed.booking).simulators
        if placed.place >= len(simulators) or (simulator := simulators[placed.place]).answer:
            raise Conflict("That place isn't booked, or its last order isn't answered yet.")
        if simulator.gone is not None:
            return Refusal(cause=simulator.gone)
        answer = simulator.answer = asyncio.Future[Report | Refusal]()
        simulator.give(placed.order)
        deadline = time.monotonic() + simulator.timeout
        while not (await asyncio.wait([answer], timeout=_POLL))[0]:
            self._sweep()
            if time.monotonic() > deadline:
                cause = f"a {placed.order.kind} took over the suite's `timeout` of {simulator.timeout:g} s"
                self.leave(simulator.id, cause)
        return answer.result()
