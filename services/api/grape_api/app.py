"""Puts the API together."""

from fastapi import FastAPI, Request, Response
from prometheus_client import REGISTRY

from grape_api.gauges import Gauges
from grape_api.routes import evaluations, labels, objectives, policies, runs, trajectories, videos
from grape_api.studio import Studio
from grape_app import archives, reports
from grape_app.credentials import Secret
from grape_app.settings import Settings
from grape_app.web.guard import Rules, session_cookie
from grape_app.web.peers import connect
from grape_app.web.service import make_service, router

_RULES = Rules(max_body=1 << 20, larger={policies.UPLOAD: archives.MAX_BYTES}, takes_cookie=True)


def make_app(settings: Settings) -> FastAPI:
    peers, session = connect(settings), router(prefix="/api", tags=["service"])

    @session.post("/session", status_code=204)
    def sign_in(request: Request, response: Response) -> None:
        """Trades the token for a cookie, since a browser's videos and event streams can't send a header."""
        name, value = session_cookie(settings.secret(Secret.TOKEN))
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(name, value, path="/api", secure=secure, httponly=True, samesite="strict")

    app = make_service("api", settings, _RULES, peers.store.ping, "/api")
    app.state.peers, app.state.studio = peers, Studio(reports.video_cache(peers.store), peers.store.blobs)
    for module in (objectives, runs, evaluations, trajectories, videos, labels, policies):
        app.include_router(module.routes)
    app.include_router(session)
    REGISTRY.register(Gauges(peers.store))
    return app
