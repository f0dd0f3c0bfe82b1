"""Launching runs, following them, and changing their course."""

import asyncio
from collections.abc import AsyncIterable

from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field
from sqlalchemy import select

from grape_api.drafts import NameOrDraft, objective_in
from grape_api.parameters import IdempotencyKey, NamedRun, Page, Paging, Platform, given, idempotency
from grape_api.results import Evaluation, Run, describe, describe_run
from grape_app import control, deletion, estimates, journal, runs
from grape_app.datasets.launching import new_offline_run
from grape_app.policies import find_policy
from grape_app.suites import find_suite
from grape_app.web.service import router
from grape_store.jobs import Queue
from grape_store.store import Store
from grape_store.tables import JobRow, RunRow, Status
from grape_vla.config import Config
from grape_vla.documents import Document
from grape_vla.errors import NotFound, Unavailable
from grape_vla.loop import Kind
from grape_vla.objectives import Objective

routes = router(prefix="/api/runs", tags=["runs"])

_POLL = 0.5
_OVER = (Status.SUCCEEDED, Status.FAILED, Status.CANCELLED)


class Launch(Config):
    objective: NameOrDraft  # type: ignore[assignment]
    """A name, a version, or the objective itself."""
    policy: str = Field("base", max_length=100)
    """`base`, a policy's or a run's id, or an alias."""
    review: bool = False
    """Pause each iteration before it trains."""


class Extension(Document):
    iterations: int = Field(1, ge=1, le=100)


class Reviewing(Document):
    review: bool


class Deleted(BaseModel):
    blobs: int
    bytes: int
    kept_policies: list[str]


class Job(BaseModel, from_attributes=True):
    id: int
    iteration: int
    kind: Kind
    task: str
    shard: int
    queue: Queue
    status: Status
    attempts: int
    error: str | None
    worker: str | None
    started_at: float | None
    finished_at: float | None


def _new_run(store: Store, request: Launch) -> tuple[RunRow, Objective]:
    objective, base = objective_in(store, request.objective), find_policy(store, request.policy)
    settings = request.model_dump(include=set(Config.model_fields), exclude_unset=True)
    config = Config.model_validate(settings | {"objective": objective.name, "policy": base.id})
    config = runs.for_policy(config, store, base)
    if config.dataset is None:
        run = runs.new_run(config, objective, find_suite(config.suite), base)
    else:
        run, objective = new_offline_run(store, config, objective, base)
    run.reviewed = 0 if request.review else None
    return run, objective


@routes.post("/estimate")
def estimate_run(platform: Platform, request: Launch) -> estimates.Forecast:
    """Checks a launch, and says how long it would take. It launches nothing."""
    run, _ = _new_run(platform.store, request)
    control.check_size(run)
    return estimates.estimate(platform.store, run)


@routes.post("", status_code=201)
def launch_run(platform: Platform, request: Launch, idempotency_key: IdempotencyKey = None) -> Run:
    store, once = platform.store, idempotency(idempotency_key, request)
    if run := control.launched_before(store, once):
        return describe_run(store, run)
    return describe_run(store, control.launch(store, *_new_run(store, request), once))


@routes.get("")
def list_runs(platform: Platform, window: Paging) -> Page[Run]:
    """The newest first."""
    query = select(RunRow).filter_by(evaluation_only=False).order_by(RunRow.created_at.desc())
    rows, total = window.rows(platform.store, query)
    return Page(items=[describe_run(platform.store, row) for row in rows], total=total)


@routes.get("/{run_id}")
def get_run(platform: Platform, run: NamedRun) -> Run | Evaluation:
    return describe(platform.store, run)


@routes.post("/{run_id}/cancel")
def cancel_run(platform: Platform, run: NamedRun) -> Run | Evaluation:
    control.cancel(platform.store, run.id)
    return describe(platform.store, run)


@routes.post("/{run_id}/resume")
def resume_run(platform: Platform, run: NamedRun) -> Run | Evaluation:
    """Continues a run that failed or was cancelled, or lets a paused one train."""
    control.resume(platform.store, run.id)
    return describe(platform.store, run)


@routes.post("/{run_id}/iterations")
def add_iterations(platform: Platform, run: NamedRun, request: Extension | None = None) -> Run:
    control.extend(platform.store, run.id, (request or Extension()).iterations)
    return describe_run(platform.store, run)


@routes.put("/{run_id}/review")
def set_review(platform: Platform, run: NamedRun, request: Reviewing) -> Run:
    """Whether later iterations pause before they train. Turned off, it lets a paused one train."""
    control.set_review(platform.store, run.id, request.review)
    return describe_run(platform.store, run)


@routes.delete("/{run_id}")
def delete_run(platform: Platform, run: NamedRun) -> Deleted:
    """With its trajectories, its labels, and the policy versions that nothing else uses."""
    return Deleted(**deletion.delete_run(platform.store, run.id))


@routes.get("/{run_id}/jobs")
def list_jobs(platform: Platform, run: NamedRun, window: Paging, status: Status | None = None) -> Page[Job]:
    query = select(JobRow).filter_by(run_id=run.id, **given(status=status)).order_by(JobRow.id)
    rows, total = window.rows(platform.store, query)
    return Page(items=[Job.model_validate(row) for row in rows], total=total)


@routes.get("/{run_id}/log")
def get_log(platform: Platform, run: NamedRun, window: Paging) -> Page[journal.Line]:
    """The latest first."""
    return window.of(journal.journal(platform.store, run))


@routes.get("/{run_id}/events", response_class=EventSourceResponse)
async def follow_run(platform: Platform, run: NamedRun) -> AsyncIterable[ServerSentEvent]:
    """A `run` event with all of it, first and at each change; `progress` between. It ends with the run."""
    last: Run | Evaluation | None = None
    while last is None or last.status not in _OVER:
        await asyncio.sleep(_POLL if last else 0)
        try:
            now = await asyncio.to_thread(describe, platform.store, run)
        except NotFound:
            return
        except Unavailable:
            await asyncio.sleep(_POLL)
            continue
        if last is None or now != last.model_copy(update={"progress": now.progress}):
            yield ServerSentEvent(event="run", data=now)
        elif now.progress != last.progress:
            yield ServerSentEvent(event="progress", data=now.progress)
        last = now
