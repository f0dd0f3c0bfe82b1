"""What an editor of objectives needs. Nothing here is stored."""

import asyncio
from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel, Field

from grape_api.drafts import NameOrDraft, objective_in
from grape_api.parameters import NamedRun, Page, Paging, Platform
from grape_api.studio import Filming
from grape_app import runs, scenes
from grape_app.preview import Preview, Previewer
from grape_app.suites import find_suite
from grape_app.web.service import router
from grape_vla.costs import ExpressionError, Role, compile_expression, english
from grape_vla.costs.functions import FUNCTIONS
from grape_vla.documents import Document

routes = router(prefix="/api", tags=["objectives"])


class Function(BaseModel):
    name: str
    parameters: tuple[str, ...]
    english: str


class Written(Document):
    model_config = Document.model_config | {"str_strip_whitespace": False}

    expression: str
    role: Role
    suite: str = "tabletop"
    task: str
    at_least: float | None = None
    at_most: float | None = None


class Underlined(BaseModel):
    message: str
    start: int
    end: int


class Checked(BaseModel):
    fault: Underlined | None = None
    english: str | None = None
    unit: str = ""


class Previewing(Document):
    objective: NameOrDraft
    against: NameOrDraft | None = Field(None, description="By default, the run's own.")


async def _previewer(request: Request) -> Previewer:
    previewer: Previewer = request.app.state.previewer
    return previewer


@routes.get("/functions")
def list_functions(window: Paging) -> Page[Function]:
    """Of the cost language."""
    return window.of(
        [
            Function(
                name=name, parameters=form.parameters, english=english.say_function(name, form.parameters)
            )
            for name, forms in FUNCTIONS.items()
            for form in forms
        ]
    )


@routes.post("/expressions/check")
def check_expression(written: Written) -> Checked:
    """Says it in English, or says where it is wrong."""
    task = find_suite(written.suite).task(written.task)
    try:
        text = compile_expression(written.expression, task.keypoints, written.role).text
    except ExpressionError as error:
        start, end = error.place_in(written.expression)
        return Checked(fault=Underlined(message=error.reason, start=start, end=end))
    if (written.at_least, written.at_most) == (None, None):
        said = english.say_condition(text, {})
    else:
        said = english.say_cost(text, written.at_least, written.at_most, {})
    return Checked(english=said, unit=english.unit_of(text))


@routes.get("/suites/{suite}/scene")
async def get_scene(platform: Platform, studio: Filming, suite: str, task: str) -> scenes.Scene:
    """A picture of one start, and where its keypoints are."""
    found = await asyncio.to_thread(find_suite, suite)
    if found.joined:
        return await asyncio.to_thread(scenes.stored_scene, platform.store, found, task)
    return await studio.draw(scenes.scene_of, suite, found.task(task).name)


@routes.post("/runs/{run_id}/preview")
def preview_objective(
    platform: Platform,
    previewer: Annotated[Previewer, Depends(_previewer)],
    run: NamedRun,
    request: Previewing,
) -> Preview:
    """Which of the run's first 3,000 attempts would rise and fall. Only new expressions measure again."""
    store = platform.store
    against = (
        runs.objective_of(store, run) if request.against is None else objective_in(store, request.against)
    )
    return previewer.preview(run, objective_in(store, request.objective), against)
