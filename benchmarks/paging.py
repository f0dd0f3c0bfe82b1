"""Times a ranked page of trajectories in a run of 10,000 and of 100,000, then sends 50 clients at once.

    python benchmarks/paging.py [--size full|embedded]

The rows are made up, and all in the one run that is paged. Listing reads no blob.
"""

import argparse
import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import SIZES, Json, Platform, platform
from sqlalchemy import func, insert, select

from grape_store.listing import tally
from grape_store.tables import RunRow, ScoreRow, TrajectoryRow, Use

TARGET = 2
AN_ITERATION = 1000
QUERIES: dict[str, Json] = {
    "best first": {"sort": "-reward"},
    "worst first": {"sort": "reward"},
    "best, 20 a page": {"sort": "-reward", "limit": 20},
    "best, tenth page": {"sort": "-reward", "offset": 900},
    "best of a task's failures": {"sort": "-reward", "task": "slide", "success": False},
    "best of an iteration": {"sort": "-reward", "iteration": 3},
    "costliest": {"sort": "-cost"},
    "best under a cost": {"sort": "-reward", "max_cost": 2},
}


def fill(running: Platform, run: RunRow, iterations: range) -> None:
    rng, tasks = random.Random(iterations.start), run.config["tasks"]
    stage = {"name": "reach", "start": 0, "end": 9, "finished": True, "cost": 0.1, "values": {"speed": 0.2}}
    for iteration in iterations:
        with running.store.transaction() as session:
            last = session.scalar(select(func.max(TrajectoryRow.id))) or 0
            ids = range(last + 1, last + 1 + AN_ITERATION)
            same = {"run_id": run.id, "use": Use.TRAINING, "iteration": iteration, "policy_id": run.base_id}
            same |= {
                "split": "in-domain",
                "instruction": "move it",
                "arrays_key": "0" * 64,
                "frames_key": "0" * 64,
            }
            rows = [
                same
                | {"id": at, "task": tasks[at // 5 % len(tasks)], "seed": at // 5, "sample": at % 5}
                | {
                    "success": rng.random() < 0.6,
                    "collided": rng.random() < 0.4,
                    "steps": rng.randint(20, 60),
                }
                | {"reward": rng.uniform(-8, 2.4), "cost": rng.uniform(0, 6)}
                for at in ids
            ]
            session.execute(insert(TrajectoryRow), rows)
            terms = {"objective_version": run.objective_version, "r_self": -90.0, "r_ext": 0.5, "gap": 0.0}
            session.execute(
                insert(ScoreRow), [terms | {"trajectory_id": at, "stages": [stage] * 4} for at in ids]
            )
            tally(session, run.id, Use.TRAINING, iteration)


def seconds_of(running: Platform, path: str, query: Json) -> float:
    began = time.perf_counter()
    reply = running.api.get(path, params=query)
    took = time.perf_counter() - began
    assert reply.json()["items"]
    return took


def crowd(running: Platform, path: str, clients: int, queries: list[Json]) -> Counter[int]:
    """The statuses that they got."""

    def client(_: int) -> list[int]:
        with running.client("api", "/api") as own:
            return [own.get(path, params=query).status_code for query in queries]

    with ThreadPoolExecutor(clients) as threads:
        return Counter(status for statuses in threads.map(client, range(clients)) for status in statuses)


def filled(running: Platform, count: int) -> str:
    """The path that lists them."""
    run_id = running.ask("POST", "/runs", {"objective": "completion"})["id"]
    running.ask("POST", f"/runs/{run_id}/cancel")
    fill(running, running.store.get(RunRow, run_id), range(1, count // AN_ITERATION + 1))
    assert running.ask("GET", f"/runs/{run_id}/trajectories")["total"] == count
    return f"/runs/{run_id}/trajectories"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    size, worst = parser.parse_args().size, 0.0
    with (
        TemporaryDirectory() as folder,
        platform(size, Path(folder, "small")) as small,
        platform(size, Path(folder, "large")) as large,
    ):
        sides = [(small, filled(small, 10_000)), (large, filled(large, 100_000))]
        for name, query in QUERIES.items():
            turns = [[seconds_of(*side, query) for side in sides] for _ in range(60)]
            few, many = (statistics.median(column) for column in zip(*turns, strict=True))
            print(f"{name}: {1000 * few:.1f} ms, then {1000 * many:.1f} ms: {many / few:.2f}", flush=True)
            worst = max(worst, many / few)
        statuses = crowd(*sides[1], clients=50, queries=5 * list(QUERIES.values()))
    print(f"Worst ratio: {worst:.2f} (target: at most {TARGET}). 50 clients got {dict(statuses)}")
    sys.exit(worst > TARGET or set(statuses) != {200})


if __name__ == "__main__":
    main()
