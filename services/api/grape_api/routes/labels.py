"""Pairs, and the labels that correct them."""

from typing import Annotated, Literal

from fastapi import Body, Query
from pydantic import BaseModel
from sqlalchemy import func, select

from grape_api.drafts import NameOrDraft, objective_in
from grape_api.parameters import Iteration, NamedRun, Page, Paging, Platform, given
from grape_app import feedback, labels, runs
from grape_app.web.service import router
from grape_store.tables import LabelRow, PairRow, RunRow, timestamp
from grape_vla.documents import Document
from grape_vla.fitting import Agreement
from grape_vla.objectives import Objective

routes = router(prefix="/api", tags=["labels"])


class Pair(BaseModel):
    iteration: int
    chosen: int
    rejected: int
    margin: float
    labelled: bool
    discarded: bool


class Label(BaseModel):
    id: str
    run: str
    created_at: str
    label: labels.Label


class AddedLabel(Label):
    reaches_training: bool


class Comparing(Document):
    objective: NameOrDraft | None = None
    """By default, the run's own."""

    def objective_for(self, platform: Platform, run: RunRow) -> Objective:
        if self.objective is None:
            return runs.objective_of(platform.store, run)
        return objective_in(platform.store, self.objective)


class Fitting(Comparing):
    name: str
    """To save the fitted objective under."""


def describe_label(row: LabelRow) -> Label:
    return Label(id=row.id, run=row.run_id, created_at=timestamp(row.created_at), label=row.content)


@routes.get("/runs/{run_id}/pairs")
def list_pairs(
    platform: Platform,
    run: NamedRun,
    window: Paging,
    iteration: Iteration = None,
    labelled: bool | None = None,
    sort: Annotated[
        Literal["margin", "-margin"], Query(description="By default the closest calls first.")
    ] = "margin",
) -> Page[Pair]:
    """As training takes them, or took them."""
    size = func.abs(PairRow.margin)
    query = select(PairRow).filter_by(run_id=run.id, **given(iteration=iteration, labelled=labelled))
    apart = PairRow.chosen_id - PairRow.rejected_id  # A swapped pair keeps its place.
    order = (size if sort == "margin" else size.desc(), PairRow.chosen_id - apart / 2.0, func.abs(apart))
    rows, total = window.rows(platform.store, query.order_by(*order))
    ids = ({"chosen": row.chosen_id, "rejected": row.rejected_id} | vars(row) for row in rows)
    return Page(items=[Pair.model_validate(each) for each in ids], total=total)


@routes.get("/runs/{run_id}/labels")
def list_labels(platform: Platform, run: NamedRun, window: Paging) -> Page[Label]:
    rows, total = window.rows(
        platform.store, select(LabelRow).filter_by(run_id=run.id).order_by(LabelRow.created_at)
    )
    return Page(items=[describe_label(row) for row in rows], total=total)


@routes.post("/labels", status_code=201)
def add_label(platform: Platform, label: Annotated[labels.Label, Body()]) -> AddedLabel:
    """It replaces an earlier label of the same thing."""
    row, reaches_training = labels.add_label(platform.store, platform.scorer, label)
    return AddedLabel(**dict(describe_label(row)), reaches_training=reaches_training)


@routes.delete("/labels/{label_id}", status_code=204)
def remove_label(platform: Platform, label_id: str) -> None:
    labels.remove_label(platform.store, platform.scorer, label_id)


@routes.post("/runs/{run_id}/agreement")
def get_agreement(platform: Platform, run: NamedRun, request: Comparing) -> Agreement:
    """How often an objective orders the run's labelled pairs as they were labelled. It stores nothing."""
    return feedback.agreement(platform.store, platform.scorer, run, request.objective_for(platform, run))


@routes.post("/runs/{run_id}/fit", status_code=201)
def fit_objective(platform: Platform, run: NamedRun, request: Fitting) -> feedback.Fitted:
    """Fits an objective's weights and thresholds to the run's labelled pairs, and saves the result."""
    return feedback.fit(
        platform.store, platform.scorer, run, request.objective_for(platform, run), request.name
    )
