"""An epoch of TPO's gradients on a LoRA model of OpenVLA's shape, with the built-in policy's real pairs."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import openvla_shaped
import torch
from torch import Tensor
from torch.nn import functional as F
from training_memory import SIZE

import grape_app
from grape_app.updates import Ranked, read_groups
from grape_store.blobs import Blobs, FolderBlobs
from grape_store.trajectories import get_trajectory, put_trajectory
from grape_vla.config import Training
from grape_vla.gradients import Crew, Passes
from grape_vla.objectives import DEFAULT, load_objective, make_plans
from grape_vla.offline import replayed
from grape_vla.pairs import pairs
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.reward import rewards
from grape_vla.rollout import roll_out
from grape_vla.scoring import score
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Trajectory
from speeds import Result, attempts, seconds

SETTINGS = Training(anchor=0, clip=None)  # The plain way has neither, and they cost us nothing.
_WINDOW = 8


def _group(blobs: Blobs, policy: VlaPolicy) -> Ranked:
    made, objective = (
        roll_out(grape_app.load("base"), TABLETOP, attempts(1)[:6], True),
        load_objective(DEFAULT),
    )
    (plan,) = make_plans(objective, TABLETOP.keypoints, [made[0].start.task]).values()
    paired = pairs(rewards([score(each, plan) for each in made], objective.weights))
    return Ranked([put_trajectory(blobs, replayed(policy, each)[0], "run-0") for each in made], paired, [])


def _set(policy: VlaPolicy, seed: int) -> None:
    generator = torch.Generator().manual_seed(seed)
    for parameter in policy.trainable():
        torch.nn.init.normal_(parameter, std=0.02, generator=generator).grad = None


def _ours(policy: VlaPolicy, blobs: Blobs, group: Ranked) -> None:
    _set(policy, 0)
    passes = Passes(
        policy, read_groups(blobs, policy, [group], SETTINGS), policy.advice.steps_at_once, Crew()
    )
    reference = passes.log_probs([0], with_frames=True)
    _set(policy, 1)  # As after an earlier batch, so that the pairs weigh differently.
    passes.backward([0], reference, SETTINGS)


def _likelihood(policy: VlaPolicy, trajectory: Trajectory, steps: Sequence[int]) -> Tensor:
    seen, ids = Observations.of(trajectory), torch.from_numpy(trajectory.sampled)
    each = [policy.log_likelihood(policy.encode(seen[at : at + 1]), ids[at : at + 1]) for at in steps]
    return torch.cat(each).sum()


def _loss(
    policy: VlaPolicy, reference: VlaPolicy, pair: Sequence[Trajectory], window: range | None
) -> Tensor:
    with torch.no_grad():
        before = [_likelihood(reference, each, window or range(each.steps)) for each in pair]
    chosen, rejected = (
        _likelihood(policy, each, window or range(each.steps)) - old
        for each, old in zip(pair, before, strict=True)
    )
    return -F.logsigmoid(SETTINGS.beta * (chosen - rejected))


def _plain(policy: VlaPolicy, reference: VlaPolicy, blobs: Blobs, group: Ranked) -> None:
    _set(policy, 1)
    read = [get_trajectory(blobs, each, with_frames=True) for each in group.members]
    for a, b in group.pairs:
        (_loss(policy, reference, (read[a], read[b]), None) / len(group.pairs)).backward()


def _windows(policy: VlaPolicy, reference: VlaPolicy, blobs: Blobs, group: Ranked) -> float:
    """Every window costs the same, so a few are timed, and that is scaled to all those of the pairs."""
    pair, timed = [get_trajectory(blobs, group.members[at], with_frames=True) for at in group.pairs[0]], 10
    took = sum(
        seconds(lambda: _loss(policy, reference, pair, range(at, at + _WINDOW)).backward())  # noqa: B023
        for at in range(timed)
    )
    return (
        took / timed * sum(min(group.members[at].steps for at in each) - _WINDOW + 1 for each in group.pairs)
    )


def measure(folder: Path) -> Result:
    torch.manual_seed(0)
    openvla_shaped.save(openvla_shaped.build(model := folder / "model", SIZE, "tabletop", 4, []), model)
    copy = shutil.copytree(model, folder / "copy")
    policy, reference = (VlaPolicy(describe(str(each), None, TABLETOP.action_spec)) for each in (model, copy))
    assert policy.shared is not reference.shared
    _set(reference, 0)
    group, gradients = _group(blobs := FolderBlobs(folder / "blobs"), policy), {}

    def timed(name: str, work: "partial[None]") -> float:
        took = seconds(work)
        gradients[name] = torch.cat(
            [each.grad.flatten() for each in policy.trainable() if each.grad is not None]
        )
        return took

    ways = {
        "grape": partial(timed, "grape", partial(_ours, policy, blobs, group)),
        "plain": partial(timed, "plain", partial(_plain, policy, reference, blobs, group)),
        "windows": partial(_windows, policy, reference, blobs, group),
    }
    before, took = ways["grape"](), {name: way() for name, way in reversed(ways.items())}
    took["grape"] = (before + took["grape"]) / 2  # The plain way takes a minute, so it runs once, in between.
    gap = float((gradients["grape"] - gradients["plain"]).norm() / gradients["plain"].norm())
    if not gap < 1e-4:
        raise RuntimeError(f"the gradients differ by {gap:.1e} of their length")
    return took["plain"] / took["grape"], {
        "over_windows": took["windows"] / took["grape"],
        "gradient_difference": gap,
        "pairs": len(group.pairs),
        "frames": sum(each.steps for each in group.members),
        "seconds": took,
    }
