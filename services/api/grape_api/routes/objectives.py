"""Objectives, their versions and plans, and the suites that they can be planned for."""

import re
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel

from grape_api.drafts import Draft
from grape_api.parameters import Page, Paging, Platform
from grape_app import objectives
from grape_app.suites import find_suite, registered_suites
from grape_app.web.scorer import Plans
from grape_app.web.service import router
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective, make_plans
from grape_vla.trajectory import ActionSpec

routes = router(prefix="/api", tags=["objectives"])

Tasks = Annotated[list[str] | None, Query(alias="task", description="Repeatable. By default, all.")]


class Listed(BaseModel):
    name: str
    prompt: str | None
    version: str | None
    error: str | None = None


class Version(Draft):
    version: str


class Suite(BaseModel):
    name: str
    keypoints: dict[str, tuple[str, ...]]
    splits: tuple[str, ...]
    action_spec: ActionSpec


def _version(objective: Objective) -> Version:
    return Version(**objective.model_dump(), version=objective.version)


@routes.get("/suites")
def list_suites(window: Paging) -> Page[Suite]:
    """`keypoints` has an entry for each task."""
    return window.of(
        [Suite.model_validate(each, from_attributes=True) for each in registered_suites().values()]
    )


@routes.get("/objectives")
def list_objectives(platform: Platform, window: Paging) -> Page[Listed]:
    return window.of([Listed.model_validate(entry) for entry in objectives.list_objectives(platform.store)])


@routes.post("/objectives", status_code=201)
def save_objective(platform: Platform, draft: Draft, suite: str = "tabletop", tasks: Tasks = None) -> Version:
    """Checks it against the suite's tasks, and makes it the version that its name means."""
    if "name" not in draft.model_fields_set or not re.fullmatch(r"\w[\w .-]*", draft.name):
        raise GrapeError("Give it a `name` of letters, digits, spaces, dots, hyphens and underscores.")
    objective, checked = draft.objective(), find_suite(suite)
    make_plans(objective, checked.keypoints, [task.name for task in checked.select(tasks or ())])
    objectives.save_objective(platform.store, objective)
    return _version(objective)


@routes.get("/objectives/{objective}")
def get_objective(platform: Platform, objective: str) -> Version:
    """By name or by version."""
    return _version(objectives.find_objective(platform.store, objective))


@routes.get("/objectives/{objective}/versions")
def list_versions(platform: Platform, objective: str, window: Paging) -> Page[Version]:
    """The current one first."""
    return window.of([_version(each) for each in objectives.versions_of(platform.store, objective)])


@routes.get("/objectives/{objective}/plans")
def get_plans(platform: Platform, objective: str, suite: str = "tabletop", tasks: Tasks = None) -> Plans:
    found, keypoints = objectives.find_objective(platform.store, objective), find_suite(suite).keypoints
    return Plans(plans=platform.scorer.plans(found, keypoints, tasks or ()))
