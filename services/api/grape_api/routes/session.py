"""A browser's session."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from grape_app.credentials import Secret
from grape_app.settings import Settings
from grape_app.web.guard import SESSION, session_cookie
from grape_app.web.service import router


class Session(BaseModel, use_attribute_docstrings=True):
    policy_url: str
    """Where the API reaches the policy service."""


def routes_for(settings: Settings) -> APIRouter:
    routes, (name, value) = router(tags=["service"]), session_cookie(settings.secret(Secret.TOKEN))

    @routes.post(SESSION, status_code=204)
    def sign_in(request: Request, response: Response) -> None:
        """Trades the token, or a sign-in link's key, for a cookie."""
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(name, value, path="/api", secure=secure, httponly=True, samesite="strict")

    @routes.get(SESSION)
    async def get_session() -> Session:
        return Session(policy_url=settings.policy_url)

    @routes.delete(SESSION, status_code=204)
    def sign_out(response: Response) -> None:
        response.delete_cookie(name, path="/api")

    return routes
