"""How well first frames tell which episodes began alike: python benchmarks/grouping.py

Each start of the simulator is recorded six times. Precision and recall are over pairs of episodes.
"""

import io
import time
import tracemalloc
from collections.abc import Sequence
from typing import Any

import av
import numpy as np

from grape_vla.datasets.clips import Picture
from grape_vla.datasets.likeness import groups, thumbnail
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.tabletop import TABLETOP

COPIES = 6
WINDOW = 2000
CAMERAS: dict[str, tuple[int, float, float] | None] = {
    "exact": None,
    "CRF 23": (23, 0, 0),
    "CRF 23, noise 2, exposure ±5%": (23, 2, 0.05),
    "CRF 30, noise 5, exposure ±10%": (30, 5, 0.1),
}
"""H.264's quality, the noise's deviation in levels of 255, and the most that exposure changes."""


def first_frames(task: str, count: int, seed: int) -> list[Picture]:
    env = TABLETOP.task(task).make_env("in-domain")
    seeds = scene_seeds(Purpose.DEVELOPMENT, seed, count)
    return [next(iter(env.reset(seed=each)[0]["images"].values())) for each in seeds]


def filmed(picture: Picture, crf: int, noise: float, exposure: float, rng: np.random.Generator) -> Picture:
    """The first frame of a short H.264 4:2:0 video of it."""
    lit = picture * rng.uniform(1 - exposure, 1 + exposure)
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("h264", 5, {"crf": str(crf), "threads": "1"})
        stream.height, stream.width, stream.pix_fmt = len(picture), picture.shape[1], "yuv420p"
        for _ in range(3):
            sensed = np.clip(lit + rng.normal(0, noise, lit.shape), 0, 255).round().astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(sensed, "rgb24")))
        container.mux(stream.encode())
    with av.open(io.BytesIO(file.getvalue()), "r") as video:
        return next(video.decode(video=0)).to_ndarray(format="rgb24").astype(np.uint8)


def precision_and_recall(found: Sequence[int], true: Sequence[int]) -> tuple[float, float]:
    joined, same = (np.triu(np.equal.outer(each, each), 1) for each in (found, true))
    right = (joined & same).sum()
    return right / max(joined.sum(), 1), right / same.sum()


def told_apart(task: str, metres: float, seed: int, count: int = 24) -> float:
    """The share of starts that are another scene once their object has moved that far."""
    env: Any = TABLETOP.task(task).make_env("in-domain")
    rng, apart = np.random.default_rng(seed), 0
    for each in scene_seeds(Purpose.DEVELOPMENT, seed, count):
        env.reset(seed=each)
        state = env.data.qpos.copy()
        before = thumbnail(env.render_state(state, 96))
        angle, at = rng.uniform(0, 2 * np.pi), env.model.jnt_qposadr[env.model.body("object").jntadr[0]]
        state[at : at + 2] += metres * np.cos(angle), metres * np.sin(angle)
        after = thumbnail(env.render_state(state, 96))
        apart += groups([before, before, after, after])[-1]
    return apart / count


def main(seed: int = 1) -> None:
    """The thresholds were chosen with seed 0."""
    rng = np.random.default_rng(seed)
    print("| Task | Frames | 24 starts: precision, recall | 100 starts |\n|---|---|---|---|")
    thumbnails = []
    for task in TABLETOP.tasks:
        frames = first_frames(task.name, 100, seed)
        for name, camera in CAMERAS.items():
            starts = rng.permutation(np.arange(len(frames)).repeat(COPIES))
            made = [thumbnail(filmed(frames[at], *camera, rng) if camera else frames[at]) for at in starts]
            thumbnails += made
            cells = []
            for count in (24, 100):
                kept = np.flatnonzero(starts < count)
                found = groups([made[at] for at in kept])
                cells.append("{:.3f}, {:.3f}".format(*precision_and_recall(found, starts[kept].tolist())))
            print(f"| {task.name} | {name} | {' | '.join(cells)} |", flush=True)
    for centimetres in (0.5, 1, 2, 3):
        share = np.mean([told_apart(task.name, centimetres / 100, seed) for task in TABLETOP.tasks])
        print(f"\nAn object moved by {centimetres} cm makes another scene in {share:.0%} of starts.", end="")
    tracemalloc.start()
    began = time.process_time()
    groups(thumbnails[-WINDOW:])
    seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
    print(f"\n\n{WINDOW} episodes: {seconds:.1f} s of CPU, {peak >> 20} MB")


if __name__ == "__main__":
    main()
