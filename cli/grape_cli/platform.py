"""The commands that run and look after the platform."""

import os
import signal
from contextlib import suppress
from enum import StrEnum
from importlib import import_module
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, emit, err, only_here, say
from grape_vla.errors import GrapeError

if TYPE_CHECKING:
    from grape_cli.remote import Remote

app = typer.Typer()


class Service(StrEnum):
    API = "api"
    POLICY = "policy"
    SCORER = "scorer"
    TRAINER = "trainer"


@app.command()
def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The API's, on 127.0.0.1.")] = 8000,
    policy_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: the next one, if it is free.")
    ] = None,
    first_run: Annotated[
        bool,
        typer.Option("--first-run", help="Launch the default run if there is none, and show the latest."),
    ] = False,
) -> None:
    """Run the dashboard and API, the policy service, the scorer and the workers, until Ctrl-C."""
    from grape_app.credentials import Secret
    from grape_app.settings import read_settings
    from grape_app.supervisor import interrupt_on_signals
    from grape_app.web.banner import banner
    from grape_cli.embedded import embedded
    from grape_cli.remote import Remote

    settings = read_settings()
    interrupt_on_signals()
    say("Starting the services.", err)
    with suppress(KeyboardInterrupt), embedded(settings, os.environ, port, policy_port) as platform:
        logs, url = platform.supervisor.logs, platform.urls["api"]
        platform.supervisor.on_restart = lambda name: say(f"Restarted {name}; see {logs / name}.log", err)
        say(banner(settings, platform.urls, logs))
        if first_run:
            try:
                _show_first_run(Remote(url, settings.secret(Secret.TOKEN)), settings.home)
            except GrapeError as error:
                say(f"Error: {error}", err)
            say(f"\n{banner(settings, platform.urls, logs)}")
        while True:
            signal.pause()
    say("Stopped.", err)


def _show_first_run(remote: "Remote", home: Path) -> None:
    from grape_store.blobs import write_whole

    latest = remote.get("runs", limit=1)["items"] or [
        remote.send("POST", "runs", json={"objective": "completion"})
    ]
    report = remote.follow(latest[0]["id"])
    if report["video"]:
        if not (path := home / "videos" / f"{report['id']}.mp4").exists():
            say("Filming", err)
            write_whole(path, remote.client.send("GET", report["video"]).content)
        report["video"] = path
    views.alignment(report)


@app.command()
def serve(
    service: Service,
    host: Annotated[str, typer.Option(help="Off loopback, also set GRAPE_HOSTS.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Default: 8000 for the API, up to 8003 for a trainer."),
    ] = None,
    queues: Annotated[
        str, typer.Option(help="The work that a trainer takes. Training is `gpu`.")
    ] = "cpu,gpu",
) -> None:
    """Run one service. docs/deployment.md has its settings."""
    from grape_app.settings import read_settings
    from grape_app.web.observer import log_as_json
    from grape_app.web.service import serve as run
    from grape_store.jobs import Queue

    names = queues.lower().replace(",", " ").split()
    if not names or not set(names) <= set(Queue):
        raise GrapeError(f"--queues is `cpu`, `gpu` or `cpu,gpu`, not {queues!r}.")
    settings = read_settings()
    log_as_json(service)
    options = {"queues": [Queue(name) for name in names]} if service is Service.TRAINER else {}
    made = import_module(f"grape_{service}.app").make_app(settings, **options)
    run(made, settings, host, 8000 + list(Service).index(service) if port is None else port)


