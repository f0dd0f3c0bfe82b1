"""Holds an objective up to the pair labels of a run."""

from pydantic import BaseModel
from sqlalchemy import select

from grape_app import ranking
from grape_app.objectives import check_name, save_objective
from grape_app.scoring import Scorer
from grape_store.store import Store
from grape_store.tables import LabelRow, RunRow, TrajectoryRow
from grape_vla import fitting
from grape_vla.fitting import Agreement, Judged
from grape_vla.objectives import Objective, make_plans


class Fitted(BaseModel, use_attribute_docstrings=True):
    name: str
    version: str
    before: Agreement
    after: Agreement
    """On the pairs that it was fitted to, which flatters it."""
    held_out: Agreement
    """By four-fold cross-validation: what to expect of new pairs."""


def _judged(store: Store, scorer: Scorer, run: RunRow, objective: Objective) -> list[Judged]:
    plans = make_plans(objective, run.keypoints, objective.covered(run.keypoints, run.config["tasks"]))
    labels = store.all(select(LabelRow).filter_by(run_id=run.id).order_by(LabelRow.created_at))
    said = [label.content for label in labels if label.content["kind"] == "pair"]
    pairs = [(each["chosen"], each["rejected"]) for each in said if not each["discard"]]
    ids = {each for pair in pairs for each in pair}
    rows = store.all(select(TrajectoryRow).where(TrajectoryRow.id.in_(ids), TrajectoryRow.task.in_(plans)))
    scored = {
        row.id: (plans[row.task], each)
        for group in ranking.rank(scorer, run, objective, rows, labels)
        for row, each in zip(group.rows, group.scores, strict=True)
    }
    return [Judged(*scored[chosen], scored[rejected][1]) for chosen, rejected in pairs if chosen in scored]


def agreement(store: Store, scorer: Scorer, run: RunRow, objective: Objective) -> Agreement:
    return Agreement.of(fitting.preferences(_judged(store, scorer, run, objective)))


def fit(store: Store, scorer: Scorer, run: RunRow, objective: Objective, name: str) -> Fitted:
    """Saves the fitted objective under `name`."""
    check_name(store, name)
    pairs = _judged(store, scorer, run, objective)
    fitted, after, held_out = fitting.fit(objective.model_copy(update={"name": name}), pairs)
    save_objective(store, fitted)
    before = Agreement.of(fitting.preferences(pairs))
    return Fitted(name=name, version=fitted.version, before=before, after=after, held_out=held_out)
