"""The policy service's routes."""

import asyncio
import secrets
from typing import Self, cast

from fastapi import FastAPI
from pydantic import Field, JsonValue, model_validator
from starlette.middleware import Middleware

from grape_app.deployments import DEFAULT_ALIAS
from grape_app.settings import Settings
from grape_app.web.guard import Rules
from grape_app.web.peers import connect
from grape_app.web.policy import ActReply, ActRequest, Checked, Checkpoint, Message, Query, Reference
from grape_app.web.routing import BinaryRoute, Shortcut
from grape_app.web.service import make_service, router
from grape_app.workers import default_count
from grape_policy import inference, simulators
from grape_policy.batcher import Batcher
from grape_policy.versions import Version, Versions
from grape_store.store import found
from grape_store.tables import EpisodeRow
from grape_vla.policies.policy import Policy, is_thread_safe
from grape_vla.trajectory import ActionSpec

_RULES = Rules(
    max_body=256 << 20,
    larger=simulators.LIMITS,
    for_robots=("/v1/actions", "/v1/episodes", simulators.FOR_CLIENTS),
)
_REMOTE_LANES = 64  # They only wait, for vLLM or for their version's turn there.


class LogProbRequest(Query):
    sampled: list[JsonValue]
    """For each observation, as a reply's `sampled`."""

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        if len(self.sampled) != len(self.observations):
            raise ValueError("give one `sampled` for each observation")
        return self


class LogProbReply(Message):
    policy: str
    log_probs: list[float]


class NewEpisode(Message):
    policy: Reference = DEFAULT_ALIAS


class Episode(Message):
    id: str
    policy: str
    """The version to name in each of the episode's requests, so that a deploy never changes it midway."""
    action_spec: ActionSpec


class Outcome(Message):
    """Leave out what wasn't measured."""

    success: bool | None = None
    collided: bool | None = None
    steps: int | None = Field(None, ge=0, lt=2**31)


def make_app(settings: Settings) -> FastAPI:
    store, routes = connect(settings).store, router(prefix="/v1", route_class=BinaryRoute)
    versions = Versions(store, settings.max_loaded, settings)
    serial, joining, parallel, remote = map(Batcher, (1, 1, default_count(), _REMOTE_LANES))

    def batcher(version: Version, joins: bool = False) -> Batcher:
        """Requests that can be joined share one lane: split over several, each pass would have few."""
        if getattr(version.policy, "remote", False):
            return remote
        if not is_thread_safe(cast(Policy, version.policy)):
            return serial
        return joining if joins else parallel

    @routes.post("/actions")
    async def act(request: ActRequest) -> ActReply:
        version = await versions.get(request.policy)
        if request.action_spec:
            version.policy.action_spec.check_is(request.action_spec)
        return await batcher(version, not request.alone).act(version, request)

    @routes.post("/log-probs")
    async def log_probs(request: LogProbRequest) -> LogProbReply:
        """Of what this or another version sampled."""
        version = await versions.get(request.policy)
        values = await batcher(version).run(lambda: inference.log_probs(version, request, request.sampled))
        return LogProbReply(policy=version.id, log_probs=values)

    def add(row: EpisodeRow) -> None:
        with store.transaction() as session:
            session.add(row)

    @routes.post("/episodes", status_code=201)
    async def begin_episode(request: NewEpisode) -> Episode:
        version = await versions.get(request.policy)
        await asyncio.to_thread(
            add, row := EpisodeRow(id=f"episode-{secrets.token_hex(12)}", policy_id=version.id)
        )
        return Episode(id=row.id, policy=version.id, action_spec=version.policy.action_spec)

    @routes.put("/episodes/{episode}", status_code=204)
    def report_episode(episode: str, outcome: Outcome) -> None:
        with store.transaction() as session:
            row = found(session, EpisodeRow, episode)
            row.success, row.collided, row.steps = outcome.success, outcome.collided, outcome.steps

    @routes.post("/checks")
    def check(checkpoint: Checkpoint) -> Checked:
        """Loads a checkpoint that the API is about to register."""
        return Checked(action_spec=versions.load(checkpoint.files).action_spec)

    # Healthy without the store, as it still serves what is loaded.
    shortcut = Middleware(Shortcut, cast(BinaryRoute, routes.routes[0]))  # Every robot's every step takes it.
    app = make_service("policy", settings, _RULES, lambda: None, middleware=[shortcut])
    app.include_router(routes)
    app.include_router(simulators.routes_for(store, settings.lease))
    return app
