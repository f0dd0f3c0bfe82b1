"""Objectives, their versions and plans, and the suites that they can be planned for."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from grape_api.drafts import Draft
from grape_api.parameters import Page, Paging, Platform
from grape_app import objectives
from grape_app.policies import find_policy
from grape_app.suites import all_suites, find_suite, forget
from grape_app.web.scorer import Plans, WriteRequest
from grape_app.web.service import router
from grape_store.tables import timestamp
from grape_vla.documents import Document
from grape_vla.objectives import Objective, make_plans
from grape_vla.trajectory import ActionSpec
from grape_vla.writing.clauses import MAX_LENGTH

routes = router(prefix="/api", tags=["objectives"])

Tasks = Annotated[list[str] | None, Query(alias="task", description="Repeatable. By default, all.")]


class Listed(BaseModel, use_attribute_docstrings=True):
    name: str
    prompt: str | None
    version: str | None
    error: str | None = None
    editable: bool
    """Whether a version can be saved under its name: it isn't built in, or a file."""


class Version(Draft):
    version: str


class Dated(Version):
    saved_at: str | None
    """Null if it is a file's, or only came with a run."""


class Planned(Version, Plans):
    pass


class Sentence(Document):
    name: str
    prompt: str = Field(max_length=MAX_LENGTH)
    suite: str = "tabletop"
    tasks: list[str] = Field([], max_length=1000)
    """Empty for all."""
    policy: str = "base"
    """The one to be aligned. Its attempts set the weights, and any threshold that the prompt doesn't give."""


class Suite(BaseModel):
    name: str
    keypoints: dict[str, tuple[str, ...]]
    splits: tuple[str, ...]
    action_spec: ActionSpec
    joined: bool


def _version(objective: Objective) -> Version:
    return Version(**objective.model_dump(), version=objective.version)


def _plans(platform: Platform, objective: Objective, suite: str, tasks: Sequence[str]) -> Plans:
    loaded = find_suite(suite)
    made = platform.scorer.plans(objective, loaded.keypoints, objectives.tasks_for(objective, loaded, tasks))
    plans = objectives.with_accounts(
        platform.store, objective, {t: plan.model_dump() for t, plan in made.items()}
    )
    return Plans.model_validate({"plans": plans})


@routes.get("/suites")
def list_suites(platform: Platform, window: Paging) -> Page[Suite]:
    """`keypoints` has an entry for each task."""
    return window.of(
        [Suite.model_validate(each, from_attributes=True) for each in all_suites(platform.store)]
    )


@routes.delete("/suites/{suite}", status_code=204)
def forget_suite(platform: Platform, suite: str) -> None:
    """Drops a joined suite, until a client declares it again. Its runs stay."""
    forget(platform.store, suite)


@routes.get("/objectives")
def list_objectives(platform: Platform, window: Paging) -> Page[Listed]:
    entries = objectives.list_objectives(platform.store)
    return window.of([Listed(**entry, editable=entry["path"] is None) for entry in entries])


@routes.post("/objectives", status_code=201)
def save_objective(platform: Platform, draft: Draft, suite: str = "tabletop", tasks: Tasks = None) -> Version:
    """Checks it against the suite's tasks, and makes it the version that its name means."""
    objectives.check_name(platform.store, draft.name if "name" in draft.model_fields_set else "")
    objective, checked = draft.objective(), find_suite(suite)
    make_plans(objective, checked.keypoints, objectives.tasks_for(objective, checked, tasks or ()))
    objectives.save_objective(platform.store, objective)
    return _version(objective)


@routes.post("/objectives/write", status_code=201)
def write_objective(platform: Platform, sentence: Sentence) -> Planned:
    """Has the model write an objective, and saves it. With a local model on a CPU, this takes minutes."""
    objectives.check_name(platform.store, sentence.name)
    files = find_policy(platform.store, sentence.policy).files
    written = platform.scorer.write(WriteRequest(**sentence.model_dump() | {"policy": files}))
    objectives.save_objective(platform.store, written.objective, written.accounts)
    plans = _plans(platform, written.objective, sentence.suite, sentence.tasks)
    return Planned(**dict(_version(written.objective)), **dict(plans))


@routes.get("/objectives/{objective}")
def get_objective(platform: Platform, objective: str) -> Version:
    """By name or by version."""
    return _version(objectives.find_objective(platform.store, objective))


@routes.get("/objectives/{objective}/versions")
def list_versions(platform: Platform, objective: str, window: Paging) -> Page[Dated]:
    """The current one first."""
    versions = objectives.versions_of(platform.store, objective)
    return window.of([Dated(**dict(_version(each)), saved_at=at and timestamp(at)) for each, at in versions])


@routes.get("/objectives/{objective}/plans")
def get_plans(platform: Platform, objective: str, suite: str = "tabletop", tasks: Tasks = None) -> Plans:
    return _plans(platform, objectives.find_objective(platform.store, objective), suite, tasks or ())
