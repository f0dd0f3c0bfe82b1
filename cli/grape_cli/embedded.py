"""The four services as processes of this machine."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from filelock import FileLock, Timeout

from grape_app.processes import ONE_THREAD
from grape_app.settings import Settings, open_store
from grape_app.supervisor import Program, Supervisor, free_ports
from grape_app.web.client import Client
from grape_app.workers import default_count
from grape_vla.errors import GrapeError


@dataclass(frozen=True)
class Embedded:
    urls: dict[str, str]
    supervisor: Supervisor


def _is_healthy(client: Client, path: str) -> bool:
    with suppress(GrapeError):
        return client.send("GET", path, timeout=5).is_success
    return False


def _ports(port: int, policy_port: int | None, others: int) -> list[int]:
    if policy_port is None and port:
        with suppress(GrapeError):
            return free_ports([port, port + 1, *[0] * others])
    return free_ports([port, policy_port or 0, *[0] * others])


@contextmanager
def embedded(
    settings: Settings, environment: Mapping[str, str], port: int, policy_port: int | None
) -> Iterator[Embedded]:
    open_store(settings)  # Once, so that a fault in it is reported here and not by each service.
    workers = [f"trainer-{number + 1}" for number in range(settings.workers or default_count())]
    names = ["api", "policy", "scorer", *workers]
    try:
        lock = FileLock(settings.home / "locks" / "up").acquire(timeout=0)
    except Timeout:
        raise GrapeError(f"`grape up` is already running on {settings.home}.") from None
    with lock:
        ports = dict(zip(names, _ports(port, policy_port, len(names) - 2), strict=True))
        urls = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
        peers = {"GRAPE_POLICY_URL": urls["policy"], "GRAPE_SCORER_URL": urls["scorer"]}
        programs = [
            Program(
                name,
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "grape_cli",
                    "serve",
                    name.partition("-")[0],
                    "--port",
                    str(ports[name]),
                ],
                # The scorer's language model needs every core, and seldom runs beside the others.
                ({} if name == "scorer" else ONE_THREAD) | dict(environment) | peers,
                partial(
                    _is_healthy,
                    Client(name, urls[name], "none"),
                    "/api/health" if name == "api" else "/health",
                ),
                needs=("policy", "scorer") if name in workers else (),
            )
            for name in names
        ]
        with Supervisor(programs, settings.home / "logs") as supervisor:
            settings.policy_url_file.write_text(urls["policy"])
            try:
                yield Embedded(urls, supervisor)
            finally:
                settings.policy_url_file.unlink(missing_ok=True)
