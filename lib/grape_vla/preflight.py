"""Checks, in a few episodes, that a policy can learn from its own attempts in a suite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from grape_vla.errors import GrapeError
from grape_vla.policies.policy import Actor, Observations
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.suites.reading import Reading, apart, read
from grape_vla.suites.suite import Suite, Task
from grape_vla.trajectory import IN_DOMAIN, ActionSpec, Floats, Start, Trajectory

GROUPS, GROUP_SIZE = 12, 4
"""At most. It stops once it has seen what it needs."""
NAMES = ("action specs match", "starts repeat", "reacts to the image", "attempts differ", "some succeed")

Finding = tuple[bool, str]


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool | None
    """None if an earlier failure left it untried."""
    detail: str


def _specs(spec: ActionSpec, suite: Suite) -> Finding:
    try:
        spec.check_is(suite.action_spec)
    except GrapeError as error:
        return False, str(error)
    return True, f"{len(spec.names)} dimensions, {spec.rate:g} a second."


def _resets(task: Task) -> tuple[str, list[Reading]]:
    """One start, another, and the first again."""
    first, second = scene_seeds(Purpose.DEVELOPMENT, 0, 2)
    readings = []
    with task.make_env(IN_DOMAIN) as env:
        for seed in (first, second, first):
            observation, info = env.reset(seed=seed)
            readings.append(read(task, observation, info))
    return str(info.get("instruction", task.instruction)), readings


def _repeats(gaps: Sequence[tuple[float, str, str]], suite: Suite) -> Finding:
    gap, keypoint, task = max(gaps)
    if gap <= suite.tolerance:
        return True, f"Keypoints differ by at most {gap:.2g}; the tolerance is {suite.tolerance:g}."
    return False, (
        f"In {task!r}, one seed put {keypoint!r} in poses {gap:.2g} apart, and the suite's `tolerance` is "
        f"{suite.tolerance:g}. Have `reset` depend on its seed alone or, for a robot, raise the tolerance."
    )


def _reacts(actor: Actor, instruction: str, readings: Sequence[Reading]) -> Finding:
    def answer(images: dict[str, np.ndarray]) -> Floats:
        batch = {camera: np.ascontiguousarray(image[None]) for camera, image in images.items()}
        decided = actor.act(Observations(batch, readings[0].proprio[None], [instruction]), None)
        return np.append(decided.actions, decided.log_probs)

    seen = readings[0].images
    turned = {camera: image[::-1, ::-1] for camera, image in seen.items()}
    usual, *others = map(answer, (seen, seen, readings[1].images, turned))
    noise, *changes = (float(np.abs(other - usual).max()) for other in others)
    if max(changes) > 1e-6 + 10 * noise:
        return True, f"Another image changes its action or log-probability by {max(changes):.2g}."
    return False, (
        "Its answer hardly changes with another start's image, or with the image upside down. Check that "
        "the camera shows the scene, and that the policy reads that camera."
    )


def _groups(actor: Actor, suite: Suite, tasks: Sequence[Task]) -> Iterator[list[Trajectory]]:
    unchecked = replace(suite, tolerance=np.inf)  # Starts are compared here, and a miss is a finding.
    for at, seed in enumerate(scene_seeds(Purpose.DEVELOPMENT, 0, GROUPS)):
        start = Start(tasks[at % len(tasks)].name, seed)
        attempts = [Attempt(start, each, derive_seed("preflight", seed, each)) for each in range(GROUP_SIZE)]
        batches = (
            attempts[first : first + suite.instances] for first in range(0, GROUP_SIZE, suite.instances)
        )
        yield [made for batch in batches for made in roll_out(actor, unchecked, batch, keep_frames=False)]


def _first_places(trajectory: Trajectory) -> dict[str, Floats]:
    return {name: rows[0] for name, rows in trajectory.tracks.positions.items()}


def _findings(actor: Actor, spec: ActionSpec, suite: Suite, tasks: Sequence[Task]) -> list[Finding]:
    """The policy moves nothing unless the first three hold."""
    if not (specs := _specs(spec, suite))[0]:
        return [specs]
    resets = {task.name: _resets(task) for task in tasks}
    gaps = [(*apart(seen[0].poses, seen[2].poses), name) for name, (_, seen) in resets.items()]
    repeats, reacts = _repeats(gaps, suite), _reacts(actor, *resets[tasks[0].name])
    if not (repeats[0] and reacts[0]):
        return [specs, repeats, reacts]
    differ, tried, successes = False, 0, 0
    for group in _groups(actor, suite, tasks):
        for one, other in combinations(group, 2):  # Also finds what an attempt leaves behind for the next.
            gaps.append((*apart(_first_places(one), _first_places(other)), one.start.task))
            differ = differ or not np.array_equal(one.actions, other.actions)
        tried, successes = tried + len(group), successes + sum(bool(each.success) for each in group)
        if differ and successes:
            break
    alike = "Each start's attempts took the same actions, so none can be preferred. The policy must sample."
    hopeless = " Train it by imitation first, and check the camera, the units and the test of success."
    return [
        specs,
        _repeats(gaps, suite),
        reacts,
        (differ, "Attempts from one start took different actions." if differ else alike),
        (successes > 0, f"{successes} of {tried} sampled attempts succeeded.{hopeless * (not successes)}"),
    ]


def preflight(actor: Actor, spec: ActionSpec, suite: Suite, tasks: Sequence[str] = ()) -> list[Check]:
    """`spec` is the policy's. The starts are ones that no run trains or evaluates on."""
    findings = _findings(actor, spec, suite, suite.select(tasks))
    tried = [Check(name, *finding) for name, finding in zip(NAMES, findings, strict=False)]
    return tried + [Check(name, None, "Not tried.") for name in NAMES[len(tried) :]]
