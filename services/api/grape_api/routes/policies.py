"""Policy versions, and the aliases that robots are served from."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from fastapi import Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from sqlalchemy import select

from grape_api.parameters import BINARY, BYTES, Page, Paging, Platform
from grape_api.results import HeldOut, Metrics
from grape_app import archives, deployments
from grape_app.policies import add_version, describe_policy, find_policy, list_policies
from grape_app.web.peers import Peers
from grape_app.web.policy import Checked, Checkpoint, Reference
from grape_app.web.service import router
from grape_store.checkpoints import put_folder
from grape_store.tables import DeploymentRow, EpisodeRow, PolicyRow, timestamp
from grape_vla.documents import Document
from grape_vla.errors import NotFound
from grape_vla.trajectory import ActionSpec

routes = router(prefix="/api", tags=["policies"])

UPLOAD = "/api/policies/upload"
_ZIP = {"content": {"application/zip": BINARY}}


class Offline(BaseModel):
    dataset: str
    held_out: HeldOut | None


class Policy(BaseModel):
    id: str
    origin: str
    model: str | None
    """For a large policy that no run made: its base and dataset."""
    parent: str | None
    run: str | None
    iteration: int | None
    objective_version: str | None
    evaluation: Metrics | None
    action_spec: ActionSpec | None
    offline: Offline | None
    """If it learned from recordings. Until it has an `evaluation`, no robot has run it."""
    aliases: list[str]


class HubModel(Document):
    hub_id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,95}/[A-Za-z0-9][A-Za-z0-9._-]{0,95}$")
    revision: str = Field("main", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,95}$")


class Target(Document):
    policy: Reference


class Alias(BaseModel):
    alias: str
    policy: str


class Deployment(Alias):
    created_at: str
    rolled_back_at: str | None


class RobotEpisode(BaseModel, from_attributes=True):
    id: str
    success: bool | None
    collided: bool | None
    steps: int | None


def _described(platform: Peers, row: PolicyRow) -> Policy:
    with platform.store.reading() as session:
        return Policy.model_validate(describe_policy(platform.store, row, deployments.deployed(session)))


def _register(platform: Peers, folder: Path, origin: str) -> Policy:
    files = put_folder(platform.store.blobs, folder)
    checked = platform.policy.call("/v1/checks", Checkpoint(files=files), Checked)
    return _described(platform, add_version(platform.store, files, checked.action_spec, origin))


@routes.get("/policies")
def list_policy_versions(platform: Platform, window: Paging) -> Page[Policy]:
    return window.of([Policy.model_validate(entry) for entry in list_policies(platform.store)])


@routes.post(UPLOAD.removeprefix("/api"), status_code=201, openapi_extra=BYTES)
async def upload_policy(platform: Platform, request: Request) -> Policy:
    """The body is a checkpoint's folder as a ZIP file."""
    with TemporaryFile() as archive, TemporaryDirectory() as name:
        async for chunk in request.stream():
            await asyncio.to_thread(archive.write, chunk)
        await asyncio.to_thread(archives.unzip, archive, Path(name))
        return await asyncio.to_thread(_register, platform, Path(name), "upload")


@routes.post("/policies", status_code=201)
def import_policy(platform: Platform, model: HubModel) -> Policy:
    """From the Hugging Face Hub."""
    with TemporaryDirectory() as name:
        archives.fetch(model.hub_id, model.revision, Path(name))
        return _register(platform, Path(name), "hub")


@routes.get("/policies/{policy}")
def get_policy(platform: Platform, policy: str) -> Policy:
    """By id, by a run's id, by alias, or `base`."""
    return _described(platform, find_policy(platform.store, policy))


@routes.get("/policies/{policy}/download", response_class=StreamingResponse, responses={200: _ZIP})
def download_policy(platform: Platform, policy: str) -> StreamingResponse:
    row = find_policy(platform.store, policy)
    headers = {"Content-Disposition": f'attachment; filename="{row.id}.zip"'}
    return StreamingResponse(
        archives.zipped(platform.store.blobs, row.files), 200, headers, "application/zip"
    )


@routes.get("/policies/{policy}/episodes")
def list_episodes(platform: Platform, policy: str, window: Paging) -> Page[RobotEpisode]:
    """What robots ran with it, and reported. The newest first."""
    query = select(EpisodeRow).filter_by(policy_id=find_policy(platform.store, policy).id)
    rows, total = window.rows(platform.store, query.order_by(EpisodeRow.created_at.desc()))
    return Page(items=[RobotEpisode.model_validate(row) for row in rows], total=total)


@routes.get("/aliases")
def list_aliases(platform: Platform, window: Paging) -> Page[Alias]:
    with platform.store.reading() as session:
        return window.of([Alias(alias=a, policy=p) for a, p in deployments.deployed(session).items()])


@routes.put("/aliases/{alias}")
def deploy(platform: Platform, alias: str, target: Target) -> Alias:
    row = find_policy(platform.store, target.policy)
    deployments.deploy(platform.store, alias, row)
    return Alias(alias=alias, policy=row.id)


@routes.post("/aliases/{alias}/rollback")
def roll_back(platform: Platform, alias: str) -> Alias:
    return Alias(alias=alias, policy=deployments.roll_back(platform.store, alias))


@routes.get("/aliases/{alias}/deployments")
def list_deployments(platform: Platform, alias: str, window: Paging) -> Page[Deployment]:
    """The newest first."""
    query = select(DeploymentRow).filter_by(alias=alias).order_by(DeploymentRow.id.desc())
    rows, total = window.rows(platform.store, query)
    if not total:
        raise NotFound(f"Nothing is deployed as {alias!r}.")
    items = [
        Deployment(
            alias=row.alias,
            policy=row.policy_id,
            created_at=timestamp(row.created_at),
            rolled_back_at=row.rolled_back_at and timestamp(row.rolled_back_at),
        )
        for row in rows
    ]
    return Page(items=items, total=total)
