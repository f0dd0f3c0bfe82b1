"""The routes by which simulators and robots join, and by which runs reach them."""

import asyncio

from fastapi import APIRouter

from grape_app.suites import declare
from grape_app.web.service import router
from grape_app.web.simulators import (
    Answer,
    Booking,
    Declaration,
    Leaving,
    Next,
    Placed,
    Seat,
    Turn,
    Wanted,
)
from grape_policy.relay import Relay
from grape_store.store import Store

FOR_CLIENTS = "/v1/simulators"
LIMITS = {FOR_CLIENTS + path: 1 << 20 for path in ("", "/beat", "/leave")} | {f"{FOR_CLIENTS}/turn": 16 << 20}


def routes_for(store: Store, patience: float) -> APIRouter:
    routes, relay, joining = router(prefix="/v1", tags=["simulators"]), Relay(patience), asyncio.Lock()

    @routes.post("/simulators", status_code=201)
    async def join(declared: Declaration) -> Seat:
        """Stores the suite, and offers one environment of it."""
        async with joining:
            relay.check_room(declared)
            await asyncio.to_thread(declare, store, declared)
            return Seat(id=relay.join(declared))

    @routes.post("/simulators/turn")
    async def take_turn(turn: Turn) -> Next:
        """Answers the last order, and waits for the next."""
        return await relay.turn(turn)

    @routes.post("/simulators/beat", status_code=204)
    async def beat(seat: Seat) -> None:
        """Shows that a client is alive during a long reset or step."""
        relay.hear(seat.id)

    @routes.post("/simulators/leave", status_code=204)
    async def leave(leaving: Leaving) -> None:
        relay.leave(leaving.id, leaving.cause)

    @routes.post("/bookings")
    async def book(wanted: Wanted) -> Booking:
        """Takes clients for one batch of episodes."""
        return Booking(id=await relay.book(wanted))

    @routes.put("/bookings/{booking}", status_code=204)
    async def keep_booking(booking: str) -> None:
        relay.keep(booking)

    @routes.delete("/bookings/{booking}", status_code=204)
    async def release_booking(booking: str) -> None:
        relay.release(booking)

    @routes.post("/orders")
    async def give_order(placed: Placed) -> Answer:
        return Answer(result=await relay.order(placed))

    return routes
