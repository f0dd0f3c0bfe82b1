"""Runs a policy in environments, a batch of episodes in step, and records what happens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Actor, Observations
from grape_vla.suites.reading import Reading, apart, read
from grape_vla.suites.suite import Environment, Suite
from grape_vla.trajectory import Floats, Frames, Start, Tracks, Trajectory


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
        observation, info = env.reset(seed=attempt.start.seed)
        self.readings = [read(self.task, observation, info)]
        self.actions: list[Any] = []
        self.sampled: list[Any] = []
        self.log_probs: list[Any] = []
        self.encoded: list[Any] = []
        self.instruction = str(info.get("instruction", self.task.instruction))
        self.over = False

    def play(self, actions: Any, sampled: Any, log_prob: Any, encoded: Any) -> None:
        """One decision. What is left of a chunk when the episode ends is dropped."""
        before = len(self.actions)
        for action in np.atleast_2d(actions):
            if not self.over:
                self._step(action)
        played = len(self.actions) - before
        self.sampled.append(sampled)
        self.encoded.append(encoded)
        self.log_probs += [log_prob / played] * played

    def _step(self, action: Any) -> None:
        self.actions.append(action)
        observation, _, terminated, truncated, info = self.env.step(action.copy())
        self.readings.append(read(self.task, observation, info))
        out_of_steps = len(self.actions) >= self.task.max_steps
        self.over = terminated or truncated or self.readings[-1].success or out_of_steps

    def _tracks(self) -> Tracks:
        readings = self.readings
        poses = {name: np.array([each.poses[name] for each in readings]) for name in self.task.keypoints}
        touched = [each.contacts or set() for each in readings]
        pairs = sorted({pair for row in touched for pair in row})
        contacts = {pair: np.array([pair in row for row in touched]) for pair in pairs}
        return Tracks(
            times=np.arange(len(readings)) * self.dt,
            positions={name: pose[:, :3] for name, pose in poses.items()},
            rotations={name: pose[:, 3:] for name, pose in poses.items() if pose.shape[1] == 7},
            contacts=contacts if any(each.contacts is not None for each in readings) else None,
            opening=_if_always([each.opening for each in readings]),
        )

    def trajectory(self, keep_frames: bool) -> Trajectory:
        actions, sampled, log_probs = map(np.array, (self.actions, self.sampled, self.log_probs))
        before = self.readings[:-1]
        return Trajectory(
            start=self.attempt.start,
            sample=self.attempt.sample,
            instruction=self.instruction,
            success=self.readings[-1].success,
            tracks=self._tracks(),
            proprio=np.array([each.proprio for each in before]),
            actions=actions,
            sampled=sampled,
            log_probs=log_probs,
            states=_if_always([each.state for each in self.readings]),
            frames=_images(before) if keep_frames else None,
            encoded=None if self.attempt.sampling_seed is None else _if_always(self.encoded),
        )


def _if_always(rows: Sequence[Any]) -> Floats | None:
    return None if any(row is None for row in rows) else np.array(rows)


def checked_features(encoded: Any, rows: int) -> Floats:
    features = np.array(encoded)
    if features.dtype != np.float32 or features.shape[:-1] != (rows,):
        raise GrapeError(
            f"`encoded` must be float32s, a row an observation, not {features.dtype} {features.shape}."
        )
    return features


def _images(readings: Sequence[Reading]) -> Frames:
    return {camera: np.stack([each.images[camera] for each in readings]) for camera in readings[0].images}


def roll_out(policy: Actor, suite: Suite, attempts: Sequence[Attempt], keep_frames: bool) -> list[Trajectory]:
    made = dict(as_they_end(policy, suite, attempts, keep_frames))
    return [made[index] for index in range(len(attempts))]


def as_they_end(
    policy: Actor, suite: Suite, attempts: Sequence[Attempt], keep_frames: bool
) -> Iterator[tuple[int, Trajectory]]:
    """Each attempt's index and trajectory. They are all sampled or all greedy, and share each policy call."""
    envs = [suite.task(attempt.start.task).make_env(attempt.start.split) for attempt in attempts]
    try:
        if len({id(env.unwrapped) for env in envs}) < len(envs):
            raise GrapeError(
                "`make_env` must make a new environment each time, or the suite needs instances=1."
            )
        rehearsal = _Episode(suite, envs[0], attempts[0])  # In an evaluation no start would come twice.
        episodes = [_Episode(suite, env, attempt) for env, attempt in zip(envs, attempts, strict=True)]
        _check_starts_repeat([rehearsal, *episodes], suite.tolerance)
        greedy = attempts[0].sampling_seed is None
        while live := [episode for episode in episodes if not episode.over]:
            now = [episode.readings[-1] for episode in live]
            observations = Observations(
                _images(now), np.stack([each.proprio for each in now]), [e.instruction for e in live]
            )
            decided = policy.act(observations, None if greedy else [episode.rng for episode in live])
            columns = [np.asarray(column) for column in (decided.actions, decided.sampled, decided.log_probs)]
            if columns[2].shape != (len(live),):
                raise GrapeError(
                    f"`act` must give one log-probability a row, not the shape {columns[2].shape}."
                )
            encoded = (
                [None] * len(live)
                if decided.encoded is None
                else checked_features(decided.encoded, len(live))
            )
            for episode, *decision in zip(live, *columns, encoded, strict=True):
                episode.play(*decision)
                if episode.over:
                    yield episodes.index(episode), episode.trajectory(keep_frames)
    finally:
        for env in envs:
            env.close()


def _check_starts_repeat(episodes: Sequence[_Episode], tolerance: float) -> None:
    """Attempts at different scenes can't be compared, and nothing later would notice."""
    first: dict[Start, dict[str, Any]] = {}
    for episode in episodes:
        poses = episode.readings[0].poses
        earlier = first.setdefault(episode.attempt.start, poses)
        if apart(earlier, poses)[0] > tolerance:
            raise GrapeError(
                f"The environment of {episode.task.name!r} gave two scenes for one seed. Call "
                "`super().reset(seed=seed)` in `reset`, and draw only from `self.np_random`. For a robot, "
                "raise the suite's `tolerance`."
            )
