"""Measuring a policy, alone or paired. An evaluation's id also works under /api/runs/{id}."""

from pydantic import Field
from sqlalchemy import select

from grape_api.parameters import IdempotencyKey, NamedRun, Page, Paging, Platform, idempotency
from grape_api.results import Evaluation, describe_evaluation
from grape_app import control, runs
from grape_app.policies import find_policy
from grape_app.suites import find_suite
from grape_app.web.policy import Reference
from grape_app.web.service import router
from grape_store.tables import RunRow
from grape_vla.config import MAX_EPISODES, Config
from grape_vla.documents import Document
from grape_vla.errors import NotFound
from grape_vla.trajectory import IN_DOMAIN

routes = router(prefix="/api/evaluations", tags=["evaluations"])


class NewEvaluation(Document):
    policy: Reference = "base"
    against: Reference | None = None
    suite: str = "tabletop"
    tasks: tuple[str, ...] = ()
    split: str = IN_DOMAIN
    episodes: int = Field(400, ge=1, le=MAX_EPISODES)
    seed: int = Field(0, ge=0, lt=2**63)


@routes.post("", status_code=201)
def launch_evaluation(
    platform: Platform, request: NewEvaluation, idempotency_key: IdempotencyKey = None
) -> Evaluation:
    store, once = platform.store, idempotency(idempotency_key, request)
    if run := control.launched_before(store, once):
        return describe_evaluation(store, run)
    config = Config(
        suite=request.suite, tasks=request.tasks, episodes=request.episodes, evaluation_seed=request.seed
    )
    against = None if request.against is None else find_policy(store, request.against)
    policy, suite = find_policy(store, request.policy), find_suite(request.suite)
    run, objective = runs.new_evaluation(config, suite, request.split, policy, against)
    return describe_evaluation(store, control.launch(store, run, objective, once))


@routes.get("")
def list_evaluations(platform: Platform, window: Paging) -> Page[Evaluation]:
    """The newest first."""
    query = select(RunRow).filter_by(evaluation_only=True).order_by(RunRow.created_at.desc())
    rows, total = window.rows(platform.store, query)
    return Page(items=[describe_evaluation(platform.store, row) for row in rows], total=total)


@routes.get("/{run_id}")
def get_evaluation(platform: Platform, run: NamedRun) -> Evaluation:
    if not run.evaluation_only:
        raise NotFound(f"{run.id} is a run, at /api/runs/{run.id}.")
    return describe_evaluation(platform.store, run)
