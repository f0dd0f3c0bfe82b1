"""Peak memory of one TPO gradient at 40 and at 400 steps, in pieces and the plain way.

The model has OpenVLA's shape and 256 image tokens. Each measurement is a fresh process's peak resident size,
and includes reading the stored frames. Exits with 1 unless only the plain way grows more than 1.2 times.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import openvla_shaped
import torch

from grape_app.updates import Ranked, read_groups
from grape_store.blobs import FolderBlobs
from grape_store.trajectories import put_trajectory
from grape_vla.config import Training
from grape_vla.gradients import Crew, Passes
from grape_vla.losses import Loss
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.rollout import Attempt, roll_out
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Start

SIZE = openvla_shaped.Size((32, 2, 64), (32, 2, 64), (96, 2, 256), heads=4)
SETTINGS = Training(feature_cache_gb=0, clip=None)  # The cache has a cap of its own, and every step counts.


def store_pair(folder: Path, steps: int) -> Ranked:
    """One real episode, repeated to that length."""
    policy = VlaPolicy(describe(str(folder), None, TABLETOP.action_spec))
    members = []
    for made in roll_out(
        policy, TABLETOP, [Attempt(Start("pick-place", 0), at, at) for at in range(2)], True
    ):
        rows = [step % made.steps for step in range(steps)]
        longer = {name: getattr(made, name)[rows] for name in ("proprio", "actions", "sampled", "log_probs")}
        frames = {camera: each[rows] for camera, each in (made.frames or {}).items()}
        members.append(
            put_trajectory(FolderBlobs(folder / "blobs"), replace(made, frames=frames, **longer), "run-0")
        )
    return Ranked(members, [(0, 1)], [0])


def gradient(folder: Path, pair: Ranked, plain: bool) -> tuple[float, list[float]]:
    policy = VlaPolicy(describe(str(folder), None, TABLETOP.action_spec))
    parameters = list(policy.trainable())
    torch.manual_seed(0)
    for parameter in parameters:
        torch.nn.init.normal_(parameter, std=0.02)
    (group,) = read_groups(FolderBlobs(folder / "blobs"), policy, [pair], SETTINGS)
    if plain:
        log_probs = policy.log_likelihood(group.encoded[0 : len(group.sampled)], group.sampled)
        loss = Loss([group], SETTINGS)
        loss.share(group, loss.credits(group, slice(None), log_probs - group.log_probs)).backward()
    else:
        Passes(policy, [group], policy.advice.steps_at_once, Crew()).backward([0], group.log_probs, SETTINGS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return peak, torch.cat([each.grad.flatten() for each in parameters if each.grad is not None]).tolist()


def main() -> int:
    peaks = {}
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as name, pool:
        torch.manual_seed(0)
        openvla_shaped.save(openvla_shaped.build(folder := Path(name), SIZE, "tabletop", 4, []), folder)
        for steps in (40, 400):
            pair, gradients = pool.submit(store_pair, folder, steps).result(), []
            for plain in (False, True):
                peaks[plain, steps], values = pool.submit(gradient, folder, pair, plain).result()
                gradients.append(torch.tensor(values))
            gap, size = (gradients[0] - gradients[1]).abs().max(), gradients[1].abs().max()
            print(f"{steps} steps: the gradients differ by {gap:.1e} at most, and reach {size:.1e}")
    ratios = [peaks[plain, 400] / peaks[plain, 40] for plain in (False, True)]
    for plain, way in ((False, "In pieces"), (True, "Plain")):
        print(f"{way}: {peaks[plain, 40]:.0f} MB, then {peaks[plain, 400]:.0f} MB: {ratios[plain]:.2f} times")
    return int(not ratios[0] <= 1.2 < ratios[1])


if __name__ == "__main__":
    sys.exit(main())
