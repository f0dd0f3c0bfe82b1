"""MP4s, which answer range requests."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from grape_api.parameters import NamedRun, Platform
from grape_api.routes.trajectories import NamedTrajectory
from grape_api.studio import Studio
from grape_app import videos
from grape_app.web.service import router
from grape_store.tables import RunRow

routes = router(prefix="/api", tags=["videos"], default_response_class=FileResponse)

_MP4: dict[int | str, dict[str, Any]] = {status: {"content": {"video/mp4": {}}} for status in (200, 206)}


class _Video(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Starlette would refuse a range in a shape of its own."""

        async def checked(message: Message) -> None:
            if message.get("status", 200) >= 400:
                headers = {"Content-Range": f"bytes */{self.headers['content-length']}"}
                raise HTTPException(416, "The Range header names no part of this video.", headers)
            await send(message)

        await super().__call__(scope, receive, checked)


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Filming = Annotated[Studio, Depends(_studio)]


@routes.get("/trajectories/{trajectory_id}/video", responses=_MP4)
async def get_trajectory_video(platform: Platform, studio: Filming, row: NamedTrajectory) -> FileResponse:
    """What the policy saw, for a sampled attempt. Others are drawn again, which takes some seconds."""
    run = await asyncio.to_thread(platform.store.get, RunRow, row.run_id)
    suite = None if row.frames_key else run.config["suite"]
    return _Video(await studio.video(run.id, videos.film_trajectory, suite, row.stored))


@routes.get("/runs/{run_id}/video", responses=_MP4)
async def get_run_video(platform: Platform, studio: Filming, run: NamedRun) -> FileResponse:
    """Before beside after, on one start of each task."""
    shown = await asyncio.to_thread(videos.changes, platform.store, run)
    return _Video(await studio.video(run.id, videos.film_changes, run.config["suite"], shown))
