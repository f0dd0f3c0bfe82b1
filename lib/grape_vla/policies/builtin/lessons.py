"""What the built-in policy learns from: in-domain tabletop frames, and a few demonstrations."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice

import numpy as np

from grape_vla.policies.builtin.pretraining import LabelledFrames
from grape_vla.policies.builtin.vision import POINTS
from grape_vla.policies.policy import Demonstration, Observations
from grape_vla.seeds import MAX_STARTS, Purpose, scene_seeds
from grape_vla.suites.suite import Task
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.suites.tabletop.demonstrator import Demonstrator, Habits
from grape_vla.suites.tabletop.snapshots import snapshots
from grape_vla.suites.tabletop.spec import CAMERA, IMAGE_SIZE
from grape_vla.trajectory import IN_DOMAIN


def labelled_frames(count: int, seed: int, advance: Callable[[], None]) -> LabelledFrames:
    instructions: list[str] = []
    frames = LabelledFrames(
        images=np.empty((count, IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8),
        proprio=np.empty((count, 4), np.float32),
        instructions=instructions,
        places=np.zeros((count, len(POINTS), 3), np.float32),
        pixels=np.zeros((count, len(POINTS), 2), np.float32),
        present=np.zeros((count, len(POINTS)), bool),
        slide=np.empty(count, bool),
    )
    starts = zip(cycle(TABLETOP.tasks), scene_seeds(Purpose.PRETRAINING, seed, MAX_STARTS))
    shots = (shot for task, scene in starts for shot in snapshots(task.name, scene))
    for row, shot in enumerate(islice(shots, count)):
        frames.images[row], frames.proprio[row], frames.slide[row] = shot.image, shot.proprio, shot.slide
        instructions.append(shot.instruction)
        for index, name in enumerate(POINTS):
            # What was knocked out of view can't be learned.
            if name in shot.places and np.abs(shot.pixels[name]).max() < 1:
                frames.present[row, index] = True
                frames.places[row, index], frames.pixels[row, index] = shot.places[name], shot.pixels[name]
        advance()
    return frames


def demonstrations(task: Task, seed: int) -> Iterator[Demonstration]:
    """The scripted operator's successes, however slow or clumsy, each from a scene of its own."""
    env = task.make_env(IN_DOMAIN)
    # Each task has its own stream: the two that share a scene would otherwise share their demonstrations.
    for scene in scene_seeds(Purpose.DEMONSTRATION, seed * 100 + TABLETOP.tasks.index(task), MAX_STARTS):
        rng = np.random.default_rng([scene, 1])
        demonstrator = Demonstrator(task.name, Habits.draw(rng), rng)
        observation, info = env.reset(seed=scene)
        instruction, seen, actions = info["instruction"], [], []
        ended = timed_out = False
        while not (ended or timed_out):
            seen.append(observation)
            actions.append(demonstrator.act(info))
            observation, _, ended, timed_out, info = env.step(actions[-1])
        if info["success"]:
            images = {CAMERA: np.stack([step["images"][CAMERA] for step in seen])}
            proprio = np.stack([step["proprio"] for step in seen])
            yield Demonstration(Observations(images, proprio, [instruction] * len(seen)), np.stack(actions))
