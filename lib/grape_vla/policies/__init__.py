"""Policies, loaded from checkpoint folders by the kind that their manifest names."""

import json
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from grape_vla.errors import GrapeError, unknown
from grape_vla.policies.policy import Policy

MANIFEST = "policy.json"
BASE = Path(__file__).parent / "builtin" / "base"
"""The checkpoint that ships as `base`."""

Loader = Callable[[Path], Policy]


def _load_builtin(folder: Path) -> Policy:
    from grape_vla.policies.builtin.model import BuiltinPolicy  # Not before it is needed: it imports torch.

    return BuiltinPolicy.load(folder)


def _load_vla(folder: Path) -> Policy:
    return cast(Loader, resolve_name("grape_vla.policies.vla.policy:VlaPolicy.load"))(folder)


LOADERS: dict[str, Loader] = {"builtin": _load_builtin, "vla": _load_vla}


def register_policy(kind: str, loader: Loader) -> None:
    """Checkpoints name a kind and never code, so loading one runs only what was registered."""
    LOADERS[kind] = loader


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise GrapeError(f"{folder} is not a checkpoint: its {MANIFEST} can't be read ({error}).") from None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("kind"), str):
        raise GrapeError(f'{folder / MANIFEST} must name the policy\'s kind, as in {{"kind": "builtin"}}.')
    return manifest


def load_policy(folder: Path) -> Policy:
    kind = read_manifest(folder)["kind"]
    if kind not in LOADERS:
        raise GrapeError(f"{unknown('kind of policy', kind, LOADERS)} Add yours with `register_policy`.")
    return LOADERS[kind](folder)
