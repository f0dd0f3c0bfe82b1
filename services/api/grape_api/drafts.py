"""Objectives as requests give them."""

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from grape_app.objectives import find_objective
from grape_store.store import Store
from grape_vla.documents import Document
from grape_vla.objectives import Objective, Weights, make_objective
from grape_vla.objectives.objective import Cost, Limit, Stage


class Draft(Document):
    """The keys of an objective's YAML file."""

    name: str = Field("draft", min_length=1, max_length=100)
    prompt: str
    weights: Weights = Weights()
    stages: tuple[Stage, ...] | None = None
    """Null for those of `completion`."""
    costs: tuple[Cost, ...] = ()
    limits: tuple[Limit, ...] = ()

    def objective(self) -> Objective:
        return make_objective(self.model_dump(exclude_none=True), repr(self.name))


def _form(value: Any) -> str:
    return "name" if isinstance(value, str) else "draft"


NameOrDraft = Annotated[
    Annotated[str, Field(max_length=100), Tag("name")] | Annotated[Draft, Tag("draft")], Discriminator(_form)
]


def objective_in(store: Store, given: str | Draft) -> Objective:
    return find_objective(store, given) if isinstance(given, str) else given.objective()
