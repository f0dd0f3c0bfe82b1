"""Runs a policy in environments, a batch of episodes in step, and records what happens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Observations, Policy
from grape_vla.suites.suite import Environment, Suite
from grape_vla.trajectory import Start, Tracks, Trajectory


@dataclass(frozen=True)
class Attempt:
    start: Start
    sample: int = 0
    sampling_seed: int | None = None
    """None takes the likeliest action at each step, as evaluations do."""


class _Episode:
    def __init__(self, suite: Suite, env: Environment, attempt: Attempt) -> None:
        self.task, self.dt = suite.task(attempt.start.task), suite.action_spec.dt
        self.env, self.attempt = env, attempt
        self.rng = np.random.default_rng(attempt.sampling_seed)
        self.observations: list[dict[str, Any]] = []
        self.infos: list[dict[str, Any]] = []
        self.decisions: list[tuple[Any, Any, Any]] = []
        observation, info = env.reset(seed=attempt.start.seed)
        self._record(observation, info)
        self.instruction = str(info.get("instruction", self.task.instruction))
        self.over = False

    def _record(self, observation: Any, info: dict[str, Any]) -> None:
        # Copied, since an environment may reuse its buffers from step to step.
        try:
            images = {camera: np.array(image) for camera, image in observation["images"].items()}
            self.observations.append({"images": images, "proprio": np.array(observation["proprio"])})
            kept = {name: np.array(info[name], np.float32) for name in ("opening", "state") if name in info}
            poses = {name: np.array(info["keypoints"][name], np.float32) for name in self.task.keypoints}
            contacts = {tuple(sorted(pair)) for pair in info["contacts"]} if "contacts" in info else None
            self.infos.append(kept | {"poses": poses, "contacts": contacts, "success": bool(info["success"])})
        except (KeyError, IndexError) as error:
            raise GrapeError(
                f"The environment of {self.task.name!r} gave no {error}. Its observations need `images` and "
                f"`proprio`, and its info `success` and `keypoints` ({', '.join(self.task.keypoints)})."
            ) from None

    def step(self, action: Any, sampled: Any, log_prob: Any) -> None:
        self.decisions.append((action, sampled, log_prob))
        observation, _, terminated, truncated, info = self.env.step(action.copy())
        self._record(observation, info)
        self.over = terminated or truncated or info["success"] or len(self.decisions) >= self.task.max_steps

    def _column(self, name: str) -> Any:
        return np.stack([info[name] for info in self.infos]) if name in self.infos[0] else None

    def _tracks(self) -> Tracks:
        poses = {name: np.stack([info["poses"][name] for info in self.infos]) for name in self.task.keypoints}
        for name, pose in poses.items():
            if pose.shape[1:] not in ((3,), (7,)) or not np.isfinite(pose).all():
                raise GrapeError(
                    f"The keypoint {name!r} of {self.task.name!r} must be 3 or 7 finite numbers."
                )
        touched = [info["contacts"] or set() for info in self.infos]
        contacts = {
            pair: np.array([pair in row for row in touched]) for pair in sorted(set().union(*touched))
        }
        return Tracks(
            times=np.arange(len(self.infos)) * self.dt,
            positions={name: pose[:, :3] for name, pose in poses.items()},
            rotations={name: pose[:, 3:] for name, pose in poses.items() if pose.shape[1] == 7},
            contacts=contacts if any(info["contacts"] is not None for info in self.infos) else None,
            opening=self._column("opening"),
        )

    def trajectory(self, keep_frames: bool) -> Trajectory:
        actions, sampled, log_probs = map(np.stack, zip(*self.decisions, strict=True))
        before = self.observations[:-1]
        return Trajectory(
            start=self.attempt.start,
            sample=self.attempt.sample,
            instruction=self.instruction,
            success=self.infos[-1]["success"],
            tracks=self._tracks(),
            proprio=np.stack([seen["proprio"] for seen in before]),
            actions=actions,
            sampled=sampled,
            log_probs=log_probs,
            states=self._column("state"),
            frames=_images(before) if keep_frames else None,
        )


def _images(observations: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {
        name: np.stack([seen["images"][name] for seen in observations]) for name in observations[0]["images"]
    }


def roll_out(
    policy: Policy, suite: Suite, attempts: Sequence[Attempt], keep_frames: bool
) -> list[Trajectory]:
    """The attempts are all sampled or all greedy. The policy is called once a step for all of them."""
    envs = [suite.task(attempt.start.task).make_env(attempt.start.split) for attempt in attempts]
    try:
        episodes = [_Episode(suite, env, attempt) for env, attempt in zip(envs, attempts, strict=True)]
        _check_starts_repeat(episodes)
        while live := [episode for episode in episodes if not episode.over]:
            now = [episode.observations[-1] for episode in live]
            observations = Observations(
                _images(now), np.stack([seen["proprio"] for seen in now]), [e.instruction for e in live]
            )
            greedy = attempts[0].sampling_seed is None
            decided = policy.act(observations, None if greedy else [episode.rng for episode in live])
            for row, episode in enumerate(live):
                episode.step(decided.actions[row], decided.sampled[row], decided.log_probs[row])
        return [episode.trajectory(keep_frames) for episode in episodes]
    finally:
        for env in envs:
            env.close()


def _check_starts_repeat(episodes: Sequence[_Episode]) -> None:
    """Attempts at different scenes can't be compared, and nothing later would notice."""
    first: dict[Start, dict[str, Any]] = {}
    for episode in episodes:
        poses = episode.infos[0]["poses"]
        earlier = first.setdefault(episode.attempt.start, poses)
        if not all(
            np.allclose(earlier[name], pose, atol=1e-4, equal_nan=True) for name, pose in poses.items()
        ):
            raise GrapeError(
                f"The environment of {episode.task.name!r} gave two scenes for one seed. Call "
                "`super().reset(seed=seed)` in `reset`, and draw only from `self.np_random`."
            )
