"""The platform's state, for Prometheus."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from sqlalchemy import func, select

from grape_store.jobs import Queue
from grape_store.store import Store
from grape_store.tables import UNDER_WAY, JobRow, RunRow, Status
from grape_vla.errors import Unavailable


@dataclass(frozen=True)
class Gauges:
    store: Store

    def collect(self) -> Iterator[Metric]:
        runs = GaugeMetricFamily("grape_runs", "Runs and evaluations.", labels=["status"])
        jobs = GaugeMetricFamily("grape_jobs", "Unfinished jobs.", labels=["queue", "status"])
        with suppress(Unavailable), self.store.reading() as session:
            for status in Status:
                runs.add_metric(
                    [status], session.scalar(select(func.count(RunRow.id)).filter_by(status=status)) or 0
                )
            for queue in Queue:
                for status in UNDER_WAY:
                    count = select(func.count(JobRow.id)).filter_by(queue=queue, status=status)
                    jobs.add_metric([queue, status], session.scalar(count) or 0)
        yield from (runs, jobs)
