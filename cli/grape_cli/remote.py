"""Drives a platform over REST, when $GRAPE_URL or --url names one."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit
from zipfile import ZipFile

from grape_app import archives
from grape_app.credentials import Secret
from grape_app.folders import check_empty
from grape_app.settings import read_settings
from grape_app.web.client import LOOPBACK, Client
from grape_cli.bars import Bars
from grape_store.tables import UNDER_WAY, Json
from grape_vla.errors import GrapeError, NotFound, Unavailable, unknown
from grape_vla.objectives import load_objective
from grape_vla.policies import MANIFEST, read_manifest
from grape_vla.policies.vla.bases import HUB_ID
from grape_vla.policies.vla.describing import describe
from grape_vla.trajectory import ActionSpec

if TYPE_CHECKING:
    from grape_cli.remote_datasets import RemoteDatasets

_PAGE = 200
RECONNECT_FOR = 600  # Seconds.


def api_path(*parts: object) -> str:
    """A user's text stays one part of the path, whatever is in it."""
    return "/api/" + "/".join(quote(str(part), safe="").replace(".", "%2E") or "%20" for part in parts)


class Remote:
    def __init__(self, url: str, token: str | None = None) -> None:
        url = url.strip().rstrip("/").removesuffix("/api")
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise GrapeError(f"The platform's URL must be like http://127.0.0.1:8000, not {url!r}.")
        settings = read_settings()
        if not (token or settings.token or parts.hostname in LOOPBACK):  # Ours isn't sent to other machines.
            raise GrapeError(f"Set GRAPE_TOKEN to the token of {url}.")
        self.client = Client("the platform", url, token or settings.secret(Secret.TOKEN))

    @property
    def datasets(self) -> "RemoteDatasets":
        from grape_cli.remote_datasets import RemoteDatasets

        return RemoteDatasets(self)

    def send(self, method: str, *path: object, **options: Any) -> Any:
        return self.client.send(method, api_path(*path), **options).json()

    def get(self, *path: object, **parameters: Any) -> Any:
        return self.send("GET", *path, params=parameters)

    def all(self, *path: object, body: Json | None = None) -> list[Json]:
        items, offset, total = [], 0, 1
        while offset < total:
            page = self.send(
                "POST" if body else "GET", *path, json=body, params={"offset": offset, "limit": _PAGE}
            )
            items += page["items"]
            offset, total = offset + _PAGE, page["total"]
        return items

    def _events(self, run_id: str) -> Iterator[tuple[str, Any]]:
        heard_at = time.monotonic()
        while True:
            try:
                with self.client.stream("GET", api_path("runs", run_id, "events")) as reply:
                    name = ""
                    for line in reply.iter_lines():
                        field, _, value = line.partition(": ")
                        heard_at, name = time.monotonic(), value if field == "event" else name
                        if field == "data":
                            yield name, json.loads(value)
            except Unavailable:
                if time.monotonic() - heard_at > RECONNECT_FOR:
                    raise
            time.sleep(1)

    def follow(self, run_id: str) -> Json:
        """Shows its progress until it ends or pauses, across restarts of the API."""
        bars, told, title, shown, retrying = Bars(), 0, None, 0, None
        bars.note(f"Following {run_id}")
        with ExitStack() as bar:
            for name, data in self._events(run_id):
                if name == "run":
                    for entry in data.get("iterations", [])[told:]:
                        bars.iteration(entry)
                        told += 1
                    if data["status"] not in UNDER_WAY:
                        break
                progress = data["progress"] if name == "run" else data
                if progress["title"] != title:
                    bar.close()
                    title, shown = progress["title"], 0
                    advance = bar.enter_context(bars.bar(title, progress["total"]))
                for _ in range(shown, shown := progress["done"]):
                    advance()
                if progress["retrying"] and progress["retrying"] != retrying:
                    bars.note(f"Trying again: {progress['retrying']}")
                retrying = progress["retrying"]
        return dict(data)

    def _finish(self, launched: Json) -> Json:
        try:
            work = self.follow(launched["id"])
        except KeyboardInterrupt:
            Bars().note(f"It goes on without this command. To stop it: grape cancel {launched['id']}")
            raise
        if work["status"] in ("failed", "cancelled"):
            raise GrapeError(
                f"{work['id']} {'failed: ' + work['error'] if work['error'] else 'was cancelled.'}"
            )
        return work

    def objective(self, reference: str) -> str | Json:
        """A file is read here, since a request can't name one."""
        path = Path(reference).expanduser()
        is_file = path.is_file() or path.suffix.lower() in (".yaml", ".yml")
        return load_objective(path).model_dump(mode="json") if is_file else reference

    def policy(self, reference: str) -> str:
        """A folder of this machine is uploaded, unless the platform has that name."""
        if (folder := Path(reference).expanduser()).is_dir() or HUB_ID.fullmatch(reference):
            try:
                self.get("policies", reference)
            except NotFound:
                with TemporaryDirectory() as name:
                    if not (folder / MANIFEST).exists():
                        describe(reference).save(folder := Path(name))
                    return str(self.upload(folder)["id"])
        return reference

    def action_spec(self, suite: str) -> ActionSpec:
        specs = {each["name"]: each["action_spec"] for each in self.all("suites")}
        if suite not in specs:
            raise NotFound(unknown("suite", suite, specs))
        return ActionSpec(**specs[suite])

    def align(self, objective: str = "completion", policy: str = "base", **settings: Any) -> Json:
        body = settings | {"objective": self.objective(objective), "policy": self.policy(policy)}
        return self._finish(self.send("POST", "runs", json=body))

    def resume(self, run: str) -> Json:
        return self._finish(self.send("POST", "runs", run, "resume"))

    def evaluate(self, policy: str, against: str | None, suite: str, **settings: Any) -> Json:
        sides = {"policy": self.policy(policy), "against": against and self.policy(against)}
        done = self._finish(self.send("POST", "evaluations", json=sides | settings | {"suite": suite}))
        paired = {key: done[key] for key in ("difference", "task_differences")} | {
            "against": done["against_metrics"]
        }
        return {
            "policy": done["policy"],
            "split": done["split"],
            **done["metrics"],
            **(paired if against else {}),
        }

    def score(self, run: str, objective: str | None, tracks: bool, iteration: int | None) -> list[Json]:
        if self.datasets.is_meant(run):
            return self.datasets.score(run, objective, tracks, iteration)
        wanted = self.objective(objective) if objective else self.get("runs", run)["objective_version"]
        listing = self.all("runs", run, "rescore", body={"objective": wanted, "iteration": iteration})
        return [
            entry | (self.get("trajectories", entry["id"], "tracks") if tracks else {}) for entry in listing
        ]

    def upload(self, folder: Path) -> Json:
        read_manifest(folder)  # Before some other folder is sent.
        with TemporaryFile() as archive:
            with ZipFile(archive, "w", strict_timestamps=False) as packed:
                for path in folder.rglob("*"):
                    packed.write(path, path.relative_to(folder))
            archive.seek(0)
            return dict(self.send("POST", "policies", "upload", content=archive))

    def download(self, policy: str, folder: Path) -> str:
        policy_id = str(self.get("policies", policy)["id"])
        check_empty(folder)
        with TemporaryFile() as archive:
            with self.client.stream("GET", api_path("policies", policy_id, "download")) as reply:
                archive.writelines(reply.iter_bytes())
            archives.unzip(archive, folder)
        return policy_id
