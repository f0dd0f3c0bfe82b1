"""A checkpoint folder as blobs."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from grape_store.blobs import Blobs
from grape_vla.documents import validate
from grape_vla.errors import GrapeError
from grape_vla.policies import MANIFEST, load_policy
from grape_vla.policies.policy import Policy
from grape_vla.policies.vla.manifest import Manifest

Files = Mapping[str, str]
"""Blob keys, by each file's path within the folder."""


def put_folder(blobs: Blobs, folder: Path, owner: str | None = None) -> dict[str, str]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): blobs.put(path.read_bytes(), owner) for path in paths}


def put_policy(blobs: Blobs, policy: Policy, owner: str | None = None) -> dict[str, str]:
    with TemporaryDirectory() as name:
        policy.save(Path(name))
        return put_folder(blobs, Path(name), owner)


def check_inside(name: str) -> None:
    if {"", ".", ".."} & set(name.split("/")) or not name.isprintable() or "\\" in name:
        raise GrapeError(f"{name!r} is not a plain path inside the checkpoint.")


def unpack(blobs: Blobs, files: Files, folder: Path) -> None:
    for name, key in files.items():
        check_inside(name)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(blobs.get(key))


def get_policy(blobs: Blobs, files: Files) -> Policy:
    with TemporaryDirectory() as name:
        unpack(blobs, files, Path(name))
        return load_policy(Path(name))


def large_manifest(blobs: Blobs, files: Files) -> Manifest | None:
    """None for a policy of any other kind."""
    content = json.loads(blobs.get(files[MANIFEST])) if MANIFEST in files else {}
    return validate(Manifest, content, MANIFEST) if content.get("kind") == "vla" else None


def is_heavy(blobs: Blobs, files: Files) -> bool:
    manifest = large_manifest(blobs, files)
    return manifest is not None and manifest.base.heavy
