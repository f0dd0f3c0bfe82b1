"""The scorer service's messages, and a scorer that works through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from grape_app.scoring import Subject
from grape_app.web.client import Client
from grape_vla.documents import Document
from grape_vla.objectives import Objective
from grape_vla.objectives.objective import Cost
from grape_vla.objectives.plan import Keypoints
from grape_vla.score import Score

MAX_SUBJECTS = 2000


class PlanRequest(Document):
    objective: Objective
    keypoints: dict[str, Annotated[list[str], Field(max_length=1000)]] = Field(max_length=1000)
    """Of every task in the suite."""
    tasks: list[str] = Field([], max_length=1000)
    """Empty for all."""


class PlannedStage(BaseModel):
    name: str
    until: str | None
    costs: list[Cost]


class Plan(BaseModel):
    stages: list[PlannedStage]
    limits: list[str]


class Plans(BaseModel):
    plans: dict[str, Plan]


class ScoreRequest(Document):
    model_config = Document.model_config | {"str_strip_whitespace": False}

    objective: Objective
    keypoints: dict[str, Annotated[list[str], Field(max_length=1000)]] = Field(max_length=1000)
    subjects: list[Subject] = Field(max_length=MAX_SUBJECTS)


class Scores(BaseModel):
    scores: list[Score]


def _listed(keypoints: Keypoints) -> dict[str, list[str]]:
    return {task: list(names) for task, names in keypoints.items()}


@dataclass(frozen=True)
class RemoteScorer:
    client: Client

    def plans(self, objective: Objective, keypoints: Keypoints, tasks: Sequence[str]) -> dict[str, Plan]:
        request = PlanRequest(objective=objective, keypoints=_listed(keypoints), tasks=list(tasks))
        return self.client.call("/v1/plans", request, Plans).plans

    def score(self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]) -> list[Score]:
        scores = []
        for at in range(0, len(subjects), MAX_SUBJECTS):
            some = list(subjects[at : at + MAX_SUBJECTS])
            request = ScoreRequest(objective=objective, keypoints=_listed(keypoints), subjects=some)
            scores += self.client.call("/v1/scores", request, Scores).scores
        return scores
