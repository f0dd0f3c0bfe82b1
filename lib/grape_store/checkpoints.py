"""A checkpoint folder as blobs."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from grape_store.blobs import Blobs
from grape_vla.policies import load_policy
from grape_vla.policies.policy import Policy

Files = Mapping[str, str]
"""Blob keys, by each file's path within the folder."""


def put_policy(blobs: Blobs, policy: Policy) -> dict[str, str]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        policy.save(folder)
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): blobs.put(path.read_bytes()) for path in paths}


def unpack(blobs: Blobs, files: Files, folder: Path) -> None:
    for name, key in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(blobs.get(key))


def get_policy(blobs: Blobs, files: Files) -> Policy:
    with TemporaryDirectory() as name:
        unpack(blobs, files, Path(name))
        return load_policy(Path(name))
