"""Finds a base model's files, on the Hub or in a folder, and makes sure that they are the right ones."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from grape_vla.documents import validate
from grape_vla.errors import GrapeError, NotFound, Unavailable
from grape_vla.policies.vla.manifest import MERGED, Base, Family, Merged
from grape_vla.policies.vla.support import check_files, family_of

HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}", re.ASCII)
CONFIG = "config.json"
WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
# An export carries the base's Python files for OpenVLA's own tools. Nothing here runs them.
BESIDE = (".json", ".txt", ".model", ".jinja", ".py")

_MAX_JSON = 64 << 20
_SETTINGS = (
    *(CONFIG, "preprocessor_config.json", "processor_config.json", "tokenizer.json", "tokenizer_config.json"),
    *("chat_template.json", "chat_template.jinja"),
)
_WHEREABOUTS = ("auto_map", "_name_or_path")


def read_json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_JSON:
            raise GrapeError(f"{path} is larger than the limit of {_MAX_JSON >> 20} MB.")
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise GrapeError(f"Can't read {path}: {error}") from None
    if not isinstance(content, dict):
        raise GrapeError(f"{path} must hold a JSON object.")
    return content


def read_merged(folder: Path) -> Merged | None:
    path = folder / MERGED
    return validate(Merged, read_json(path), str(path)) if path.exists() else None


def shards(folder: Path) -> list[Path]:
    names = {WEIGHTS}
    if (folder / INDEX).exists() and not (folder / WEIGHTS).exists():
        listed = read_json(folder / INDEX).get("weight_map")
        if not isinstance(listed, dict) or not listed:
            raise GrapeError(f"{folder / INDEX} lists no weights.")
        names = {Path(str(name)).name for name in listed.values()}
    if missing := sorted(name for name in names if not (folder / name).is_file()):
        raise GrapeError(f"{folder} lacks {', '.join(missing)}. Only safetensors weights are read.")
    return [folder / name for name in sorted(names)]


@cache
def _file_hash(path: Path, *unless_changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _settings(folder: Path) -> Iterator[str]:
    """Whatever their line ends or layout. Where the code is doesn't count: OpenVLA's tools rewrite that."""
    for path in (folder / name for name in _SETTINGS if (folder / name).exists()):
        if path.suffix == ".json":
            content = {key: value for key, value in read_json(path).items() if key not in _WHEREABOUTS}
            yield json.dumps(content, sort_keys=True)
        else:
            yield path.read_text(encoding="utf-8-sig", errors="replace")


def base_hash(folder: Path) -> str:
    def of(path: Path) -> str:
        facts = path.stat()
        return _file_hash(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)

    with ThreadPoolExecutor() as threads:
        parts = [*threads.map(of, shards(folder)), *_settings(folder)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _check_whole(shard: Path) -> None:
    try:
        safe_open(shard, "numpy")
    except SafetensorError as error:
        raise GrapeError(
            f"{shard} is damaged or cut short ({error}). Fetch it again, in a clone with `git lfs pull`."
        ) from None


@contextmanager
def _asking_the_hub(hub_id: str) -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except (httpx2.TransportError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise Unavailable(
            f"Can't reach the Hugging Face Hub for {hub_id} ({type(error).__name__})."
        ) from None
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, errors.HfHubHTTPError) else error
        raise NotFound(
            f"{hub_id} is no folder here, and the Hub won't give it ({cause}). Check the "
            "name; a private model needs HF_TOKEN."
        ) from None


def _download(hub_id: str, revision: str) -> tuple[Path, str]:
    """An unsupported model is refused before its weights are fetched."""
    from huggingface_hub import HfApi

    with _asking_the_hub(hub_id):
        hub = HfApi()
        model = hub.model_info(hub_id, revision=revision, timeout=30)
        names, commit = [each.rfilename for each in model.siblings or ()], str(model.sha)
        check_files(hub_id, names)
        config = Path(str(hub.hf_hub_download(hub_id, CONFIG, revision=commit)))
        family_of(hub_id, read_json(config))
        wanted = [name for name in names if "/" not in name and name.endswith((*BESIDE, ".safetensors"))]
        for name in sorted(wanted, key=lambda name: name.endswith(".safetensors")):
            hub.hf_hub_download(hub_id, name, revision=commit)
    return config.parent, commit


def open_base(source: str, revision: str = "main") -> tuple[Base, Family, Path]:
    """`source` is a folder, or else an id on the Hub."""
    folder, commit = Path(source).expanduser(), None
    if folder.is_file():
        raise GrapeError(f"{source} is a file. Give the checkpoint's folder.")
    if folder.is_dir():
        if revision != "main":
            raise GrapeError(f"{source} is a folder, so it has no revision {revision!r}.")
        source = str(folder := folder.resolve())
        check_files(source, [path.name for path in folder.iterdir()])
    elif HUB_ID.fullmatch(source):
        folder, commit = _download(source, revision)
    else:
        raise NotFound(
            f"{source!r} is neither a folder nor a model's id on the Hub, as in openvla/openvla-7b."
        )
    family = family_of(source, read_json(folder / CONFIG))
    for shard in shards(folder):
        _check_whole(shard)
    size = sum(path.stat().st_size for path in shards(folder))
    return Base(source=source, revision=commit, sha256=base_hash(folder), size=size), family, folder


def _places(base: Base) -> Iterator[Path]:
    for each in filter(None, os.environ.get("GRAPE_BASES", "").split(os.pathsep)):
        yield (named := Path(each).expanduser())
        yield from sorted(path.parent for path in named.glob(f"*/{CONFIG}"))
    if base.revision is None:
        yield Path(base.source)
    elif HUB_ID.fullmatch(base.source):
        from huggingface_hub import try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(base.source, CONFIG, revision=base.revision), str):
            yield Path(cached).parent
        yield _download(base.source, base.revision)[0]


def find_base(base: Base) -> Path:
    """An adapter on any other weights would act wrongly in silence, above all on those it is merged into."""
    fault = f"is not at {base.source}"
    for folder in _places(base):
        with suppress(GrapeError, OSError):
            size = sum(path.stat().st_size for path in shards(folder))
            if size == base.size and base_hash(folder) == base.sha256:
                return folder
            if (merged := read_merged(folder)) and base.sha256 in merged.bases:
                fault = f"is not {folder}, which has an adapter of that base merged into it already"
            elif str(folder) == base.source:
                fault = f"is no longer what {folder} holds: its weights or settings have another hash"
    raise GrapeError(
        f"This policy's base model (hash {base.sha256[:12]}) {fault}. Name a folder that has the base in "
        "GRAPE_BASES."
    )