@app.command("drop-in")
def drop_in(
    context: typer.Context,
    policy: Annotated[
        str, typer.Option(help="An alias, `base`, a policy's or a run's id, or a checkpoint's folder.")
    ] = "production",
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="Both clients' own default.")] = 8000,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="CIDR", help="Repeatable. Other machines that need no token. Also set --host."),
    ] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=KEY", help="Repeatable. The key that holds one of the policy's cameras."),
    ] = None,
    state: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Repeatable. The keys to join as proprioception.")
    ] = None,
    prompt: Annotated[str | None, typer.Option(help="The instruction for messages that have none.")] = None,
    ignore_unnorm_key: Annotated[
        bool, typer.Option("--ignore-unnorm-key", help="Accept one for a policy that has no statistics.")
    ] = False,
) -> None:
    """Serve a policy to robot code written for OpenVLA's /act or for openpi. See docs/drop-in.md."""
    from grape_app.credentials import Secret
    from grape_app.settings import read_settings
    from grape_app.supervisor import free_ports
    from grape_app.web.client import LOOPBACK
    from grape_app.web.observer import log, log_as_json
    from grape_app.web.service import serve as run

    only_here(context)
    try:
        networks = [ip_network(each) for each in allow or ()]
    except ValueError as error:
        raise GrapeError(f"--allow takes an address, or a network like 192.168.1.0/24: {error}.") from None
    if networks and host in LOOPBACK:
        raise GrapeError(
            f"No other machine can reach {host}. With --allow, give --host an address that they can."
        )
    cameras = {name: key for name, _, key in (each.partition("=") for each in camera or ())}
    if not all([*cameras, *cameras.values()]):
        raise GrapeError("--camera takes NAME=KEY, as in front=observation/image.")
    if host in ("127.0.0.1", "0.0.0.0"):
        free_ports([port])  # `grape up` may have it, and a large policy takes minutes to load.

    from grape_policy.drop_in.access import Access
    from grape_policy.drop_in.app import SERVER_OPTIONS, make_app
    from grape_policy.drop_in.desk import Desk
    from grape_policy.drop_in.keys import Keys

    settings = read_settings()
    log_as_json("drop-in")
    desk = Desk(settings, policy, Keys(cameras, state or (), prompt), ignore_unnorm_key)
    access = Access(settings.secret(Secret.ROBOT_TOKEN), networks, settings.hosts)
    log.info("serving", extra={"policy": desk.pinned.id, "without_token": ["loopback", *map(str, networks)]})
    run(make_app(desk, access), settings, host, port, **SERVER_OPTIONS)


@app.command()
def token(
    robot: Annotated[bool, typer.Option("--robot", help="The one that can only act and report.")] = False,
) -> None:
    """Print this machine's token."""
    from grape_app.credentials import Secret
    from grape_app.settings import read_settings

    say(read_settings().secret(Secret.ROBOT_TOKEN if robot else Secret.TOKEN))


@app.command()
def secrets() -> None:
    """Generate the tokens and the servers' passwords that don't exist yet."""
    from grape_app.credentials import make_all
    from grape_app.settings import read_settings

    make_all(folder := read_settings().secrets_folder)
    say(f"The secrets are in {folder}")


@app.command()
def migrate() -> None:
    """Bring the database's tables up to date, and make the bucket."""
    from grape_app.settings import open_store
    from grape_store.bucket import BucketBlobs

    store = open_store()
    if isinstance(store.blobs, BucketBlobs):
        store.blobs.create()
    say(f"{store.database.place} is up to date.")


@app.command()
def backup(context: typer.Context, folder: Path) -> None:
    """Copy the store, as it is at one moment, to a new folder. Runs may be going on."""
    from grape_app.settings import open_store
    from grape_store.backups import back_up

    only_here(context)
    back_up(open_store(), folder)
    say(f"Backed up to {folder}")


@app.command()
def restore(context: typer.Context, folder: Path) -> None:
    """Copy a backup into an empty store of either size."""
    from grape_app.settings import open_store
    from grape_store import backups

    only_here(context)
    backups.restore(open_store(), folder)
    say(f"Restored {folder}")


@app.command()
def gc(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Delete the blobs that nothing names. It is safe while jobs run."""
    from grape_app.deletion import collect_garbage
    from grape_app.settings import open_store

    only_here(context)
    emit(collect_garbage(open_store()), as_json, views.freed)
