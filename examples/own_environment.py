"""Aligns your own policy in your own Gymnasium environment: python examples/own_environment.py

A rover must reach its dock. Its policy heads straight there, through a puddle if there is one in the way.
The objective in `dry_rover.yaml` teaches it to go around.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

import grape_app as grape

PIXELS = np.stack(np.meshgrid(*[np.linspace(-1, 1, 32)] * 2), axis=-1)  # Each pixel's x and y, in metres.
ACTIONS = grape.ActionSpec(names=("x", "y"), units=("0.15 m", "0.15 m"), rate=5)
OBJECTIVE = Path(__file__).with_name("dry_rover.yaml")

Observation = dict[str, Any]


class RoverEnv(gymnasium.Env[Observation, NDArray[np.float32]]):
    def __init__(self) -> None:
        self.action_space = spaces.Box(-1, 1, (2,))
        images = spaces.Dict(top=spaces.Box(0, 255, (32, 32, 3), np.uint8))
        self.observation_space = spaces.Dict(images=images, proprio=spaces.Box(-1, 1, (2,)))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)  # Everything random must come from `self.np_random`.
        self.rover, self.dock = (np.array([x, self.np_random.uniform(-0.4, 0.4)]) for x in (-0.8, 0.8))
        self.puddle = (self.rover + self.dock) / 2 + [0, self.np_random.uniform(0, 0.25)]
        return self._observe()

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.rover = np.clip(self.rover + 0.15 * np.clip(action, -1, 1), -1, 1)
        observation, info = self._observe()
        return observation, 0.0, info["success"], False, info  # GRAPE never reads the reward.

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        discs = [(self.rover, 0.08), (self.dock, 0.15), (self.puddle, 0.2)]  # Red, green and blue.
        image = np.stack([np.linalg.norm(PIXELS - at, axis=-1) < radius for at, radius in discs], axis=-1)
        places = {"rover": self.rover, "dock": self.dock, "obstacle": self.puddle}
        info = {
            "success": bool(np.linalg.norm(self.rover - self.dock) < 0.15),
            "keypoints": {name: [*at, 0.0] for name, at in places.items()},
            "contacts": [("rover", "obstacle")] if np.linalg.norm(self.rover - self.puddle) < 0.2 else [],
        }
        return {"images": {"top": image * np.uint8(255)}, "proprio": self.rover.astype(np.float32)}, info


class RoverPolicy(nn.Module):
    """Stands for the policy that you have: a fixed rule, plus a trainable correction that starts at zero."""

    action_spec = ACTIONS

    def __init__(self) -> None:
        super().__init__()
        last = nn.Linear(32, 2)
        for weights in last.parameters():
            nn.init.zeros_(weights)
        self.correction = nn.Sequential(nn.Linear(4, 32), nn.Tanh(), last)

    def encode(self, observations: grape.Observations) -> Tensor:
        """The offsets from the rover to the green and the blue in the image."""
        colours = observations.images["top"][..., 1:].astype(float)
        centres = np.einsum("bhwc,hwx->bcx", colours, PIXELS) / colours.sum((1, 2))[..., None]
        return torch.from_numpy(centres - observations.proprio[:, None]).flatten(1).float()

    def _centre(self, encoded: Tensor) -> Tensor:
        correction: Tensor = self.correction(encoded)
        return 0.8 * nn.functional.normalize(encoded[:, :2]) + correction

    def log_likelihood(self, encoded: Tensor, sampled: Tensor) -> Tensor:
        each: Tensor = torch.distributions.Normal(self._centre(encoded), 0.3).log_prob(sampled)
        return each.sum(1)

    @torch.no_grad()
    def act(
        self, observations: grape.Observations, rngs: Sequence[np.random.Generator] | None
    ) -> grape.Decisions:
        encoded = self.encode(observations)
        actions = self._centre(encoded).numpy()
        if rngs is not None:
            actions += np.stack([rng.normal(0, 0.3, 2) for rng in rngs])
        return grape.Decisions(
            actions, actions, self.log_likelihood(encoded, torch.from_numpy(actions)).numpy()
        )

    def tokenize(self, chunks: NDArray[np.floating]) -> tuple[NDArray[np.floating], NDArray[np.bool_]]:
        """Only to learn from recordings. This policy samples the actions themselves, and clips none."""
        return chunks[:, 0], np.zeros(chunks.shape, bool)

    def trainable(self) -> Iterator[nn.Parameter]:
        return self.parameters()

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / "model.safetensors")
        (folder / "policy.json").write_text('{"kind": "rover"}')

    @classmethod
    def load(cls, folder: Path) -> "RoverPolicy":
        policy = cls()
        policy.load_state_dict(load_file(folder / "model.safetensors"))
        return policy


grape.register_policy("rover", RoverPolicy.load)

DOCK = grape.Task(
    name="dock",
    instruction="drive to the dock",
    make_env=lambda split: RoverEnv(),
    keypoints=("rover", "dock", "obstacle"),
    max_steps=25,
    nouns={"obstacle": "puddle"},
)
SUITE = grape.Suite("rover", (DOCK,), ACTIONS)


def main() -> None:
    torch.manual_seed(0)
    report = grape.align(OBJECTIVE, RoverPolicy(), SUITE, iterations=4, groups=24, episodes=200)
    for metric in ("success_rate", "collision_rate"):
        print(f"{metric}: {report['before'][metric]:.0%} -> {report['after'][metric]:.0%}")
    print(f"Policy: {report['policy']}\nVideo: {report['video']}")


if __name__ == "__main__":
    main()
