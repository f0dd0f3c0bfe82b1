"""Puts the API together."""

from fastapi import FastAPI
from prometheus_client import REGISTRY

from grape_api import pages
from grape_api.gauges import Gauges
from grape_api.routes import (
    drafting,
    evaluations,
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
from grape_app import archives, reports
from grape_app.preview import Previewer
from grape_app.settings import Settings
from grape_app.web.guard import Rules
from grape_app.web.peers import connect
from grape_app.web.service import make_service

_RULES = Rules(max_body=1 << 20, larger={policies.UPLOAD: archives.MAX_BYTES}, for_browsers=True)
_MODULES = (objectives, drafting, runs, evaluations, trajectories, inspection, videos, labels, policies)


def make_app(settings: Settings) -> FastAPI:
    peers = connect(settings)
    app = make_service("api", settings, _RULES, peers.store.ping, "/api")
    app.state.peers, app.state.studio = peers, Studio(reports.video_cache(peers.store), peers.store.blobs)
    app.state.previewer = Previewer(peers.store, peers.scorer)
    for module in _MODULES:
        app.include_router(module.routes)
    app.include_router(session.routes_for(settings))
    pages.serve(app)
    REGISTRY.register(Gauges(peers.store))
    return app
