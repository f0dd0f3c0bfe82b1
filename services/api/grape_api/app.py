"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from prometheus_client import REGISTRY

from grape_api import pages
from grape_api.gauges import Gauges
from grape_api.routes import (
    datasets,
    drafting,
    evaluations,
    exports,
    imports,
    inspection,
    labels,
    objectives,
    policies,
    runs,
    session,
    trajectories,
    videos,
)
from grape_api.studio import Studio
from grape_api.transfers import Transfers
from grape_app import archives, reports
from grape_app.preview import Previewer
from grape_app.settings import Settings
from grape_app.web.guard import Rules
from grape_app.web.peers import connect
from grape_app.web.service import make_service
from grape_vla.datasets import sheets

_LARGER = {
    policies.UPLOAD: archives.MAX_BYTES,
    imports.UPLOAD: imports.MAX_BYTES,
    datasets.SHEET: sheets.MAX_BYTES,
}
_RULES = Rules(max_body=1 << 20, larger=_LARGER, for_browsers=True)
_MODULES = (objectives, drafting, runs, evaluations, trajectories, inspection, videos, labels, policies)
_FOR_DATASETS = (datasets, imports, exports)


@asynccontextmanager
async def _transferring(app: FastAPI) -> AsyncIterator[None]:
    app.state.transfers.start()
    yield
    await asyncio.to_thread(app.state.transfers.stop)


def make_app(settings: Settings) -> FastAPI:
    peers = connect(settings)
    app = make_service("api", settings, _RULES, peers.store.ping, "/api", lifespan=_transferring)
    app.state.peers, app.state.studio = peers, Studio(reports.video_cache(peers.store), peers.store.blobs)
    app.state.previewer, app.state.transfers = Previewer(peers.store, peers.scorer), Transfers(peers.store)
    for module in (*_MODULES, *_FOR_DATASETS):
        app.include_router(module.routes)
    app.include_router(session.routes_for(settings))
    pages.serve(app)
    REGISTRY.register(Gauges(peers.store))
    return app
