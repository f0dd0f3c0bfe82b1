"""A suite whose environments are clients of the relay, so that the loop needn't know where they are."""

import threading
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import gymnasium
import numpy as np

from grape_app.credentials import Secret
from grape_app.settings import read_settings
from grape_app.web.client import Client
from grape_app.web.simulators import BEAT, Answer, Booking, Declaration, Order, Placed, Refusal, Wanted
from grape_store.tables import Json
from grape_vla.errors import Broken, GrapeError, NotFound, Unavailable
from grape_vla.suites.suite import Suite, Task
from grape_vla.trajectory import ActionSpec

_SLACK = 30  # Seconds for the relay's own part of a request.

_client = lru_cache(maxsize=4)(partial(Client, "the policy service"))


class _Party:
    """The environments that a thread has opened together. They are booked at the first reset."""

    def __init__(self, declared: Declaration) -> None:
        self.declared, self.size, self.open = declared, 0, 0
        self._booking: str | None = None
        self._over = threading.Event()

    def _book(self) -> str:
        del _gathering.parties[self.declared.name]
        settings = read_settings()
        self._relay = _client(settings.relay_url, settings.secret(Secret.TOKEN))
        wanted = Wanted(suite=self.declared.name, digest=self.declared.digest, count=self.size)
        try:
            while not (booking := self._relay.call("/v1/bookings", wanted, Booking, timeout=_SLACK).id):
                pass
        except Unavailable as error:
            raise Unavailable(f"{error}. Clients join through it: start it with `grape up`.") from None
        threading.Thread(target=self._keep, args=(booking,), daemon=True).start()
        return booking

    def _keep(self, booking: str) -> None:
        while not self._over.wait(BEAT):
            with suppress(GrapeError):  # The next order finds out.
                self._relay.send("PUT", f"/v1/bookings/{booking}", timeout=_SLACK)

    def order(self, place: int, order: Order) -> Answer:
        """Never sent twice: a batch that breaks off starts again from its resets."""
        self._booking = self._booking or self._book()
        placed = Placed(booking=self._booking, place=place, order=order)
        try:
            return self._relay.call("/v1/orders", placed, Answer, timeout=self.declared.timeout + _SLACK)
        except NotFound as error:
            raise Broken(str(error)) from None

    def leave(self) -> None:
        self.open -= 1
        if self.open:
            return
        self._over.set()
        if _gathering.parties.get(self.declared.name) is self:
            del _gathering.parties[self.declared.name]
        if self._booking:
            with suppress(GrapeError):  # It lapses by itself.
                self._relay.send("DELETE", f"/v1/bookings/{self._booking}", timeout=_SLACK)


class _Gathering(threading.local):
    def __init__(self) -> None:
        self.parties: dict[str, _Party] = {}


_gathering = _Gathering()


class JoinedEnv(gymnasium.Env[Any, Any]):
    def __init__(self, declared: Declaration, task: str, split: str) -> None:
        self._party = party = _gathering.parties.setdefault(declared.name, _Party(declared))
        self._task, self._split, self._place, self._closed = task, split, party.size, False
        self._form: object = None
        party.size, party.open = party.size + 1, party.open + 1

    def _ask(self, order: Order) -> tuple[Json, bool, Json]:
        report, client = (
            self._party.order(self._place, order).result,
            f"A client of {self._party.declared.name!r}",
        )
        if isinstance(report, Refusal):
            raise (Broken if report.passing else GrapeError)(f"{client} broke off, because {report.cause}.")
        images = {
            camera: np.frombuffer(image.rgb, np.uint8).reshape(image.height, image.width, 3)
            for camera, image in report.images.items()
        }
        sizes = {name: len(pose) for name, pose in report.keypoints.items()}
        form = {camera: image.shape for camera, image in images.items()}, len(report.proprio), sizes
        if order.kind == "step" and form != self._form:
            raise GrapeError(f"{client} changed its cameras or sizes midway, from {self._form} to {form}.")
        self._form = form
        info = report.model_dump(exclude={"images", "proprio", "over"}, exclude_none=True)
        return {"images": images, "proprio": np.array(report.proprio, np.float32)}, report.over, info

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        observation, _, info = self._ask(Order(kind="reset", task=self._task, split=self._split, seed=seed))
        return observation, info

    def step(self, action: Any) -> tuple[Json, float, bool, bool, Json]:
        if not np.isfinite(action).all():
            raise GrapeError(f"The policy gave an action that isn't finite, which wasn't sent: {action}.")
        observation, over, info = self._ask(Order(kind="step", action=np.asarray(action).tolist()))
        return observation, 0.0, over, False, info

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._party.leave()


def joined_suite(declared: Declaration) -> Suite:
    tasks = tuple(
        Task(**task.model_dump(), make_env=partial(JoinedEnv, declared, task.name)) for task in declared.tasks
    )
    spec = ActionSpec(**declared.action_spec.model_dump())
    return Suite(
        declared.name, tasks, spec, declared.splits, declared.instances, declared.tolerance, joined=True
    )
