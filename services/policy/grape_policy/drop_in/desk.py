"""Which version answers each protocol, in which view of its weights."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_app.deployments import DEFAULT_ALIAS
from grape_app.policies import find_policy, resolve_policy
from grape_app.settings import Settings, open_store
from grape_app.suites import registered_suites
from grape_policy.batcher import Batcher
from grape_policy.drop_in.keys import Keys
from grape_policy.drop_in.wire import Fields
from grape_policy.versions import Version, Versions
from grape_vla.errors import GrapeError, NotFound, Unavailable


class Desk:
    def __init__(
        self, settings: Settings, reference: str, keys: Keys, ignore_unnorm_key: bool = False
    ) -> None:
        """Loads the policy, so that a fault shows before any robot calls."""
        registered_suites()  # Their modules register users' kinds of policy.
        self._store, self._keys, self._ignore_unnorm_key = open_store(settings), keys, ignore_unnorm_key
        # Whoever uses an older version holds it, so only the latest needs keeping.
        self._versions, self._batcher = Versions(self._store, 1, settings), Batcher(1)
        try:
            self._reference, self._latest = reference, find_policy(self._store, reference).id
        except NotFound:
            if reference == DEFAULT_ALIAS:
                raise NotFound(
                    f"Nothing is deployed as {reference!r}. Run `grape policies deploy`, or give --policy."
                ) from None
            self._reference = self._latest = resolve_policy(self._store, reference).id
        self.pinned = asyncio.run(self._versions.get(self._latest))
        """Answers `/act` for good: nothing in that protocol says when an episode is over."""
        keys.cameras_of(self.pinned.policy)

    async def latest(self) -> Version:
        """Waits for a new version to load, as a connection would keep the old one for all its episodes."""
        with suppress(Unavailable):
            self._latest = (await asyncio.to_thread(find_policy, self._store, self._reference)).id
        return self.pinned if self._latest == self.pinned.id else await self._versions.get(self._latest)

    async def for_openvla(self, message: Fields) -> NDArray[Any]:
        """(A,). Its clients play one action for each request, so they get the first of a chunk."""
        version, key = self.pinned, message.get("unnorm_key")
        if key is not None and not (isinstance(key, str) and len(key) <= 200):
            raise GrapeError("`unnorm_key` must be a dataset's name, or null.")
        if view := getattr(version.policy, "as_published", None):
            # The batcher joins requests by id, so each view has its own.
            version = replace(version, id=f"{version.id} (unnorm_key {key!r})", policy=view(key))
        elif key is not None and not self._ignore_unnorm_key:
            raise GrapeError(
                f"{version.id} has no statistics to scale its actions for {key!r}. If its own units are the "
                "robot's, send no `unnorm_key`, or start with --ignore-unnorm-key."
            )
        return np.asarray((await self._act(version, message))[0])

    async def for_openpi(self, version: Version, message: Fields) -> NDArray[Any]:
        """(chunk, A). Its LIBERO client has turned the image already."""
        if view := getattr(version.policy, "for_upright_images", None):
            version = replace(version, id=f"{version.id} (upright)", policy=view())
        return await self._act(version, message)

    async def _act(self, version: Version, message: Fields) -> NDArray[Any]:
        reply = await self._batcher.act(version, self._keys.request(message, version.policy))
        actions, spec = (
            np.atleast_2d(np.array(reply.decisions[0].action, reply.types[0])),
            version.policy.action_spec,
        )
        if actions.shape != (wanted := (spec.chunk, len(spec.names))):
            raise GrapeError(
                f"{version.id} gave actions of shape {actions.shape}, and its spec says {wanted}."
            )
        return actions
