"""A large model as a `Policy`. An action is a token for each dimension, and a chunk is several in a row."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor, nn

from grape_vla.documents import validate
from grape_vla.errors import GrapeError
from grape_vla.policies import MANIFEST, read_manifest
from grape_vla.policies.policy import Advice, Decisions, Observations
from grape_vla.policies.vla import conventions
from grape_vla.policies.vla.adapters import Adapter, shared_base
from grape_vla.policies.vla.describing import scale_of, statistics
from grape_vla.policies.vla.manifest import Manifest
from grape_vla.policies.vla.network import Seen
from grape_vla.trajectory import ActionSpec, Floats

ADAPTER = "adapter_model.safetensors"

_ROWS = 32  # In a pass without gradients.
_ROUNDING = 0.05  # Nats a token by which two bfloat16 runs of one model may differ.


class Codec:
    """Between observations and pictures, and between token ids and actions. It needs no weights."""

    def __init__(self, manifest: Manifest, folder: Path, vocabulary: int) -> None:
        self.manifest, self.folder, self.behaviour = manifest, folder, manifest.behaviour
        self.tokens = range(vocabulary - self.behaviour.bins, vocabulary)
        self._upright = False

    @property
    def action_spec(self) -> ActionSpec:
        return self.behaviour.action_spec

    @property
    def cameras(self) -> tuple[str, ...]:
        return self.behaviour.cameras

    def as_published(self, unnorm_key: str | None) -> Self:
        """The same weights as OpenVLA's own server runs them, whose clients apply the conventions."""
        changes: dict[str, object] = {"convention": "plain", "crop": False}
        if unnorm_key not in (None, self.behaviour.unnorm_key):
            known = statistics(self.folder) | {self.behaviour.unnorm_key: None}
            changes["scale"] = scale_of(known, str(unnorm_key))
        view = copy(self)
        view.behaviour = validate(type(self.behaviour), dict(self.behaviour) | changes, "That `unnorm_key`")
        return view

    def for_upright_images(self) -> Self:
        """The same, for a client that turns LIBERO's images itself."""
        view = copy(self)
        view._upright = True
        return view

    def pictures(self, observations: Observations) -> list[list[Image]]:
        """For each row, one for each camera."""
        images, convention, crop = observations.images, self.behaviour.convention, self.behaviour.crop
        cameras = self.cameras or tuple(images)
        if not set(cameras) <= set(images) or (len(images) > 1 and not self.cameras):
            needs = (
                f"the cameras {list(cameras)}" if self.cameras else "one camera, or `--camera` to pick one"
            )
            raise GrapeError(f"This policy needs {needs}, but got {list(images)}.")
        return [
            [conventions.shown(image, convention, crop, self._upright) for image in row]
            for row in zip(*(images[camera] for camera in cameras), strict=True)
        ]

    def actions(self, ids: NDArray[np.int64]) -> NDArray[np.floating]:
        spec = self.action_spec
        chunks = self.behaviour.scale.decode(ids.reshape(len(ids), spec.chunk, -1), self.tokens)
        return conventions.commanded(chunks if spec.chunk > 1 else chunks[:, 0], self.behaviour.convention)

    def tokenize(self, chunks: Floats) -> tuple[NDArray[np.number], NDArray[np.bool_]]:
        scale, own = self.behaviour.scale, conventions.modelled(chunks, self.behaviour.convention)
        return scale.encode(own, self.tokens).reshape(len(own), -1), np.abs(scale.scaled(own)) > 1 + 1e-5


