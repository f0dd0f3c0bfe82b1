"""`make stack`: runs the services of docker-compose.yml as processes of this machine.

Their commands, settings, health checks and order come from that file. Only places change: a volume
becomes a folder, and every address becomes a port of loopback.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from shlex import quote
from typing import Any

import yaml
from filelock import FileLock, Timeout

from grape_app.settings import read_settings
from grape_app.supervisor import Program, Supervisor, free_ports, interrupt_on_signals
from grape_app.web.banner import banner
from grape_vla.errors import GrapeError

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ("postgres", "redis-server", "minio", "curl")

Service = dict[str, Any]


@dataclass(frozen=True)
class Stack:
    urls: dict[str, str]
    supervisor: Supervisor


def search_path() -> str:
    """Debian keeps PostgreSQL's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [Path(sys.executable).parent, ROOT / ".venv/servers/bin", os.environ["PATH"], *debian]
    return os.pathsep.join(map(str, folders))


def missing_programs() -> list[str]:
    return [name for name in PROGRAMS if not shutil.which(name, path=search_path())]


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_mapped(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def read_services(environment: Mapping[str, str]) -> dict[str, Service]:
    """Those of plain `docker compose up`, each after those it needs, with `${NAME:-default}` filled in."""

    def fill(text: str) -> str:
        return re.sub(
            r"\$\$|\$\{(\w+):-(.*?)\}", lambda m: environment.get(m[1]) or m[2] if m[1] else "$", text
        )

    services = _mapped(yaml.safe_load((ROOT / "docker-compose.yml").read_bytes())["services"], fill)
    needs = {name: service["depends_on"] for name, service in services.items() if "profiles" not in service}
    return {name: services[name] for name in TopologicalSorter(needs).static_order()}


def _copies(name: str, service: Service) -> list[str]:
    if "deploy" not in service:
        return [name]
    return [f"{name}-{number + 1}" for number in range(int(service["deploy"]["replicas"]))]


def _port(service: Service) -> tuple[str, int] | None:
    """The port in its container, and the one that is published, or 0."""
    for entry in service.get("ports", ()):
        _, published, inner = entry.split(":")
        return inner, int(published)
    return next(((inner, 0) for inner in service.get("expose", ())), None)


def _succeeds(command: list[str], environment: Mapping[str, str]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        return subprocess.run(command, env=environment, capture_output=True, timeout=10).returncode == 0
    return False


def _wrapper(name: str, service: Service) -> list[str]:
    """Ties a server's life to ours, on Linux. Our own services watch for that themselves."""
    if "image" not in service or not shutil.which("setpriv"):
        return []
    wrapper = ["setpriv", "--pdeathsig", service.get("stop_signal", "SIGTERM").removeprefix("SIG")]
    if name == "postgres" and os.getuid() == 0:  # It won't run as root, yet must reach root's folders.
        wrapper += ["--reuid=65534", "--regid=65534", "--clear-groups", "--securebits=+no_setuid_fixup"]
        wrapper += ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    return wrapper


def _programs(
    services: dict[str, Service], ports: Mapping[str, int], folder: Path, environment: Mapping[str, str]
) -> Iterator[Program]:
    addresses = {
        f"{name}:{port[0]}": f"127.0.0.1:{ports[name]}"
        for name, service in services.items()
        if name in ports and (port := _port(service))
    }
    for name, service in services.items():
        places = {"0.0.0.0": "127.0.0.1", **addresses}
        for source, target, *_ in (volume.split(":") for volume in service["volumes"]):
            places[target] = str(ROOT / source if source.startswith(".") else folder / source)
            Path(places[target]).mkdir(mode=0o700, exist_ok=True)
        for copy in _copies(name, service):
            own = places | ({port[0]: str(ports[copy])} if (port := _port(service)) else {})
            pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, own))})(?!\w)")
            moved = _mapped(service, partial(pattern.sub, partial(lambda own, m: own[m[0]], own)))
            settings = {**environment, "PATH": search_path(), **moved.get("environment", {})}
            check = moved.get("healthcheck", {}).get("test")
            yield Program(
                copy,
                [*_wrapper(name, service), *moved.get("entrypoint", ()), *moved["command"]],
                settings,
                partial(_succeeds, check[1:], settings) if check else None,
                list(service["depends_on"]),
                signal.Signals[service.get("stop_signal", "SIGTERM")],
            )


@contextmanager
def stack(folder: Path, environment: Mapping[str, str]) -> Iterator[Stack]:
    if missing := missing_programs():
        raise GrapeError(
            f"The stack needs {', '.join(missing)}. Install them, or micromamba and `make servers`."
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise GrapeError(f"A stack is already running in {folder}.") from None
    with lock:
        services = read_services(environment)
        wanted = {
            copy: port[1]
            for name, service in services.items()
            if (port := _port(service))
            for copy in _copies(name, service)
        }
        ports = dict(zip(wanted, free_ports(list(wanted.values())), strict=True))
        programs = list(_programs(services, ports, folder, environment))
        # For `grape serve trainer`, `grape gc` and the like. It holds no secret.
        shared = next(program for program in programs if program.name == "migrate").environment
        names = [name for name in services["migrate"]["environment"] if shared[name] and "TOKEN" not in name]
        (folder / "env").write_text(
            "".join(f"export {name}={quote(shared[name])}\n" for name in names), "utf-8"
        )
        with Supervisor(programs, folder / "logs") as supervisor:
            yield Stack({name: f"http://127.0.0.1:{port}" for name, port in ports.items()}, supervisor)


def main() -> None:
    interrupt_on_signals()
    print("Starting the stack.", file=sys.stderr)
    try:
        settings = read_settings()
        folder = settings.home / "stack"
        with suppress(KeyboardInterrupt), stack(folder, os.environ) as running:
            running.supervisor.on_restart = lambda name: print(f"Restarted {name}.", file=sys.stderr)
            own = settings.model_copy(update={"secrets": folder / "secrets"})
            cli = f"source {quote(str(folder / 'env'))}; grape --url {running.urls['api']} runs"
            print(banner(own, running.urls, folder / "logs", CLI=cli), flush=True)
            while True:
                signal.pause()
    except (GrapeError, OSError) as error:
        sys.exit(f"Error: {error}")
    print("Stopped.", file=sys.stderr)


if __name__ == "__main__":
    main()
