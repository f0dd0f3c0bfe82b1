"""Small datasets, made by hand. Each frame shows its scene, and each action holds its episode and step."""

from dataclasses import replace

import numpy as np

from grape_vla.datasets import lerobot
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.trajectory import ActionSpec

SPEC = ActionSpec(("x", "y"), ("m", "m"), 10)


def episode(index, scene=0, steps=4, side=32, width=2, **changes):
    picture = np.random.default_rng(scene).integers(256, size=(4, 4, 3), dtype=np.uint8)
    frames = np.repeat(picture.repeat(side // 4, 0).repeat(side // 4, 1)[None], steps, 0)
    frames[1:, 0, 0] = index
    actions = np.zeros((steps, width), np.float32)
    actions[:, 0], actions[:, 1] = index / 100, np.arange(steps) / 100
    columns = {"action": actions, "observation.state": np.cumsum(np.tile(actions[:, :2], 2), 0)}
    cameras = {"observation.images.front": Clip.of_array(frames)}
    return replace(Recording(index, "", steps, columns, cameras, "Push the block."), **changes)


def write(folder, episodes, spec=None, names=None, fps=10):
    folder.mkdir(parents=True)
    names = {"action": names} if names else {}
    lerobot.write(Dataset("", iter(episodes), len(episodes), fps, names, spec), folder, exact=True)
    return folder
