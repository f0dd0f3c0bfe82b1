"""The policy service's messages, and a policy that acts through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import msgpack
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from grape_app.deployments import DEFAULT_ALIAS
from grape_app.web.client import MSGPACK, Client
from grape_vla.policies.policy import Decisions, Observations
from grape_vla.trajectory import ActionSpec

MAX_OBSERVATIONS = 1024

Reference = Annotated[str, Field(max_length=100)]
State = Annotated[str, Field(pattern="^[0-9a-f]{64}[01][0-9a-f]{8}$")]


class Message(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class Image(Message):
    height: int = Field(ge=1, le=8192)
    width: int = Field(ge=1, le=8192)
    rgb: bytes
    """Height × width × 3 bytes, row by row. In JSON, as Base64."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.rgb) != self.height * self.width * 3:
            raise ValueError(f"`rgb` has {len(self.rgb)} bytes, not height × width × 3")
        return self


class Observation(Message):
    images: dict[str, Image] = Field(min_length=1, max_length=16)
    """By camera."""
    proprio: list[float] = Field(max_length=4096)
    instruction: str = Field(max_length=4096)


class Query(Message):
    policy: Reference = DEFAULT_ALIAS
    """An alias, a version's id, a run's id or `base`."""
    observations: list[Observation] = Field(min_length=1, max_length=MAX_OBSERVATIONS)
    proprio_type: Literal["float32", "float64"] = "float32"

    @model_validator(mode="after")
    def _are_alike(self) -> Self:
        if any(_form(each) != self.form for each in self.observations[1:]):
            raise ValueError("the observations must all have the same cameras and sizes")
        return self

    @property
    def form(self) -> object:
        return _form(self.observations[0])


def _form(observation: Observation) -> object:
    sizes = {camera: (image.height, image.width) for camera, image in observation.images.items()}
    return sizes, len(observation.proprio)


class ActRequest(Query):
    seeds: list[Annotated[int, Field(ge=0, lt=2**64)] | State] | None = None
    """To sample: for each observation a number, or its last `next_seed`. Null takes the likeliest action."""
    alone: bool = False
    """Batch it with no other request, so that its result repeats to the last bit."""
    with_encoded: bool = False
    """Also give each decision's `encoded`, from a policy that has one."""
    action_spec: ActionSpec | None = None
    """If given, a policy with other actions is refused."""

    @model_validator(mode="after")
    def _one_seed_each(self) -> Self:
        if self.seeds is not None and len(self.seeds) != len(self.observations):
            raise ValueError("give one seed for each observation")
        return self


class Decision(Message):
    action: list[float] | list[list[float]]
    """From a policy with chunks, a list of actions to play in order."""
    sampled: JsonValue
    """What was drawn, such as tokens."""
    log_prob: float
    next_seed: State | None
    encoded: list[float] | None = None
    """The observation after the policy's frozen part, which training can start from."""


class ActReply(Message):
    policy: str
    """The version that made it."""
    decisions: list[Decision]
    types: tuple[str, str, str]
    """NumPy's names for the types of `action`, `sampled` and `log_prob`."""


class Checkpoint(Message):
    files: dict[str, str] = Field(max_length=1000)
    """Blobs' keys, by path."""


class Checked(Message):
    action_spec: ActionSpec


def state_of(rng: np.random.Generator) -> str:
    whole = rng.bit_generator.state
    return "{state:032x}{inc:032x}{has_uint32:01x}{uinteger:08x}".format(**{**whole, **whole["state"]})


def set_state(rng: np.random.Generator, state: str) -> np.random.Generator:
    rng.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {
            "state": int(state[:32], 16),
            "inc": int(state[32:64], 16) | 1,
        },  # Even, it can stand still.
        "has_uint32": int(state[64]),
        "uinteger": int(state[65:], 16),
    }
    return rng


def pack(observations: Observations) -> list[Observation]:
    return [
        Observation(
            images={
                camera: Image(height=frames.shape[1], width=frames.shape[2], rgb=frames[row].tobytes())
                for camera, frames in observations.images.items()
            },
            proprio=observations.proprio[row].tolist(),
            instruction=instruction,
        )
        for row, instruction in enumerate(observations.instructions)
    ]


def unpack(queries: Sequence[Query]) -> Observations:
    """The queries have one form."""
    rows = [each for query in queries for each in query.observations]
    images = {
        camera: np.frombuffer(bytearray().join(row.images[camera].rgb for row in rows), np.uint8).reshape(
            len(rows), image.height, image.width, 3
        )
        for camera, image in rows[0].images.items()
    }
    proprio = np.array([row.proprio for row in rows], queries[0].proprio_type)
    return Observations(images, proprio, [row.instruction for row in rows])


@dataclass(frozen=True)
class RemoteActor:
    """Draws what the policy would in this process: each generator's state goes there and comes back."""

    client: Client
    policy_id: str
    action_spec: ActionSpec

    def act(self, observations: Observations, rngs: Sequence[np.random.Generator] | None) -> Decisions:
        request = ActRequest(
            policy=self.policy_id,
            observations=pack(observations),
            proprio_type="float64" if observations.proprio.dtype == np.float64 else "float32",
            seeds=None if rngs is None else [state_of(rng) for rng in rngs],
            alone=True,
            with_encoded=rngs is not None,
            action_spec=self.action_spec,
        )
        body = msgpack.packb(request.model_dump())
        answer = self.client.send("POST", "/v1/actions", content=body, headers={"Content-Type": MSGPACK})
        reply = ActReply.model_validate_json(answer.content)
        for rng, decision in zip(rngs or (), reply.decisions, strict=False):
            set_state(rng, decision.next_seed or "")
        columns = zip(*((each.action, each.sampled, each.log_prob) for each in reply.decisions), strict=True)
        actions, sampled, log_probs = map(np.array, columns, reply.types)
        encoded = [each.encoded for each in reply.decisions]
        return Decisions(
            actions, sampled, log_probs, None if None in encoded else np.array(encoded, np.float32)
        )
