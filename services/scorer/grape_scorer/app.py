"""The scorer's routes. It reads blobs, and needs no database."""

from functools import lru_cache, partial

from fastapi import FastAPI

from grape_app.scoring import LocalScorer
from grape_app.settings import Settings
from grape_app.sight import Sight
from grape_app.sightings import SeenKeypoints, SeenStages
from grape_app.suites import find_suite
from grape_app.web.guard import Rules
from grape_app.web.scorer import KeypointsOf, PlanRequest, Plans, ScoreRequest, Scores, StagesOf, WriteRequest
from grape_app.web.service import make_service, router
from grape_app.writing import write
from grape_scorer.desk import Desk
from grape_store.trajectories import StoredTrajectory
from grape_vla.errors import GrapeError, unknown
from grape_vla.objectives import make_plans
from grape_vla.writing.accounts import Written


def make_app(settings: Settings) -> FastAPI:
    scorer, routes = LocalScorer(settings.blobs()), router(prefix="/v1")
    desk = Desk()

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
        return Scores(scores=list(scorer.score(request.objective, request.keypoints, request.subjects)))

    @routes.post("/objectives")
    async def write_objective(request: WriteRequest) -> Written:
        """Has the model write an objective. It samples the policy, and stores nothing."""
        suite, policy = find_suite(request.suite), request.policy
        work = partial(
            write, settings, scorer.blobs, request.name, request.prompt, suite, request.tasks, policy
        )
        return await desk.do(work)

    @lru_cache(maxsize=2)
    def sight(suite: str, trajectory: StoredTrajectory) -> Sight:
        return Sight.of_trajectory(settings, scorer.blobs, find_suite(suite) if suite else None, trajectory)

    @routes.post("/keypoints")
    async def keypoints(asked: KeypointsOf) -> SeenKeypoints:
        """Keypoints from a stored trajectory's pixels."""
        return await desk.do(lambda: sight(asked.suite, asked.trajectory).keypoints(asked.request))

    @routes.post("/stages")
    async def stages(asked: StagesOf) -> SeenStages:
        """Stages from a stored trajectory's frames."""
        return await desk.do(lambda: sight(asked.suite, asked.trajectory).stages(asked.request))

    app = make_service("scorer", settings, Rules(max_body=16 << 20), lambda: None)
    app.include_router(routes)
    return app
