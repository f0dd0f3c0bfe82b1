"""A platform of either size in a folder, with the rover example registered. The tests use it too."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import httpx2

from grape_app.credentials import Secret
from grape_app.policies import add_policy
from grape_app.settings import Settings, open_store, read_settings
from grape_app.supervisor import Supervisor
from grape_cli.embedded import Embedded, embedded
from grape_store.store import Store
from grape_vla.objectives import load_objective

sys.path += [str(Path(__file__).parents[1] / name) for name in ("infra", "examples")]
import stack

SIZES = ("embedded", "full")
EXAMPLES = stack.ROOT / "examples"
ROVER = {"GRAPE_SUITES": "own_environment:SUITE", "PYTHONPATH": str(EXAMPLES)}

Json = dict[str, Any]
Found = TypeVar("Found")


def wait_for(condition: Callable[[], Found | None], seconds: float = 300) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing in {seconds} s")
        time.sleep(0.1)
    return found


@dataclass
class Platform:
    size: str
    urls: dict[str, str]
    supervisor: Supervisor
    environment: dict[str, str]
    """That of its services."""
    settings: Settings

    def __post_init__(self) -> None:
        self.store: Store = open_store(self.settings)
        self.token = self.settings.secret(Secret.TOKEN)
        self.api = self.client("api", "/api")

    def client(self, service: str, prefix: str = "", token: str | None = None) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return httpx2.Client(
            base_url=self.urls[service] + prefix, headers=headers, timeout=120, trust_env=False
        )

    def ask(self, method: str, path: str, body: Json | None = None, **parameters: Any) -> Any:
        reply = self.api.request(method, path, json=body, params=parameters or None)
        if not reply.is_success:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply.json() if reply.content else None

    def settled(self, run_id: str, seconds: float = 300) -> Json:
        """Waits until it has ended or paused, through any outage."""

        def look() -> Json | None:
            try:
                run: Json = self.api.get(f"/runs/{run_id}").json()
            except httpx2.TransportError:
                return None
            return run if run.get("status", "queued") not in ("queued", "running") else None

        return wait_for(look, seconds)

    def rover(self, **settings: Any) -> Json:
        """A request that launches a run of the rover."""
        import own_environment
        import torch

        torch.manual_seed(0)
        policy = add_policy(self.store, own_environment.RoverPolicy(), "python")
        objective = load_objective(own_environment.OBJECTIVE).model_dump(mode="json")
        small = {"iterations": 1, "groups": 8, "episodes": 8, "training": {"max_batches": 16}}
        return {"objective": objective, "suite": "rover", "policy": policy.id} | small | settings


@contextmanager
def platform(size: str, folder: Path, **variables: str) -> Iterator[Platform]:
    """With two workers, on free ports."""
    outer = {name: value for name, value in os.environ.items() if not name.startswith("GRAPE_")}
    own = {"GRAPE_HOME": str(folder), "GRAPE_WORKERS": "2", "GRAPE_PORT": "0", "GRAPE_POLICY_PORT": "0"}
    environment = outer | own | variables
    with patch.dict(os.environ, environment, clear=True):
        settings = read_settings()
    starting: AbstractContextManager[Embedded | stack.Stack] = (
        stack.stack(folder, environment) if size == "full" else embedded(settings, environment, 0, 0)
    )
    with starting as running:
        shared = dict(running.supervisor.programs["api"].environment)
        with patch.dict(os.environ, shared, clear=True):
            settings = read_settings()
        yield Platform(size, running.urls, running.supervisor, shared, settings)
