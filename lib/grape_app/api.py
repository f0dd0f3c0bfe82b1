"""The Python API. The `grape` command is a thin layer over it, and prints the same values as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from grape_app import feedback, inline, objectives, ranking, reports, runs, videos
from grape_app.datasets import api as datasets
from grape_app.datasets.launching import new_offline_run
from grape_app.episodes import measure
from grape_app.policies import add_policy, adopt_policy, resolve_policy
from grape_app.progress import SILENT, Progress
from grape_app.scoring import LocalScorer
from grape_app.settings import open_store, read_settings
from grape_app.suites import resolve_suite
from grape_app.workers import Workers
from grape_store.blobs import write_whole
from grape_store.checkpoints import get_policy, is_heavy
from grape_store.store import Store
from grape_store.tables import DatasetRow, Json, PolicyRow, RunRow
from grape_vla.config import Config
from grape_vla.documents import validate
from grape_vla.errors import GrapeError, unknown
from grape_vla.evaluation import compare, metrics, spread_starts
from grape_vla.objectives import DEFAULT, Objective
from grape_vla.policies.policy import Policy
from grape_vla.seeds import Purpose
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import IN_DOMAIN

PolicyReference = str | Path | Policy

_AN_OBJECT = " (a Python object)"  # So that a resumed run never takes another suite of the same name.


def _objective(store: Store, objective: str | Path | Objective) -> Objective:
    return objective if isinstance(objective, Objective) else objectives.resolve_objective(store, objective)


def _suite(suite: str | Suite) -> Suite:
    return suite if isinstance(suite, Suite) else resolve_suite(suite)


def _policy(store: Store, policy: PolicyReference, suite: Suite | None) -> PolicyRow:
    if isinstance(policy, str | Path):
        return resolve_policy(store, policy)
    return adopt_policy(store, policy, suite) if suite else add_policy(store, policy, "python")


def _workers(store: Store, suite: str | Suite, policies: Sequence[PolicyRow]) -> Workers:
    if any(is_heavy(store.blobs, row.files) for row in policies):  # Each process would load the model.
        return Workers(_suite(suite), store.blobs, 1)
    # A suite given as an object may hold what no other process can use, such as a connection to a simulator.
    count = read_settings().workers or (1 if isinstance(suite, Suite) else None)
    return Workers(_suite(suite), store.blobs, count)


def align(
    objective: str | Path | Objective = DEFAULT,
    policy: PolicyReference = "base",
    suite: str | Suite = "tabletop",
    *,
    progress: Progress = SILENT,
    **settings: Any,
) -> Json:
    """Runs the loop, and returns its report. `settings` are the other keys of `Config`."""
    config = validate(Config, settings, "The run's configuration")
    store = open_store()
    wanted = _objective(store, objective)
    if config.dataset is not None:
        if suite != "tabletop":
            raise GrapeError("A run trains on a suite or on a dataset, and not on both.")
        base = _policy(store, policy, None)
        run, wanted = new_offline_run(store, runs.for_policy(config, store, base), wanted, base)
        with store.transaction() as session:
            runs.add_run(session, run, wanted)
        return _finish(store, run, "", progress)
    tasks = _suite(suite)
    base = _policy(store, policy, tasks)
    names = {
        "objective": wanted.name,
        "policy": base.id,
        "suite": suite if isinstance(suite, str) else suite.name + _AN_OBJECT,
    }
    run = runs.new_run(runs.for_policy(config, store, base).model_copy(update=names), wanted, tasks, base)
    with store.transaction() as session:
        runs.add_run(session, run, wanted)
    return _finish(store, run, suite, progress)


def resume(run: str, suite: Suite | None = None, *, progress: Progress = SILENT) -> Json:
    """Continues from the last finished step. Pass `suite` if the run was given one as an object."""
    store = open_store()
    row = runs.find_run(store, run)
    named = row.config["suite"]
    if named.endswith(_AN_OBJECT) and (suite is None or named != suite.name + _AN_OBJECT):
        raise GrapeError(f"{row.id} uses the suite {named}. Continue it with grape_app.resume(run, suite).")
    return _finish(store, row, suite or named, progress)


def _finish(store: Store, run: RunRow, suite: str | Suite, progress: Progress) -> Json:
    if run.dataset:
        inline.advance(store, run.id, None, progress)
        return reports.report(store, run)
    with _workers(store, suite, [store.get(PolicyRow, run.base_id)]) as workers:
        inline.advance(store, run.id, workers, progress)
    run = store.get(RunRow, run.id)
    if not (path := reports.video_path(store, run.id)).exists():
        with progress.bar("Filming", 1):
            write_whole(
                path, videos.film_changes(store.blobs, workers.bench.suite, videos.changes(store, run))
            )
    return reports.report(store, run)


def evaluate(
    policy: PolicyReference = "base",
    against: PolicyReference | None = None,
    suite: str | Suite = "tabletop",
    *,
    tasks: Sequence[str] = (),
    split: str = IN_DOMAIN,
    episodes: int = 400,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Json:
    """Metrics of the likeliest actions; with `against`, a paired comparison on the same starts."""
    store, tested = open_store(), _suite(suite)
    if split not in tested.splits:
        raise GrapeError(unknown("split", split, tested.splits))
    starts = spread_starts(
        [task.name for task in tested.select(tasks)], episodes, Purpose.EVALUATION, seed, split
    )
    rows = [_policy(store, each, tested) for each in (policy, against) if each is not None]
    with _workers(store, suite, rows) as workers:
        sides = measure(workers, [row.files for row in rows], starts, progress, "Evaluating")
    return {"policy": rows[0].id, "split": split} | (metrics(*sides) if against is None else compare(*sides))


def _run_under(run: str, objective: str | Path | Objective | None) -> tuple[Store, RunRow, Objective]:
    row = runs.find_run(store := open_store(), run)
    return store, row, runs.objective_of(store, row) if objective is None else _objective(store, objective)


def agreement(run: str, objective: str | Path | Objective | None = None) -> Json:
    """How often an objective, by default the run's own, orders the run's labelled pairs as they
    were labelled."""
    store, row, wanted = _run_under(run, objective)
    return asdict(feedback.agreement(store, LocalScorer(store.blobs), row, wanted))


def fit(run: str, name: str, objective: str | Path | Objective | None = None) -> Json:
    """Fits its weights and thresholds to those pairs, and saves the result under `name`."""
    store, row, wanted = _run_under(run, objective)
    return feedback.fit(store, LocalScorer(store.blobs), row, wanted, name).model_dump()


def score(
    run: str,
    objective: str | Path | Objective | None = None,
    *,
    tracks: bool = False,
    iteration: int | None = None,
    policy: str | Path | None = None,
    progress: Progress = SILENT,
) -> list[Json]:
    """Scores and ranks a run's rollouts under an objective, by default its own, with no simulation.

    `run` may be a dataset, for which `policy` gives R_self.
    """
    datasets.check_options(source := datasets.find_source(store := open_store(), run), iteration, policy)
    if isinstance(source, DatasetRow):
        return datasets.score_dataset(store, source, objective, policy, tracks, progress)
    store, row, wanted = _run_under(run, objective)
    rows = ranking.sampled(store, row, iteration)
    return ranking.rescore(store, LocalScorer(store.blobs), row, wanted, rows, tracks)


def new_objective(
    name: str,
    prompt: str,
    policy: PolicyReference = "base",
    suite: str | Suite = "tabletop",
    *,
    tasks: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Json:
    """Has the model write an objective from a sentence, saves it, and returns it with its plans."""
    from grape_app.writing import write

    settings, loaded = read_settings(), _suite(suite)
    objectives.check_name(store := open_store(settings), name)
    files = _policy(store, policy, loaded).files
    written = write(settings, store.blobs, name, prompt, loaded, tasks, files, progress)
    objectives.save_objective(store, written.objective, written.accounts)
    return objectives.describe(store, written.objective, loaded, tasks)


def load(policy: str | Path) -> Policy:
    """A stored policy, ready to `act`."""
    store = open_store()
    return get_policy(store.blobs, resolve_policy(store, policy).files)
