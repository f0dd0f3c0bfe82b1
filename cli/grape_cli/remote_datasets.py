"""A platform's datasets, over REST. Each call returns what its local twin does."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from httpx2 import Timeout

from grape_app.datasets.api import read_sheet
from grape_app.folders import drafted
from grape_cli.bars import Bars
from grape_cli.console import given
from grape_cli.remote import RECONNECT_FOR, Remote, api_path
from grape_store.tables import UNDER_WAY, Json
from grape_vla.datasets import unpacking
from grape_vla.datasets.folder import Folder
from grape_vla.documents import read_yaml
from grape_vla.errors import GrapeError, NotFound, Unavailable
from grape_vla.objectives import DEFAULT
from grape_vla.policies.vla.bases import HUB_ID

_CHUNK = 1 << 20
_POLL = 0.25  # Seconds.


def _pack(packed: ZipFile, path: Path, under: str, spare: Path) -> None:
    """A link that leads out of the folder stops it, as it would a local import."""
    if unpacking.is_archive(path):
        unpacking.unpack(path, spare, path.name)
        path = spare
    folder = Folder(path) if path.is_dir() else Folder(path.parent, path.name)
    for name in filter(folder.has, folder.files()):
        packed.write(folder.path(name), under + name)


def _label(path: Path) -> str:
    own = path.resolve() if path.name in ("", "..") else path.absolute()
    is_version = own.name.count(".") == 2 and own.name.replace(".", "").isdecimal()  # As RLDS has.
    return own.parent.name if is_version else own.name


def _chunks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as source, Bars().bar("Uploading", file.stat().st_size // _CHUNK + 1) as advance:
        for chunk in iter(lambda: source.read(_CHUNK), b""):
            yield chunk
            advance()


@dataclass(frozen=True)
class RemoteDatasets:
    remote: Remote

    def has(self, reference: str) -> bool:
        try:
            return bool(self.remote.get("datasets", reference))
        except NotFound:
            return False

    def is_meant(self, reference: str) -> bool:
        """Whether it names a dataset, and not a run."""
        try:
            return not self.remote.get("runs", reference)
        except NotFound:
            if self.has(reference):
                return True
        raise NotFound(f"Unknown run or dataset {reference!r}. `grape runs` and `grape datasets` list them.")

    def describe(self, dataset: str) -> Json:
        summary: Json = self.remote.get("datasets", dataset)
        return summary | {"episodes": self.remote.all("datasets", summary["dataset"], "episodes")}

    def _changes(self, layout: Json) -> Json:
        """A file is read here, since a request can't name one."""
        if (spec := (layout := dict(layout)).pop("action_spec", None)) is None:
            return layout
        path = Path(spec).expanduser()
        if path.is_file() or path.suffix.lower() in (".yaml", ".yml", ".json"):
            return layout | {"action_spec": json.loads(json.dumps(read_yaml(path), default=str))}
        return layout | {"action_spec_of": self.remote.policy(spec)}

    def set(self, dataset: str, **layout: Any) -> Json:
        return dict(self.remote.send("PATCH", "datasets", dataset, json=self._changes(layout)))

    def label(self, dataset: str, sheet: Path) -> Json:
        changed: Json = self.remote.send("POST", "datasets", dataset, "sheet", content=read_sheet(sheet))
        return self.describe(dataset) | changed

    def _upload(self, path: Path, rejected: Path | None, parameters: Json) -> Json:
        sides = {"chosen/": path, "rejected/": rejected} if rejected else {"": path}
        for each in sides.values():
            if not each.exists():
                raise NotFound(f"There is no folder or file {each}.")
        with TemporaryDirectory() as name:
            file = path
            if rejected or path.is_dir():
                with ZipFile(file := Path(name, "packed"), "w", strict_timestamps=False) as packed:
                    for under, each in sides.items():
                        _pack(packed, each, under, Path(name, under))
            options = {
                "params": parameters | {"filename": _label(path)},
                "headers": {"Content-Length": str(file.stat().st_size)},
            }
            return dict(self.remote.send("POST", "datasets", "upload", content=_chunks(file), **options))

    def _follow(self, work: Json) -> Json:
        """Until it ends. If the API restarts meanwhile, it ends as failed."""
        heard_at, shown, advance = time.monotonic(), 0, None
        with ExitStack() as bar:
            while work["status"] in UNDER_WAY:
                if work["total"]:
                    advance = advance or bar.enter_context(Bars().bar("Importing", work["total"]))
                    for _ in range(shown, shown := work["done"]):
                        advance()
                time.sleep(_POLL)
                try:
                    work, heard_at = self.remote.get("imports", work["id"]), time.monotonic()
                except Unavailable:
                    if time.monotonic() - heard_at > RECONNECT_FOR:
                        raise
        return work

    def import_dataset(
        self,
        source: str,
        rejected: Path | None = None,
        name: str | None = None,
        revision: str | None = None,
        **layout: Any,
    ) -> Json:
        if not source.strip():
            raise GrapeError("Name a folder, a file, or a dataset's id on the Hub.")
        path, changes = Path(source).expanduser(), self._changes(layout)
        if HUB_ID.fullmatch(source) and not (path.exists() or path.parent.is_dir()):
            body = given(hub_id=source, revision=revision, name=name, layout=changes)
            work = self.remote.send("POST", "datasets", json=body)
        elif revision:
            raise GrapeError("A revision is for a dataset on the Hub.")
        else:
            parameters = given(name=name, layout=json.dumps(changes))
            work = self._upload(path, rejected and rejected.expanduser(), parameters)
        try:
            work = self._follow(work)
        except KeyboardInterrupt:
            Bars().note("It goes on without this command. `grape datasets` lists it once it is done.")
            raise
        if work["error"]:
            raise GrapeError(work["error"])
        return self.describe(work["dataset"]) | {"added": work["added"]}

    def score(self, dataset: str, objective: str | None, tracks: bool, iteration: int | None) -> list[Json]:
        _check_no_iteration(iteration)
        wanted = self.remote.objective(objective or DEFAULT)
        listing = self.remote.all("datasets", dataset, "scores", body={"objective": wanted, "tracks": tracks})
        if wanted == DEFAULT and listing and (used := listing[0]["objective"]) != DEFAULT:
            Bars().note(f"{dataset} lacks what {DEFAULT} measures. Using {used}.")
        return listing

    def export(
        self, source: str, path: Path, form: str, objective: str | None = None, iteration: int | None = None
    ) -> Json:
        if is_dataset := self.is_meant(source):
            _check_no_iteration(iteration)
        wanted = objective and self.remote.objective(objective)
        wanted = json.dumps(wanted) if isinstance(wanted, dict) else wanted
        route = api_path("datasets" if is_dataset else "runs", source, "export")
        options: Json = {
            "params": given(format=form, objective=wanted, iteration=iteration),
            "timeout": Timeout(None, connect=5),  # Nothing is sent until all of it is made.
        }
        path, is_file = path.expanduser().absolute(), form in ("csv", "parquet")
        with drafted(path, is_file) as draft, Bars().bar("Exporting", 1):
            file = draft if is_file else draft.with_name(f"{draft.name}.zip")
            with self.remote.client.stream("GET", route, **options) as reply, file.open("wb") as saved:
                saved.writelines(reply.iter_bytes())
            if not is_file:
                unpacking.unpack(file, draft, "The export")
        return {"format": form, "path": str(path), **json.loads(reply.headers["Grape-Export"])}


def _check_no_iteration(iteration: int | None) -> None:
    if iteration is not None:
        raise GrapeError("An iteration is for a run, and this is a dataset.")
