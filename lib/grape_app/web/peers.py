"""A service's way to the store and to the other services."""

from dataclasses import dataclass

from grape_app.credentials import Secret
from grape_app.settings import Settings, open_store
from grape_app.suites import registered_suites
from grape_app.web.client import Client
from grape_app.web.scorer import RemoteScorer
from grape_store.store import Store


@dataclass(frozen=True)
class Peers:
    store: Store
    policy: Client
    scorer: RemoteScorer


def connect(settings: Settings) -> Peers:
    registered_suites()  # A wrong GRAPE_SUITES stops the service now, not at a request.
    token = settings.secret(Secret.TOKEN)
    return Peers(
        open_store(settings),
        Client("the policy service", settings.policy_url, token),
        RemoteScorer(Client("the scorer", settings.scorer_url, token)),
    )