class VlaPolicy(Codec):
    """Its distribution is the softmax over the action tokens alone, so it never draws a word."""

    def __init__(self, manifest: Manifest) -> None:
        self.shared = shared_base(manifest)
        super().__init__(manifest, self.shared.folder, self.shared.network.vocabulary)
        self.adapter: Adapter | None = None
        heavy = manifest.base.heavy
        self.advice = Advice(
            steps_at_once=16 if heavy else 32,
            gradient_checkpointing=heavy,
            mismatch=_ROUNDING * self.behaviour.length,
        )

    @classmethod
    def load(cls, folder: Path) -> "VlaPolicy":
        policy = cls(validate(Manifest, read_manifest(folder), MANIFEST))
        if policy.manifest.adapted:
            try:
                weights = load((folder / ADAPTER).read_bytes())
            except (OSError, SafetensorError) as error:
                raise GrapeError(f"The checkpoint's {ADAPTER} can't be loaded: {error}") from None
            policy.adapter = Adapter(policy.shared, policy.manifest.rank, weights)
        return policy

    def save(self, folder: Path) -> None:
        """The adapter, as peft writes one."""
        self.manifest.model_copy(update={"adapted": self.adapter is not None}).save(folder)
        if self.adapter:
            weights = {name: each.detach().cpu() for name, each in self.adapter.parameters.items()}
            save_file(weights, folder / ADAPTER, {"format": "pt"})
            config = replace(self.adapter.config, base_model_name_or_path=self.manifest.base.source)
            config.target_modules = self.shared.targets  # In order, so that equal adapters are equal files.
            config.save_pretrained(str(folder))

    def trainable(self) -> Iterator[nn.Parameter]:
        self.adapter = self.adapter or Adapter(self.shared, self.manifest.rank)
        return iter(self.adapter.parameters.values())

    def set_gradient_checkpointing(self, on: bool) -> None:
        self.shared.recompute = on

    @torch.no_grad()
    def encode(self, observations: Observations) -> list[Seen]:
        pictures, texts, seen = self.pictures(observations), observations.instructions, []
        with self.shared.using(self.adapter) as network:
            for at in range(0, len(texts), _ROWS):
                seen += network.read(pictures[at : at + _ROWS], texts[at : at + _ROWS], self.behaviour)
        return seen

    def token_log_probs(self, seen: Sequence[Seen], ids: Tensor, among: range | None = None) -> Tensor:
        """(rows, length), from one pass. `among` widens the softmax."""
        among = among or self.tokens
        if ids.shape != (len(seen), self.behaviour.length) or ids.min() < among[0] or ids.max() > among[-1]:
            raise GrapeError(f"A decision is {self.behaviour.length} ids from {among[0]} to {among[-1]}.")
        rows = len(seen) if torch.is_grad_enabled() else _ROWS
        with self.shared.using(self.adapter) as network:
            logits = [
                network.logits(seen[at : at + rows], ids[at : at + rows], among)
                for at in range(0, len(seen), rows)
            ]
        return _picked(torch.cat(logits).cpu(), ids - among.start)

    def log_likelihood(self, encoded: Sequence[Seen], sampled: Tensor) -> Tensor:
        return self.token_log_probs(encoded, sampled).sum(1)

    @torch.no_grad()
    def decide(self, seen: Sequence[Seen], rngs: Sequence[np.random.Generator] | None) -> Decisions:
        shape = (self.behaviour.length, len(self.tokens))
        # The greatest logit plus Gumbel noise is an exact sample.
        drawn = [np.zeros(shape)] * len(seen) if rngs is None else [rng.gumbel(size=shape) for rng in rngs]
        noise = torch.from_numpy(np.stack(drawn)).float()
        with self.shared.using(self.adapter) as network:
            parts = [
                network.generate(seen[at : at + _ROWS], noise[at : at + _ROWS], self.tokens)
                for at in range(0, len(seen), _ROWS)
            ]
        logits = torch.cat(parts).cpu()
        if not logits.isfinite().all():
            raise GrapeError(f"The model's logits aren't finite in {self.shared.dtype}.")
        picks = (logits + noise).argmax(-1)
        ids = picks.numpy() + self.tokens.start
        return Decisions(self.actions(ids), ids, _picked(logits, picks).sum(1).numpy())

    def act(self, observations: Observations, rngs: Sequence[np.random.Generator] | None) -> Decisions:
        return self.decide(self.encode(observations), rngs)

    @torch.no_grad()
    def check_consistent(self, observations: Observations) -> None:
        """For a family of models that nobody has tried: it sees, and scores what it samples alike."""
        seen = self.encode(observations)
        decided = self.decide(seen, [np.random.default_rng(row) for row in range(len(seen))])
        ids = torch.from_numpy(decided.sampled)
        scored = self.log_likelihood(seen, ids).numpy()
        negatives = replace(observations, images={name: ~each for name, each in observations.images.items()})
        if np.array_equal(scored, self.log_likelihood(self.encode(negatives), ids).numpy()):
            raise GrapeError(f"{self.manifest.base.source} isn't supported: here it ignores the image.")
        allowed = (
            1e-3 * self.behaviour.length if self.shared.dtype == torch.float32 else 3 * self.advice.mismatch
        )
        if not np.abs(scored - decided.log_probs).mean() < allowed:
            raise GrapeError(
                f"{self.manifest.base.source} isn't supported: it gives its tokens other probabilities in "
                "one pass than one by one."
            )


def _picked(logits: Tensor, picks: Tensor) -> Tensor:
    return logits.log_softmax(-1).gather(-1, picks[..., None])[..., 0]
