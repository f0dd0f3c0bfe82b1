"""What is known of a task when its plan is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from grape_vla.policies.policy import Actor
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.suites.suite import Suite, Task
from grape_vla.trajectory import Start, Tracks, Trajectory

ROLLOUTS = 48


@dataclass(frozen=True)
class Scene:
    task: Task
    rollouts: Sequence[Trajectory]
    """The policy's own. The first has its frames."""

    @property
    def tracks(self) -> Tracks:
        return self.rollouts[0].tracks

    @property
    def first_frame(self) -> Image.Image:
        frames = self.rollouts[0].frames
        assert frames
        return Image.fromarray(next(iter(frames.values()))[0])

    @property
    def things(self) -> str:
        """For a message."""
        return ", ".join(f"the {noun}" for noun in self.task.shown_nouns.values())


def sample_scene(policy: Actor, suite: Suite, task: str) -> Scene:
    """Sampled as in training, on starts that no evaluation uses."""
    seeds = scene_seeds(Purpose.DEVELOPMENT, 0, ROLLOUTS)
    attempts = [Attempt(Start(task, seed), 0, derive_seed("scene", seed)) for seed in seeds]
    rollouts = roll_out(policy, suite, attempts[:1], keep_frames=True)
    for at in range(1, ROLLOUTS, suite.instances):
        rollouts += roll_out(policy, suite, attempts[at : at + suite.instances], keep_frames=False)
    return Scene(suite.task(task), rollouts)
