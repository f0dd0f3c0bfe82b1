"""What a large policy needs from a model, whatever its family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from PIL.Image import Image
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from grape_vla.policies.vla.manifest import Behaviour


@dataclass(frozen=True)
class Seen:
    """One observation after the frozen part of the model, in the CPU's memory."""

    prompt: Tensor
    features: Any
    extras: Mapping[str, Tensor]

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in tree_leaves((self.prompt, self.features, dict(self.extras))))


class Network(Protocol):
    @property
    def module(self) -> nn.Module:
        """Its parameters have the names that adapters are saved under."""

    @property
    def layers(self) -> nn.ModuleList:
        """The language model's, which are all that an adapter changes."""

    @property
    def vocabulary(self) -> int:
        """The action tokens are the last ids below this."""

    def read(
        self, pictures: Sequence[Sequence[Image]], instructions: Sequence[str], behaviour: Behaviour
    ) -> list[Seen]: ...

    def logits(self, seen: Sequence[Seen], ids: Tensor, tokens: range) -> Tensor:
        """Over `tokens`, for each of `ids` given those before it, in one pass: (rows, length, tokens)."""

    def generate(self, seen: Sequence[Seen], noise: Tensor, tokens: range) -> Tensor:
        """The same, for the ids that have the greatest logit plus `noise`, found one by one with a cache."""


@dataclass(frozen=True)
class Delta:
    """An adapter's change to one matrix is `up @ down`."""

    down: Tensor
    up: Tensor

    def added_to(self, weight: Tensor) -> Tensor:
        return torch.addmm(weight.float(), self.up.to(weight.device), self.down.to(weight.device))
