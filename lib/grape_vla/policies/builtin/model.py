"""Pixels, proprioception and an instruction in; a token for each action dimension out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from grape_vla.documents import Document, validate
from grape_vla.errors import GrapeError
from grape_vla.policies import MANIFEST, read_manifest
from grape_vla.policies.builtin.head import LEVELS, Head, features, tokenize
from grape_vla.policies.builtin.text import embed
from grape_vla.policies.builtin.vision import Vision
from grape_vla.policies.policy import Advice, Decisions, Observations
from grape_vla.trajectory import ActionSpec, Floats

WEIGHTS = "model.safetensors"


class Manifest(Document):
    kind: Literal["builtin"] = "builtin"
    camera: str
    image_size: Literal[96] = 96
    action_spec: ActionSpec


class BuiltinPolicy(nn.Module):
    thread_safe = True
    light = True
    """A pass takes milliseconds."""
    advice = Advice(threads=1)  # The head is too small to share, and the other cores play episodes meanwhile.

    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        self.manifest = manifest
        self.vision = Vision(manifest.image_size)
        self.head = Head(len(manifest.action_spec.names))

    @property
    def action_spec(self) -> ActionSpec:
        return self.manifest.action_spec

    @property
    def cameras(self) -> tuple[str, ...]:
        return (self.manifest.camera,)

    @torch.no_grad()
    def encode(self, observations: Observations) -> Tensor:
        camera, size = self.manifest.camera, self.manifest.image_size
        shapes = {name: images.shape[1:] for name, images in observations.images.items()}
        if shapes.get(camera) != (size, size, 3) or observations.proprio.shape[1:] != (4,):
            raise GrapeError(
                f"This policy needs the camera {camera!r} at {(size, size, 3)} and 4 numbers of "
                f"proprioception, but got {shapes} and {observations.proprio.shape[1:]}."
            )
        proprio = torch.from_numpy(observations.proprio).float()
        inputs = torch.from_numpy(observations.images[camera]), embed(observations.instructions), proprio
        percept = self.vision(*(each.to(self.vision.cells.device) for each in inputs))
        return features(percept.places.cpu(), percept.present.cpu(), percept.manner.cpu(), proprio)

    def log_likelihood(self, encoded: Tensor, sampled: Tensor) -> Tensor:
        return _of_tokens(self.head(encoded), sampled)

    @torch.no_grad()
    def act(self, observations: Observations, rngs: Sequence[np.random.Generator] | None) -> Decisions:
        log_probs = self.head(encoded := self.encode(observations))
        # The greatest log-probability plus Gumbel noise is an exact sample.
        noise = 0 if rngs is None else np.stack([rng.gumbel(size=log_probs.shape[1:]) for rng in rngs])
        tokens = torch.from_numpy((log_probs.numpy() + noise).argmax(-1))
        columns = LEVELS[tokens], tokens, _of_tokens(log_probs, tokens), encoded
        return Decisions(*(column.numpy() for column in columns))

    def tokenize(self, chunks: Floats) -> tuple[NDArray[np.number], NDArray[np.bool_]]:
        return tokenize(torch.from_numpy(chunks[:, 0])).numpy(), np.abs(chunks) > 1

    def trainable(self) -> Iterator[nn.Parameter]:
        return self.head.parameters()

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS).write_bytes(save(self.state_dict()))
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "BuiltinPolicy":
        policy = cls(validate(Manifest, read_manifest(folder), MANIFEST))
        try:
            policy.load_state_dict(load_file(folder / WEIGHTS))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise GrapeError(f"The checkpoint's {WEIGHTS} can't be loaded: {error}") from None
        if torch.cuda.is_available():
            policy.vision.cuda()  # The head is quicker where its few numbers are.
        return policy


def _of_tokens(log_probs: Tensor, tokens: Tensor) -> Tensor:
    return log_probs.gather(-1, tokens[..., None]).sum((1, 2))
