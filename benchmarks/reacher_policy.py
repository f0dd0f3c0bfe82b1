"""A small policy for the Reacher, and how it is first taught: by imitating a scripted controller."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

import grape_app as grape
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.trajectory import IN_DOMAIN, Floats

_PIXELS = np.stack(np.meshgrid(*[np.linspace(-1, 1, 64)] * 2), axis=-1)
_UPPER, _LOWER = 0.1, 0.11  # The arm's links, in metres.
_SPREAD = 0.05


class ReacherPolicy(nn.Module):
    action_spec = grape.ActionSpec(("shoulder", "elbow"), ("200 N m",) * 2, rate=20, delta=False)

    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(nn.Linear(6, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 2))

    def encode(self, observations: grape.Observations) -> Tensor:
        """The middle of the red pixels, and the joints' angles and speeds."""
        image = observations.images["top"]
        red = (image[..., 0] > 60) & (image[..., 1] < 30)
        target = np.einsum("bhw,hwx->bx", red, _PIXELS) / np.maximum(red.sum((1, 2)), 1)[:, None]
        return torch.from_numpy(np.hstack([2 * target, observations.proprio * [0.5, 0.5, 0.1, 0.1]])).float()

    def log_likelihood(self, encoded: Tensor, sampled: Tensor) -> Tensor:
        each: Tensor = torch.distributions.Normal(self.net(encoded), _SPREAD).log_prob(sampled)
        return each.sum(1)

    @torch.no_grad()
    def act(
        self, observations: grape.Observations, rngs: Sequence[np.random.Generator] | None
    ) -> grape.Decisions:
        actions = self.net(encoded := self.encode(observations)).numpy()
        if rngs is not None:
            actions += np.stack([rng.normal(0, _SPREAD, 2) for rng in rngs])
        return grape.Decisions(
            actions, actions, self.log_likelihood(encoded, torch.from_numpy(actions)).numpy()
        )

    def trainable(self) -> Iterator[nn.Parameter]:
        return self.parameters()

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / "model.safetensors")
        (folder / "policy.json").write_text('{"kind": "reacher"}')

    @classmethod
    def load(cls, folder: Path) -> "ReacherPolicy":
        policy = cls()
        policy.load_state_dict(load_file(folder / "model.safetensors"))
        return policy


grape.register_policy("reacher", ReacherPolicy.load)


def _scripted(joints: Floats, target: Sequence[float]) -> Floats:
    """Inverse kinematics and a PD controller. Unlike the policy, it is told where the target is."""
    x, y, _ = target
    elbow = np.arccos(np.clip((x**2 + y**2 - _UPPER**2 - _LOWER**2) / (2 * _UPPER * _LOWER), -1, 1))
    shoulder = np.arctan2(y, x) - np.arctan2(_LOWER * np.sin(elbow), _UPPER + _LOWER * np.cos(elbow))
    wanted = np.array([(shoulder + np.pi) % (2 * np.pi) - np.pi, elbow])
    return np.asarray(np.clip(0.3 * (wanted - joints[:2]) - 0.065 * joints[2:], -1, 1))


def imitate(task: grape.Task, demonstrations: int) -> tuple[ReacherPolicy, float]:
    """The policy, trained until its loss is flat, and the share of the demonstrations that succeeded."""
    torch.manual_seed(0)
    policy, seen, actions, successes = ReacherPolicy(), [], [], 0
    with task.make_env(IN_DOMAIN) as env:
        for seed in scene_seeds(Purpose.DEMONSTRATION, 0, demonstrations):
            observation, info = env.reset(seed=seed)
            for _ in range(task.max_steps):
                image, joints = observation["images"]["top"], np.array(observation["proprio"])
                seen.append(policy.encode(grape.Observations({"top": image[None]}, joints[None], [""])))
                actions.append(_scripted(joints, info["keypoints"]["target"]))
                observation, *_, info = env.step(actions[-1])
                if info["success"]:
                    successes += 1
                    break
    inputs, wanted = torch.cat(seen), torch.tensor(np.array(actions)).float()
    optimizer = torch.optim.Adam(policy.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps := 4000)
    for _ in range(steps):
        optimizer.zero_grad()
        (-policy.log_likelihood(inputs, wanted).mean()).backward()
        optimizer.step()
        schedule.step()
    return policy, successes / demonstrations
