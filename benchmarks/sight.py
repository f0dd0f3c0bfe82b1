"""Stage boundaries and keypoints, against the simulator's.

    python benchmarks/sight.py        # about 13 minutes on two cores; it resumes where it stopped

The attempts are the base policy's, sampled as in training, failures and all. `--development` takes
other starts, to tune on.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from events import events

from grape_app.models import language_model, vision_model
from grape_app.settings import read_settings
from grape_vla.errors import GrapeError
from grape_vla.models.asking import Asker
from grape_vla.objectives import Objective, load_objective, make_objective, make_plans
from grape_vla.pairs import pairs
from grape_vla.policies import BASE, load_policy
from grape_vla.reward import rewards
from grape_vla.rollout import Attempt, roll_out
from grape_vla.scoring import score
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Start, Trajectory
from grape_vla.vision import boundaries, naming
from grape_vla.vision.footage import footage_of
from grape_vla.vision.marks import Marks
from grape_vla.vision.proposal import propose
from grape_vla.vision.tracking import track
from grape_vla.writing.scene import sample_scene
from grape_vla.writing.stages import Staging, write_stages

GROUPS, SIZE = 8, 4
TOLERANCE = 2
FOLDER = Path("benchmarks/scratch/sight")
VIDEO_EVENTS = ("grasped", "set down")
_ENDS = {"grasped": "grasp", "over the mat": "carry", "set down": "place"}

# It reads positions only, so no recorded contact or opening helps the tracked keypoints to agree.
POSITIONS_ONLY = {
    "name": "positions",
    "prompt": "Finish the task by a short way, with the object low.",
    "stages": [
        {"name": "reach", "until": "distance(gripper, object) < 0.04"},
        {"name": "grasp", "until": "displacement(object) > 0.02"},
        {"name": "carry", "until": "horizontal_distance(object, goal) < 0.04"},
        {"name": "place", "until": "horizontal_distance(object, goal) < 0.02"},
    ],
    "costs": [{"expression": e, "at_most": 0} for e in ("path_length(gripper)", "max(height(object))")],
}

Json = dict[str, Any]
base = cache(lambda: load_policy(BASE))


def group(task: str, seed: int) -> list[Trajectory]:
    attempts = [Attempt(Start(task, seed), sample, derive_seed(seed, sample)) for sample in range(SIZE)]
    return roll_out(base(), TABLETOP, attempts, keep_frames=False)


@cache
def marks_of(task: str) -> Marks:
    """What a user does once for a task: name the numbers in one picture, and say where the gripper
    is in it."""
    attempt = group(task, scene_seeds(Purpose.DEVELOPMENT, 1, 1)[0])[0]
    footage = footage_of(TABLETOP, attempt)
    proposals = propose(footage.images[0])
    places = np.array([each.positions[0] for each in track(footage, proposals) if each.positions is not None])
    names = {
        n: int(np.linalg.norm(places - p[0], axis=1).argmin()) + 1
        for n, p in attempt.tracks.positions.items()
    }
    offset = attempt.proprio[0, :3] - places[names["gripper"] - 1]
    return naming.mark(proposals, names, {"gripper": tuple(offset)}, task)


@cache
def staging_of(task: str) -> Staging:
    return write_stages(
        Asker(language_model(read_settings()), FOLDER / "answers"), sample_scene(base(), TABLETOP, task)
    )


def _pairs(objective: Objective, attempts: Sequence[Trajectory]) -> list[tuple[int, int]]:
    (plan,) = make_plans(objective, TABLETOP.keypoints, [attempts[0].start.task]).values()
    return pairs(rewards([score(each, plan) for each in attempts], objective.weights))


def _ranking(objective: Objective, true: Sequence[Trajectory], seen: Sequence[Trajectory]) -> Iterator[Json]:
    """For each pair that the simulator's keypoints make. A tie by the tracked ones is a miss."""
    wanted, found = _pairs(objective, true), _pairs(objective, seen)
    for a, b in wanted:
        yield {"same": (a, b) in found, "same_outcome": true[a].success == true[b].success}


