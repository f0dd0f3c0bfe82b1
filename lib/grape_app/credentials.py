"""Tokens and passwords: made at first use, and kept in files that only their owner can read."""

import os
import secrets
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from tempfile import NamedTemporaryFile

from grape_vla.errors import GrapeError


class Secret(StrEnum):
    TOKEN = "token"
    ROBOT_TOKEN = "robot-token"
    POSTGRES = "postgres"
    REDIS = "redis"
    MINIO = "minio"
    VLLM = "vllm"


def _write_once(path: Path, text: str) -> None:
    """Of processes that start together, one wins, and none sees half a file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)


def read_secret(folder: Path, name: Secret) -> str:
    path = folder / name
    if not path.exists():
        _write_once(path, secrets.token_hex(24))
    if not (secret := path.read_text(encoding="utf-8-sig").strip()):
        raise GrapeError(f"{path} is empty. Remove it, and a new secret is made.")
    return secret


def make_all(folder: Path) -> None:
    for name in Secret:
        read_secret(folder, name)
    # Redis takes a password only as an argument, which any user can list, or from its configuration.
    _write_once(folder / "redis.conf", f"requirepass {read_secret(folder, Secret.REDIS)}\n")
