"""How often a sentence gets the right plan, or the right refusal, from the model that the settings name.

    python benchmarks/sentences.py held_out      # about 12 minutes on two cores; it resumes where it stopped

Tune on `development` only.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from judge import judge
from motions import Motion, motion

from grape_vla.errors import GrapeError
from grape_vla.models.chat import ChatModel, ModelError
from grape_vla.objectives import make_plans
from grape_vla.policies import BASE, load_policy
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.writing.scene import Scene, sample_scene
from grape_vla.writing.writer import write_objective

Json = dict[str, Any]


@cache
def scene_of(task: str) -> Scene:
    return sample_scene(load_policy(BASE), TABLETOP, task)


@cache
def motions_of(task: str) -> list[Motion]:
    rng = np.random.default_rng(0)
    return [motion(rng, task, TABLETOP.keypoints[task]) for _ in range(200)]


def cases(name: str) -> list[Json]:
    return list(yaml.safe_load((Path(__file__).with_name("sentences") / f"{name}.yaml").read_bytes()))


def attempt(case: Json, model: ChatModel, answers: Path) -> Json:
    """The time includes sampling the policy, and writing the stages, in a task's first sentence."""
    task, began = case["task"], time.monotonic()
    try:
        written = write_objective("trial", case["text"], [TABLETOP.task(task)], scene_of, model, answers)
    except GrapeError as error:
        refused = "right refusal" if "refuse" in case else "false refusal"
        outcome = "model failed" if isinstance(error, ModelError) else refused
        return {"outcome": outcome, "seconds": time.monotonic() - began, "detail": str(error)}
    seconds, readings = time.monotonic() - began, written.accounts[task].readings
    detail = "; ".join(f"{each.english} {each.stages}" for each in readings)
    if "refuse" in case:
        return {"outcome": "wrongly accepted", "seconds": seconds, "detail": detail}
    plan = make_plans(written.objective, TABLETOP.keypoints, [task])[task]
    verdict = judge(plan, readings, case["wishes"], motions_of(task))
    outcome = "right plan" if verdict.right else "inverted" if verdict.inverted else "wrong plan"
    return {"outcome": outcome, "seconds": seconds, "detail": f"{detail} {verdict.why}"}


def summary(results: Iterable[Json]) -> Json:
    outcomes, seconds = zip(*((each["outcome"], each["seconds"]) for each in results), strict=True)
    right = sum(outcome.startswith("right") for outcome in outcomes) / len(outcomes)
    times = {"median_seconds": round(float(np.median(seconds)), 1), "max_seconds": round(max(seconds), 1)}
    return {"sentences": len(outcomes), "right": round(right, 3), **Counter(outcomes), **times}


def main() -> None:
    from grape_app.models import language_model
    from grape_app.settings import read_settings
    from grape_vla.models.local import LocalModel
    from grape_vla.writing.lesson import LESSONS, lesson

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["development", "held_out"])
    parser.add_argument("--folder", type=Path, default=Path("benchmarks/scratch/sentences"))
    options = parser.parse_args()
    model, began = language_model(read_settings()), time.monotonic()
    if isinstance(model, LocalModel):
        for name in LESSONS:
            model.prepare(lesson(name))
    print(f"{model.name}, ready in {time.monotonic() - began:.0f} s", flush=True)
    options.folder.mkdir(parents=True, exist_ok=True)
    results = []
    for index, case in enumerate(cases(options.set)):
        if not (path := options.folder / f"{options.set}-{index}.json").exists():
            path.write_text(json.dumps(attempt(case, model, options.folder / "answers")))
        results.append(result := json.loads(path.read_text()))
        if not result["outcome"].startswith("right"):
            print(f"{result['outcome']}: {case['text']}\n    {result['detail']}", flush=True)
    print(json.dumps(summary(results)))


if __name__ == "__main__":
    main()
