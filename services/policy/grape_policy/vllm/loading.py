"""The two ways to have vLLM hold a version: as an adapter, or by replacing all its weights."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from grape_app.web.observer import log
from grape_policy.vllm.server import Card, Generated, Interrupted, Server
from grape_policy.vllm.shelf import Shelf
from grape_policy.vllm.turns import Turns
from grape_policy.vllm.weights import Weights
from grape_vla.errors import GrapeError
from grape_vla.policies.vla.manifest import MOST_LOST


@dataclass(frozen=True)
class Loaded:
    """A version on the server. Each reply names the weights that made it, and no other reply is used."""

    server: Server
    model: str
    label: str | None = None

    def generate(self, prompt: dict[str, Any], tokens: Sequence[int], length: int, **more: Any) -> Generated:
        """This route takes no sampling setting from the checkpoint, and its own defaults are neutral."""
        sampling = {
            "allowed_token_ids": list(tokens),
            "max_tokens": length,
            "temperature": 0,
            "logprobs": 0,
            "ignore_eos": True,
            "detokenize": False,
            "watermarking": False,
        }
        request = {"model": self.model, "cache_salt": self.label, "sampling_params": sampling | more}
        reply = self.server.generate(request | prompt)
        if reply.model != self.model or (self.label and reply.labels != {self.label}):
            raise Interrupted(f"{self.server.name} answered from other weights than it was given.")
        return reply


def _base_name(server: Server, cards: Sequence[Card], weights: Weights) -> str:
    bases, source = [card for card in cards if card.parent is None], weights.manifest.base.source
    if not any(source in (card.id, card.root) for card in bases):
        raise GrapeError(
            f"{server.name} serves {', '.join(card.id for card in bases)}, and this policy's base is "
            f"{source}. Serve that or, if it is a copy of that, add --served-model-name {source}."
        )
    return bases[0].id


class Adapters:
    """Several versions answer at once. The server is asked what it has, so a restart needs no notice."""

    def __init__(self, server: Server, shelf: Shelf) -> None:
        self._server, self._shelf = server, shelf
        self._effective: set[str] = set()

    @contextmanager
    def holding(self, weights: Weights) -> Iterator[Loaded]:
        server, name = self._server, weights.name()
        with ExitStack() as pinned:
            with self._shelf.alone():
                base = Loaded(server, _base_name(server, cards := server.cards(), weights))
                listed = {card.id for card in cards}

                def forget(old: str) -> None:
                    if old in listed:
                        server.post("/v1/unload_lora_adapter", {"lora_name": old})

                if weights.deltas:
                    # vLLM reads the files again whenever the adapter has dropped out of its own cache.
                    self._shelf.pin(path := self._shelf.put(name, weights.write_adapter, forget), pinned)
                    if name not in listed:
                        self._effective.discard(name)
                        server.post("/v1/load_lora_adapter", {"lora_name": name, "lora_path": str(path)})
                    self._check_effect(base, name)
            yield Loaded(server, name) if weights.deltas else base

    def _check_effect(self, base: Loaded, name: str) -> None:
        """vLLM checks only how a tensor's name ends, and skips in silence those that match no module."""
        if name not in self._effective:
            without, adapted = (
                each.generate({"token_ids": list(range(100, 108))}, range(100, 228), 4).log_probs
                for each in (base, Loaded(self._server, name))
            )
            if without == adapted:
                raise GrapeError(
                    f"{self._server.name} took the adapter, which changes nothing there. It may know this "
                    "model's layers by other names. Unset GRAPE_VLLM_URL to serve it without vLLM."
                )
            self._effective.add(name)


class Reloads:
    """For OpenVLA, which vLLM can't add an adapter to."""

    def __init__(self, server: Server, shelf: Shelf) -> None:
        self._server, self._shelf, self._turns = server, shelf, Turns()
        self._changing = threading.Lock()
        self._held: tuple[str, Loaded] | None = None

    @contextmanager
    def holding(self, weights: Weights) -> Iterator[Loaded]:
        with self._turns.of(name := weights.name()):
            with self._changing:
                if not self._held or self._held[0] != name:
                    self._held = name, self._reload(weights)
                held = self._held
            try:
                yield held[1]
            except Interrupted:
                with self._changing:
                    self._held = None if self._held is held else self._held
                raise

    def _reload(self, weights: Weights) -> Loaded:
        server = self._server
        model, dtype = _base_name(server, server.cards(), weights), server.dtype()
        if not (lost := weights.lost_in(dtype)) <= MOST_LOST:
            raise GrapeError(
                f"{server.name} holds its weights in {dtype}, whose rounding is an error of {lost:.0%} of "
                "this version's update. Start it with --dtype float32."
            )
        with self._shelf.alone():
            path = self._shelf.put(weights.name(dtype), partial(weights.write_merged, dtype))
            # A new label each time, set first: a restart, or another process's load, then always changes it.
            label = f"{path.name}-{secrets.token_hex(8)}"
            server.post("/pause?mode=wait&clear_cache=true")  # Empties the prefix and image caches.
            try:
                server.post("/update_weight_version", {"new_version": label})
                server.post(
                    "/collective_rpc", {"method": "reload_weights", "kwargs": {"weights_path": str(path)}}
                )
            finally:
                server.post("/resume")
        log.info("reloaded vLLM", extra={"weights": path.name})
        return Loaded(server, model, label)
