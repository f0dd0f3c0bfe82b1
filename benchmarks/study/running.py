"""Runs a cell through the loop that `grape align` runs, in a store that all cells share."""

import hashlib
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from machine import machine
from pydantic import TypeAdapter

from grape_app import inline, reports, runs
from grape_app.episodes import Batch, greedy, in_batches
from grape_app.policies import add_policy, find_policy
from grape_app.progress import SILENT
from grape_app.sft import Recipe, sft
from grape_app.workers import Workers
from grape_store.blobs import FolderBlobs, write_whole
from grape_store.checkpoints import Files
from grape_store.store import Store
from grape_store.tables import PolicyRow
from grape_store.trajectories import StoredTrajectory, put_trajectory
from grape_vla.evaluation import spread_starts
from grape_vla.rollout import roll_out
from grape_vla.seeds import Purpose
from grape_vla.suites.suite import Suite
from grape_vla.suites.tabletop import TABLETOP
from study import long_episodes
from study.cells import REVISION, WEAK_BASE, Cell, Json

HOME = Path(__file__).parents[1] / "scratch" / f"study-{REVISION}"

_TRAJECTORIES = TypeAdapter(list[StoredTrajectory])


class Remembering(Workers):
    """The same weights play the same attempts alike, so no batch is played twice, by any cell.

    That is also how a stopped cell resumes. Frames aren't kept, since training reads the policy's features.
    """

    def start(self, function: object, item: Any) -> Callable[[], Any]:
        return partial(self.play, *item[:2])

    def play(self, files: Files, batch: Batch) -> list[StoredTrajectory]:
        bench, weights = self.bench, sorted(key.rpartition("/")[2] for key in files.values())
        work = repr((bench.suite.name, weights, tuple(batch.attempts)))
        if not (path := HOME / "played" / hashlib.sha256(work.encode()).hexdigest()).exists():
            made = roll_out(bench.policy(files), bench.suite, batch.attempts, keep_frames=False)
            stored = [put_trajectory(bench.blobs, each, "run-0") for each in made]
            write_whole(path, _TRAJECTORIES.dump_json(stored))
        return _TRAJECTORIES.validate_json(path.read_bytes())


def open_store() -> Store:
    return Store(HOME, None, FolderBlobs(HOME / "blobs"))


def _subject(store: Store, cell: Cell) -> tuple[Suite, PolicyRow]:
    if cell.case == "long-episodes":
        return long_episodes.SUITE, add_policy(store, long_episodes.base(), "python")
    weak = cell.case == "weak-base"
    name = sft(store, Recipe.model_validate(WEAK_BASE), 1, SILENT)["policy"] if weak else "base"
    return TABLETOP, find_policy(store, name)


def _episodes(workers: Remembering, cell: Cell, policy: PolicyRow, split: str) -> Json:
    """Each start's outcome, so that any two cells can be paired. A dash is where nothing could be hit."""
    config = cell.config
    starts = spread_starts(config.tasks, config.episodes, Purpose.EVALUATION, config.evaluation_seed, split)
    batches = (Batch(policy.id, part) for part in in_batches(greedy(starts), workers.bench.suite))
    made = [each for batch in batches for each in workers.play(policy.files, batch)]
    marks = {True: "1", False: "0", None: "-"}
    return {
        "success": "".join(marks[each.success] for each in made),
        "collided": "".join(marks[each.collided] for each in made),
        "steps": " ".join(str(each.steps) for each in made),
    }


def _iteration(entry: Json) -> Json:
    return {
        "rollouts": entry["rollouts"]["episodes"],
        "parent_success": entry.get("parent_metrics", {}).get("success_rate"),
        "kl": entry["kl"] and round(entry["kl"], 3),
        "batches": entry.get("batches"),
        "promoted": entry["promoted"],
    }


def run(cell: Cell) -> str:
    """Writes its result, and returns a line about it."""
    store, began = open_store(), time.monotonic()
    suite, base = _subject(store, cell)
    row = runs.new_run(cell.config, cell.objective, suite, base)
    with store.transaction() as session:
        runs.add_run(session, row, cell.objective)
    workers = Remembering(suite, store.blobs, 1)
    inline.advance(store, row.id, workers, SILENT)
    report = reports.report(store, row)
    sides = {"before": base, "after": store.get(PolicyRow, report["policy"])}
    result = {
        "hash": cell.hash,
        **cell.described,
        "machine": machine(),
        "iterations": list(map(_iteration, report["iterations"])),
        **{
            side: {split: _episodes(workers, cell, policy, split) for split in cell.splits}
            for side, policy in sides.items()
        },
    }
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in result.items())
    write_whole(cell.path, f"{{\n{lines}\n}}\n".encode())
    before, after = (report[side]["success_rate"] for side in sides)
    return f"{cell.name}: {before:.1%} -> {after:.1%}, in {time.monotonic() - began:.0f} s"
