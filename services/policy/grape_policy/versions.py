"""The versions in memory, and which of them each alias is served from."""

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from prometheus_client import Gauge

from grape_app.deployments import is_alias
from grape_app.policies import find_policy
from grape_app.settings import Settings
from grape_app.web.observer import log
from grape_store.blobs import Blobs
from grape_store.checkpoints import Files, get_policy, large_manifest
from grape_store.store import Store
from grape_vla.errors import GrapeError, Unavailable, with_full_disk_named
from grape_vla.policies.policy import Actor, Observations
from grape_vla.trajectory import ActionSpec

if TYPE_CHECKING:
    from torch import Tensor

_PATIENCE = 1.0
"""Seconds after which an alias goes on with its last version, if the new one or the store is slow."""

_LOADED = Gauge("grape_policy_loaded_versions", "Versions in memory.")


class Served(Actor, Protocol):
    """The part of a `Policy` that serving needs."""

    @property
    def action_spec(self) -> ActionSpec: ...

    def encode(self, observations: Observations) -> Any: ...

    def log_likelihood(self, encoded: Any, sampled: "Tensor") -> "Tensor": ...


def loader(settings: Settings, blobs: Blobs) -> Callable[[Files], Served]:
    if not settings.vllm_url:
        return partial(get_policy, blobs)
    from grape_policy.vllm.policy import Backend, VllmPolicy  # Only here: it imports transformers.
    from grape_vla.policies.vla.policy import ADAPTER

    backend = Backend(settings.vllm_url.get_secret_value(), settings)

    def load(files: Files) -> Served:
        if not (manifest := large_manifest(blobs, files)):
            return get_policy(blobs, files)
        if manifest.adapted and ADAPTER not in files:
            raise GrapeError(f"The checkpoint has lost its {ADAPTER}.")
        return VllmPolicy(backend, manifest, blobs.get(files[ADAPTER]) if manifest.adapted else None)

    return load


@dataclass(frozen=True)
class Version:
    id: str
    policy: Served


class Versions:
    def __init__(self, store: Store, cap: int, settings: Settings) -> None:
        self._store, self._cap, self._load = store, cap, loader(settings, store.blobs)
        self._loaded: OrderedDict[str, Version] = OrderedDict()  # The least recently used first.
        self._table, self._loading = threading.Lock(), threading.RLock()
        self._meant: dict[str, str] = {}
        """What each alias was last served from."""
        self._lookups: dict[str, tuple[asyncio.Task[Version], float]] = {}
        _LOADED.set_function(lambda: len(self._loaded))

    async def get(self, reference: str) -> Version:
        if version := self._in_memory(reference):
            return version
        if reference not in self._lookups:
            lookup = asyncio.create_task(asyncio.to_thread(self._look_up, reference))
            lookup.add_done_callback(lambda _: self._finish(reference))
            self._lookups[reference] = lookup, time.monotonic() + _PATIENCE
        lookup, deadline = self._lookups[reference]
        await asyncio.wait([lookup], timeout=max(deadline - time.monotonic(), 0))
        last = self._in_memory(self._meant.get(reference, ""))
        if last and (not lookup.done() or isinstance(lookup.exception(), Unavailable)):
            return last
        return await asyncio.shield(lookup)

    def load(self, files: Files) -> Served:
        """One at a time, so that at most one is in memory beyond the cap."""
        with self._loading:
            try:
                return self._load(files)
            except Exception as error:  # A loader may be a user's, and the files anything.
                if isinstance(cause := with_full_disk_named(error), GrapeError):
                    raise cause from None
                raise GrapeError(f"The checkpoint can't be loaded: {error!r}") from error

    def _finish(self, reference: str) -> None:
        if error := self._lookups.pop(reference)[0].exception():
            log.warning("no version", extra={"policy": reference, "error": str(error)})

    def _in_memory(self, policy_id: str) -> Version | None:
        with self._table:
            if policy_id in self._loaded:
                self._loaded.move_to_end(policy_id)
            return self._loaded.get(policy_id)

    def _look_up(self, reference: str) -> Version:
        row = find_policy(self._store, reference)
        if not (version := self._in_memory(row.id)):
            with self._loading:
                version = self._in_memory(row.id) or self._keep(Version(row.id, self.load(row.files)))
        if is_alias(reference):
            with self._table:
                self._meant[reference] = row.id
        return version

    def _keep(self, version: Version) -> Version:
        with self._table:
            while len(self._loaded) >= self._cap:
                # A run's candidates come and go, and mustn't push out what robots use.
                spare = (each for each in self._loaded if each not in self._meant.values())
                del self._loaded[next(spare, next(iter(self._loaded)))]
            self._loaded[version.id] = version
        log.info("loaded", extra={"policy": version.id})
        return version
