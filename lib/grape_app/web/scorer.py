"""The scorer service's messages, and a scorer that works through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from grape_app.scoring import Subject
from grape_app.sightings import KeypointsRequest, SeenKeypoints, SeenStages, StagesRequest
from grape_app.web.client import Client
from grape_store.trajectories import StoredTrajectory
from grape_vla.documents import Document
from grape_vla.objectives import Objective
from grape_vla.objectives.objective import Cost
from grape_vla.objectives.plan import Keypoints
from grape_vla.score import Score
from grape_vla.writing.accounts import Account, Written
from grape_vla.writing.clauses import MAX_LENGTH

MAX_SUBJECTS = 2000
PATIENCE = 3600
"""Seconds to wait for work that needs a model, whose first use downloads it."""


class PlanRequest(Document):
    objective: Objective
    keypoints: dict[str, Annotated[list[str], Field(max_length=1000)]] = Field(max_length=1000)
    """Of every task in the suite."""
    tasks: list[str] = Field([], max_length=1000)
    """Empty for all."""


class PlannedCost(Cost):
    english: str


class PlannedStage(BaseModel):
    name: str
    until: str | None
    english: str | None
    costs: list[PlannedCost]


class Plan(BaseModel):
    stages: list[PlannedStage]
    limits: list[str]
    written: Account | None = None
    """How a model wrote it, if one did."""


class Plans(BaseModel):
    plans: dict[str, Plan]


class WriteRequest(Document):
    name: str = Field(min_length=1, max_length=100)
    prompt: str = Field(max_length=MAX_LENGTH)
    suite: str = Field(max_length=1000)
    tasks: list[str] = Field([], max_length=1000)
    policy: dict[str, str]
    """A version's files, by their blobs."""


class Recorded(Document):
    model_config = Document.model_config | {"str_strip_whitespace": False}

    suite: str = Field(max_length=1000)
    trajectory: StoredTrajectory


class KeypointsOf(Recorded):
    request: KeypointsRequest


class StagesOf(Recorded):
    request: StagesRequest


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

    def write(self, request: WriteRequest) -> Written:
        return self.client.call("/v1/objectives", request, Written, timeout=PATIENCE)

    def keypoints(self, asked: KeypointsOf) -> SeenKeypoints:
        return self.client.call("/v1/keypoints", asked, SeenKeypoints, timeout=PATIENCE)

    def stages(self, asked: StagesOf) -> SeenStages:
        return self.client.call("/v1/stages", asked, SeenStages, timeout=PATIENCE)

    def score(self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]) -> list[Score]:
        scores = []
        for at in range(0, len(subjects), MAX_SUBJECTS):
            some = list(subjects[at : at + MAX_SUBJECTS])
            request = ScoreRequest(objective=objective, keypoints=_listed(keypoints), subjects=some)
            scores += self.client.call("/v1/scores", request, Scores).scores
        return scores
