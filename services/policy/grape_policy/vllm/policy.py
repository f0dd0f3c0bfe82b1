"""A large policy that acts and scores through vLLM, and holds none of its base's weights."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from grape_app.credentials import Secret
from grape_app.settings import Settings
from grape_policy.vllm.loading import Adapters, Loaded, Reloads
from grape_policy.vllm.prompts import ImageTextPrompts, OpenVlaPrompts, Prompt
from grape_policy.vllm.server import Generated, Interrupted, Server
from grape_policy.vllm.shelf import Shelf
from grape_policy.vllm.weights import Weights
from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Decisions, Observations
from grape_vla.policies.vla.bases import find_base
from grape_vla.policies.vla.manifest import Family, Manifest
from grape_vla.policies.vla.policy import Codec

_IN_FLIGHT = 128  # Requests, of one row each.
_MOST_BINS = 1024  # Its sampler's limit on `allowed_token_ids`.

Sampling = dict[str, Any]


@lru_cache(2)
def _prompts(family: Family, folder: Path) -> OpenVlaPrompts | ImageTextPrompts:
    return OpenVlaPrompts(folder) if family == "openvla" else ImageTextPrompts(folder)


class Backend:
    """One for each process. It calls the server only when a version is asked to compute."""

    def __init__(self, url: str, settings: Settings) -> None:
        key = settings.vllm_key.get_secret_value() if settings.vllm_key else None
        if not key and urlsplit(url).hostname == "vllm-policy":  # The one in docker-compose.yml.
            key = settings.secret(Secret.VLLM)
        folder = (settings.vllm_folder or settings.home / "vllm").expanduser().absolute()
        server, shelf = Server(url, key), Shelf(folder, settings.vllm_keep)
        self.loaders: dict[Family, Reloads | Adapters] = {
            "openvla": Reloads(server, shelf),
            "transformers": Adapters(server, shelf),
        }
        self.threads = ThreadPoolExecutor(_IN_FLIGHT)


class VllmPolicy(Codec):
    remote = True

    def __init__(self, backend: Backend, manifest: Manifest, adapter: bytes | None) -> None:
        if manifest.behaviour.bins > _MOST_BINS:
            raise GrapeError(f"vLLM can sample among at most {_MOST_BINS} action tokens.")
        folder = find_base(manifest.base)
        self._prompts = _prompts(manifest.family, folder)
        super().__init__(manifest, folder, self._prompts.vocabulary)
        self._backend, self._weights = backend, Weights(manifest, folder, adapter)

    def encode(self, observations: Observations) -> list[Prompt]:
        rows = zip(self.pictures(observations), observations.instructions, strict=True)
        return [self._prompts.of(pictures, text, self.behaviour.image_size) for pictures, text in rows]

    def act(self, observations: Observations, rngs: Sequence[np.random.Generator] | None) -> Decisions:
        prompts = self.encode(observations)
        seeded = [{"temperature": 1, "seed": int(rng.integers(2**63))} for rng in rngs or ()]
        ids, log_probs = self._generate(prompts, seeded or [{}] * len(prompts))
        return Decisions(self.actions(ids), ids, log_probs)

    def log_likelihood(self, encoded: Sequence[Prompt], sampled: Tensor) -> Tensor:
        tokens, length = self.tokens, self.behaviour.length
        fits = sampled.shape == (len(encoded), length) and sampled.dtype == torch.int64
        if not fits or sampled.min() < tokens[0] or sampled.max() > tokens[-1]:
            raise GrapeError(f"A decision is {length} ids from {tokens[0]} to {tokens[-1]}.")
        ids, log_probs = self._generate(
            encoded, [{"trace_decode_token_ids": row} for row in sampled.tolist()]
        )
        if not np.array_equal(ids, sampled):
            raise GrapeError("vLLM scored other tokens than those that it was given.")
        return torch.from_numpy(log_probs)

    def _generate(
        self, prompts: Sequence[Prompt], rows: Sequence[Sampling]
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        def attempt() -> tuple[NDArray[np.int64], NDArray[np.float32]]:
            with self._backend.loaders[self.manifest.family].holding(self._weights) as loaded:
                submit = self._backend.threads.submit
                pending = [submit(self._row, loaded, *row) for row in zip(prompts, rows, strict=True)]
                try:
                    self._check_mode(loaded)
                finally:
                    wait(pending)  # None may outlive the version's turn.
                replies = [each.result() for each in pending]
            log_probs = np.array([sum(each.log_probs) for each in replies], np.float32)
            return np.array([each.ids for each in replies], np.int64), log_probs

        with suppress(Interrupted):
            return attempt()
        return attempt()

    def _check_mode(self, loaded: Loaded) -> None:
        """The only token allowed is certain if probabilities are taken after the mask, as ours are.

        It is asked beside each batch, since the server may have been restarted with other flags.
        """
        only = [self.tokens[0]]
        if not abs(loaded.generate({"token_ids": only}, only, 1).log_probs[0]) < 1e-6:
            raise GrapeError(
                f"{loaded.server.name} doesn't give probabilities among the action tokens alone. Start it "
                "with --logprobs-mode processed_logprobs."
            )

    def _row(self, loaded: Loaded, prompt: Prompt, sampling: Sampling) -> Generated:
        name, length = loaded.server.name, self.behaviour.length
        reply = loaded.generate(prompt.fields(), self.tokens, length, **sampling)
        if reply.prompt_token_ids != prompt.expanded:
            raise GrapeError(
                f"{name} made another prompt ({len(reply.prompt_token_ids)} tokens) than training does "
                f"({len(prompt.expanded)}). docs/vllm.md says how to set its --mm-processor-kwargs."
            )
        if len(reply.ids) != length or not all(each in self.tokens for each in reply.ids):
            raise GrapeError(f"{name} didn't give {length} action tokens. Is its --max-model-len too short?")
        return reply