def measure(task: str, seed: int, with_vlm: bool) -> Json:
    attempts, marks, rows, seen = group(task, seed), marks_of(task), [], []
    vlm = Asker(vision_model(read_settings()), FOLDER / "answers")
    for index, attempt in enumerate(attempts):
        footage, true = footage_of(TABLETOP, attempt), attempt.tracks.positions
        if index == 0:
            names = naming.recognise(marks, proposals := propose(footage.images[0]))
        tracks = track(footage, proposals)
        found = naming.named_tracks(footage, {n: tracks[k - 1] for n, k in names.items()}, marks.offsets)
        seen.append(replace(attempt, tracks=replace(attempt.tracks, positions=found.positions)))
        stages = {each.name: each for each in score(attempt, staging_of(task).plan).stages}
        row: Json = {"steps": attempt.steps, "events": events(attempt)}
        row["conditions"] = {e: stages[s].end if stages[s].finished else None for e, s in _ENDS.items()}
        for key, onto in (("motion", tracks[names["goal"] - 1]), ("motion, no goal", None)):
            ends = boundaries.by_motion(footage.times, tracks, 1, onto)
            row[key] = dict(zip(VIDEO_EVENTS, ends.values(), strict=False))
        moving = [name for name in true if np.linalg.norm(true[name] - true[name][0], axis=1).max() > 0.02]
        row["errors"] = {
            n: np.linalg.norm(found.positions[n] - true[n], axis=1).round(4).tolist() for n in moving
        }
        if with_vlm and index == 0:
            row["candidates"] = among = boundaries.candidates(footage)
            row["strongest candidates"] = dict(zip(VIDEO_EVENTS, sorted(among[:2]), strict=False))
            try:
                ends = boundaries.by_vlm(
                    vlm, footage, among, ["grasp the object", "set it on the mat"], attempt.instruction
                )
                row["vlm"] = dict(zip(VIDEO_EVENTS, ends.values(), strict=True))
            except GrapeError:
                row["vlm"] = dict.fromkeys(VIDEO_EVENTS, -99)
            try:
                asked = naming.ask_names(
                    vlm,
                    footage.images[0],
                    proposals,
                    {"object": TABLETOP.task(task).shown_nouns["object"]},
                    {},
                )
                row["vlm_named"] = asked["object"] == names["object"]
            except GrapeError:
                row["vlm_named"] = False
        rows.append(row)
    objectives = (
        make_objective(POSITIONS_ONLY, "positions"),
        load_objective("safety"),
        load_objective("efficiency"),
    )
    return {
        "attempts": rows,
        "pairs": {each.name: list(_ranking(each, attempts, seen)) for each in objectives},
    }


def _near(found: int | None, true: int | None) -> bool:
    """An event that never happened must be reported so."""
    return found == true if None in (found, true) else abs((found or 0) - (true or 0)) <= TOLERANCE


def _share(values: Sequence[Any]) -> str:
    return f"{np.mean(values):.1%} of {len(values)}"


def _fixed_fractions(rows: Sequence[Json]) -> list[Json]:
    """The best fractions for these very attempts, which flatters them. One may also be `never`."""

    def cut(row: Json, fraction: float | None) -> int | None:
        return None if fraction is None else round(fraction * row["steps"])

    choices = list(combinations([*np.linspace(0, 1, 51), None], 2))
    tried = (
        [{e: cut(row, f) for e, f in zip(VIDEO_EVENTS, pair, strict=True)} for row in rows]
        for pair in choices
    )
    return max(tried, key=lambda cuts: sum(map(_all_near, cuts, rows)))


def _all_near(found: Json, row: Json) -> bool:
    return all(_near(frame, row["events"][event]) for event, frame in found.items())


def report(groups: Sequence[Json]) -> None:
    rows = [row for each in groups for row in each["attempts"]]
    for row, cuts in zip(rows, _fixed_fractions(rows), strict=True):
        row["fixed fractions"] = cuts
    few = [row for row in rows if "vlm" in row]
    for key in ("conditions", "motion", "motion, no goal", "fixed fractions", "strongest candidates", "vlm"):
        some = [row for row in rows if key in row]
        each = {
            e: f"{np.mean([_near(r[key].get(e), r['events'][e]) for r in some]):.0%}" for e in some[0][key]
        }
        print(f"{key}: every boundary in {_share([_all_near(row[key], row) for row in some])}; {each}")
    print(f"motion, on the VLM's attempts: {_share([_all_near(row['motion'], row) for row in few])}")
    among = [
        all(any(_near(c, r["events"][e]) for c in [*r["candidates"], r["steps"], None]) for e in VIDEO_EVENTS)
        for r in few
    ]
    print(f"the candidates hold every boundary: {_share(among)}")
    print(f"the VLM names the object: {_share([row['vlm_named'] for row in few])}")
    for name in (None, "gripper", "object", "obstacle", "distractor"):
        errors = [e for row in rows for n, each in row["errors"].items() if name in (None, n) for e in each]
        if errors:
            print(
                f"{name or 'all moving'}: median, 90th percentile {100 * np.percentile(errors, [50, 90])} cm"
            )
    for name in groups[0]["pairs"]:
        made = [pair for each in groups for pair in each["pairs"][name]]
        alike = [pair["same"] for pair in made if pair["same_outcome"]]
        print(
            f"pairs under {name}: {_share([pair['same'] for pair in made])}; of one outcome, {_share(alike)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true")
    purpose = Purpose.DEVELOPMENT if parser.parse_args().development else Purpose.EVALUATION
    FOLDER.mkdir(parents=True, exist_ok=True)
    groups = []
    for task in TABLETOP.keypoints:
        for index, seed in enumerate(scene_seeds(purpose, derive_seed(task), GROUPS)):
            if not (path := FOLDER / f"{task}-{seed}.json").exists():
                path.write_text(json.dumps(measure(task, seed, with_vlm=index < 3)))
            groups.append(json.loads(path.read_text()))
    report(groups)


if __name__ == "__main__":
    main()
