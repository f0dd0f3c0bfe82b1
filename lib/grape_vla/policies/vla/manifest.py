"""What a version of a large policy records. Its weights are a base's, kept elsewhere, and an adapter."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from grape_vla.documents import Document
from grape_vla.options import Convention, Precision
from grape_vla.policies import MANIFEST
from grape_vla.trajectory import ActionSpec, Floats

MAX_TOKENS = 1024
MOST_LOST = 0.2
"""The error that rounding a merge may make, as a share of the update."""

Family = Literal["openvla", "transformers"]
Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

_SMALL, _HEAVY = 100 << 20, 1 << 30


class Base(Document):
    source: str = Field(max_length=4096)
    """An absolute path, or an id on the Hugging Face Hub."""
    revision: str | None = Field(None, pattern="^[0-9a-f]{40}$")
    """The Hub's commit. None for a folder."""
    sha256: Hash
    """Of its weights, and the settings that say how they are used."""
    size: int = Field(ge=0)

    @property
    def heavy(self) -> bool:
        """Too large for several processes to hold a copy each."""
        return self.size > _HEAVY


class Scale(Document):
    """Turns actions into tokens and back, as OpenVLA does. `tokens` is the range of the action ids."""

    q01: tuple[float, ...]
    q99: tuple[float, ...]
    mask: tuple[bool, ...]
    """False for a dimension that isn't scaled, such as the gripper."""

    @model_validator(mode="after")
    def _are_alike(self) -> Self:
        if not 0 < len(self.q01) == len(self.q99) == len(self.mask):
            raise ValueError("`q01`, `q99` and `mask` need one entry for each dimension")
        return self

    @classmethod
    def of(cls, actions: Floats) -> "Scale":
        low, high = np.quantile(actions, (0.01, 0.99), axis=0).tolist()
        return cls(q01=low, q99=high, mask=(True,) * len(low))

    def decode(self, ids: NDArray[np.int64], tokens: range) -> Floats:
        """The two lowest ids both stand for the top bin, so ids can't be recovered from actions."""
        bins = len(tokens) - 1
        centres = (2 * np.minimum(tokens[-1] - ids, bins - 1) + 1) / bins - 1
        low, high = np.array(self.q01), np.array(self.q99)
        return np.asarray(np.where(self.mask, low + (centres + 1) / 2 * (high - low), centres))

    def scaled(self, actions: Floats) -> Floats:
        """Tokens reach from -1 to 1."""
        low, high = np.array(self.q01), np.array(self.q99)
        return np.where(self.mask, 2 * (actions - low) / (high - low + 1e-8) - 1, actions)

    def encode(self, actions: Floats, tokens: range) -> NDArray[np.int64]:
        edges = np.linspace(-1, 1, len(tokens))
        return np.asarray(tokens.stop - np.digitize(self.scaled(actions).clip(-1, 1), edges))


class Behaviour(Document):
    """All but the weights that decides how a policy acts. A merged export keeps it."""

    action_spec: ActionSpec
    scale: Scale
    unnorm_key: str
    """The name of the dataset that `scale` is of."""
    bins: int = Field(256, ge=3, le=4096)
    """Action tokens."""
    convention: Convention = "plain"
    crop: bool = False
    """Keeps the central 90% of each image, for a model that was trained on random crops."""
    cameras: tuple[str, ...] = ()
    """Empty for the only one."""
    image_size: int | None = Field(None, ge=16, le=4096)
    """For a transformers model: the side of the square that it sees. None leaves it to the model."""
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _fits_the_actions(self) -> Self:
        if len(self.scale.mask) != len(self.action_spec.names):
            raise ValueError(
                f"the model's actions have {len(self.scale.mask)} dimensions, and the action spec has "
                f"{len(self.action_spec.names)}"
            )
        if not 0 < self.length <= MAX_TOKENS:
            raise ValueError(f"a chunk needs 1 to {MAX_TOKENS} tokens, not {self.length}")
        return self

    @property
    def length(self) -> int:
        """Tokens in a decision."""
        return self.action_spec.chunk * len(self.action_spec.names)


class Manifest(Document):
    kind: Literal["vla"] = "vla"
    family: Family
    base: Base
    behaviour: Behaviour
    rank: int = Field(32, ge=1, le=512)
    """Of the LoRA adapter."""
    adapted: bool = False
    """Whether it has one yet. If so, a checkpoint that lost it is refused, and never acts as its base."""

    @property
    def summary(self) -> str:
        name = self.base.source if self.base.revision else Path(self.base.source).name
        chunk = self.behaviour.action_spec.chunk
        return f"{name} for {self.behaviour.unnorm_key}" + (f", in chunks of {chunk}" if chunk > 1 else "")

    @property
    def training_defaults(self) -> dict[str, float]:
        """The deeper the model, the further one step of its adapter moves it, and the more a batch costs."""
        rate = 2e-5 if self.base.heavy else 1e-4 if self.base.size > _SMALL else 2e-3
        return {"learning_rate": rate, "batch_groups": 3, "max_batches": 32}

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


MERGED = "grape.json"


class Merged(Document):
    """Beside a merged checkpoint's weights."""

    behaviour: Behaviour
    bases: tuple[Hash, ...]
    """Those whose adapters are in these weights already."""
