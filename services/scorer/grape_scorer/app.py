"""The scorer's routes. It reads blobs, and needs no database."""

from fastapi import FastAPI

from grape_app.scoring import LocalScorer
from grape_app.settings import Settings
from grape_app.web.guard import Rules
from grape_app.web.scorer import PlanRequest, Plans, ScoreRequest, Scores
from grape_app.web.service import make_service, router
from grape_vla.errors import GrapeError, unknown
from grape_vla.objectives import make_plans


def make_app(settings: Settings) -> FastAPI:
    scorer, routes = LocalScorer(settings.blobs(), readers=4), router(prefix="/v1")

    @routes.post("/plans")
    def plans(request: PlanRequest) -> Plans:
        """An objective made concrete for each task."""
        if missing := [task for task in request.tasks if task not in request.keypoints]:
            raise GrapeError(unknown("task", missing[0], request.keypoints))
        made = make_plans(request.objective, request.keypoints, request.tasks or request.keypoints)
        return Plans.model_validate({"plans": {task: plan.describe() for task, plan in made.items()}})

    @routes.post("/scores")
    def scores(request: ScoreRequest) -> Scores:
        """Stored trajectories under an objective, in the order given."""
        return Scores(scores=scorer.score(request.objective, request.keypoints, request.subjects))

    app = make_service("scorer", settings, Rules(max_body=16 << 20), lambda: None)
    app.include_router(routes)
    return app
