"""MP4s, which answer range requests, and what to draw on them."""

import asyncio
from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from grape_api.parameters import NamedRun, Platform
from grape_api.routes.datasets import NamedDataset, NamedEpisode
from grape_api.routes.trajectories import NamedTrajectory
from grape_api.studio import Filming
from grape_app import scenes, videos
from grape_app.datasets import viewing
from grape_app.suites import registered
from grape_app.web.service import router
from grape_store.tables import RunRow

routes = router(prefix="/api", tags=["videos"], default_response_class=FileResponse)

_MP4: dict[int | str, dict[str, Any]] = {status: {"content": {"video/mp4": {}}} for status in (200, 206)}
_JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


class _Video(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Starlette would refuse a range in a shape of its own."""

        async def checked(message: Message) -> None:
            if message.get("status", 200) >= 400:
                headers = {"Content-Range": f"bytes */{self.headers['content-length']}"}
                raise HTTPException(416, "The Range header names no part of this video.", headers)
            await send(message)

        await super().__call__(scope, receive, checked)


@routes.get("/trajectories/{trajectory_id}/video", responses=_MP4)
async def get_trajectory_video(
    platform: Platform,
    studio: Filming,
    row: NamedTrajectory,
    sharp: Annotated[bool, Query(description="Draw it again, if its suite is registered.")] = False,
) -> FileResponse:
    """What the policy saw, for a sampled attempt. Others are drawn again, which takes some seconds."""
    suite = (await asyncio.to_thread(platform.store.get, RunRow, row.run_id)).config["suite"]
    again = not row.frames_key or (sharp and registered(suite))
    return _Video(
        await studio.video(row.run_id, videos.film_trajectory, suite if again else None, row.stored)
    )


@routes.get("/trajectories/{trajectory_id}/overlay", response_class=JSONResponse)
async def get_overlay(platform: Platform, studio: Filming, row: NamedTrajectory) -> scenes.Overlay:
    """Where its keypoints are in its video."""
    suite = (await asyncio.to_thread(platform.store.get, RunRow, row.run_id)).config["suite"]
    if not registered(suite):
        return scenes.Overlay(keypoints=None)
    return await studio.draw(scenes.overlay_of, suite, row.stored)


@routes.get("/runs/{run_id}/video", responses=_MP4)
async def get_run_video(platform: Platform, studio: Filming, run: NamedRun) -> FileResponse:
    """Before beside after, on one start of each task."""
    shown = await asyncio.to_thread(videos.changes, platform.store, run)
    return _Video(await studio.video(run.id, videos.film_changes, run.config["suite"], shown))


_Camera = Annotated[str | None, Query(description="By default the first that isn't on the arm.")]


@routes.get("/datasets/{dataset}/episodes/{episode}/video", responses=_MP4)
async def get_episode_video(
    platform: Platform, studio: Filming, found: NamedDataset, row: NamedEpisode, camera: _Camera = None
) -> FileResponse:
    """At most 960 pixels a side."""
    footage = await asyncio.to_thread(viewing.Footage.of, platform.store.blobs, found, row, camera)
    return _Video(await studio.video(found.id, viewing.film, None, footage))


@routes.get("/datasets/{dataset}/episodes/{episode}/picture", responses=_JPEG)
async def get_episode_picture(
    studio: Filming, found: NamedDataset, row: NamedEpisode, camera: _Camera = None
) -> FileResponse:
    """Its first frame, at most 320 pixels a side."""
    return _Video(await studio.video(found.id, viewing.picture, None, viewing.clip_key(row, camera), "jpg"))
