"""One attempt at one job."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from sqlalchemy import select

from grape_app import runs, scheduling
from grape_app.episodes import play
from grape_app.preflights import passed
from grape_app.progress import SILENT
from grape_app.settings import read_settings
from grape_app.suites import find_suite
from grape_app.web.observer import log, log_as_json
from grape_app.web.peers import Peers, connect
from grape_app.web.policy import RemoteActor
from grape_app.workers import Bench
from grape_store.jobs import Lease, LeaseLost
from grape_store.tables import JobRow, PolicyRow, RunRow
from grape_trainer.outcomes import Outcome
from grape_vla.errors import Broken, Busy, GrapeError, Unavailable, with_full_disk_named
from grape_vla.loop import Kind
from grape_vla.preflight import preflight
from grape_vla.trajectory import ActionSpec

_MAX_MESSAGE = 2000


class Work:
    def __init__(self) -> None:
        log_as_json("trainer")

    @cached_property
    def _peers(self) -> Peers:
        return connect(read_settings())

    def attempt(self, **lease: Any) -> tuple[Outcome, str | None]:
        try:
            self._do(Lease(**lease))
        except LeaseLost:
            return Outcome.DROPPED, None
        except Exception as raised:
            error = with_full_disk_named(raised)
            if isinstance(error, Broken):
                return Outcome.CRASHED, str(error)
            if isinstance(error, GrapeError):
                waits = isinstance(error, Unavailable | Busy)
                return Outcome.DELAYED if waits else Outcome.FAILED, str(error)[:_MAX_MESSAGE]
            log.exception("job crashed", extra={"job": lease["job_id"]})
            return Outcome.CRASHED, f"{type(error).__name__}: {error}"[:_MAX_MESSAGE]
        return Outcome.SUCCEEDED, None

    def _do(self, lease: Lease) -> None:
        store = self._peers.store
        with store.reading() as session:
            job = session.scalar(select(JobRow).filter_by(id=lease.job_id, lease=lease.secret))
            if job is None:
                raise LeaseLost
            run, work = session.get_one(RunRow, job.run_id), job.batch
        suite = None if run.dataset else find_suite(run.config["suite"])
        if suite and work:
            batch = scheduling.BATCH.validate_python(work)
            actor = RemoteActor(self._peers.policy, batch.policy_id, suite.action_spec)
            scheduling.commit_shard(store, lease, play(actor, suite, store.blobs, batch, run.id))
        elif suite and job.kind == Kind.PREFLIGHT:
            actor = RemoteActor(self._peers.policy, run.base_id, suite.action_spec)
            spec = store.get(PolicyRow, run.base_id).action_spec or asdict(suite.action_spec)
            checks = preflight(actor, ActionSpec(**spec), suite, run.config["tasks"])
            scheduling.commit_step(store, lease, [], passed(checks))
        else:
            played, bench = scheduling.played_for(store, job), Bench(suite, store.blobs) if suite else None
            done = runs.conclude(
                store, self._peers.scorer, bench, SILENT, run, scheduling.step_of(job), played
            )
            scheduling.commit_step(store, lease, played, done)
