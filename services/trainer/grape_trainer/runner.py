"""Claims a job, keeps its lease while the child does it, and kills the child when the lease is gone."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from prometheus_client import Counter

from grape_app.processes import ONE_THREAD
from grape_app.web.observer import log
from grape_store import jobs
from grape_store.jobs import Lease, LeaseLost
from grape_store.store import Store
from grape_trainer.outcomes import Outcome
from grape_vla.errors import DiskFull, Unavailable

STORE_DOWN = (Unavailable, DiskFull)
_HEARTBEAT = 0.5  # Seconds. It is also how soon a cancel is noticed.

_ATTEMPTS = Counter("grape_trainer_attempts", "Attempts at jobs, by how they ended.", ["outcome"])

Ending = tuple[Outcome, str | None]


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "grape_trainer.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=ONE_THREAD | dict(os.environ),
            process_group=0,
        )
        self.heard_at = time.monotonic()
        self.endings: queue.SimpleQueue[Ending] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.heard_at = time.monotonic()
            if line.strip():
                outcome, error = json.loads(line)
                self.endings.put((Outcome(outcome), error))

    def begin(self, lease: Lease) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # Its death is found out while waiting for it.
            self.process.stdin.write(json.dumps(vars(lease)).encode() + b"\n")

    def kill(self) -> None:
        """With whatever a simulator started."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Runner:
    def __init__(self, store: Store, lease_seconds: float) -> None:
        self.store, self.name = store, f"{socket.gethostname()}:{os.getpid()}"
        self.stopping = threading.Event()
        self._seconds, self._child, self._busy = lease_seconds, _Child(), threading.Lock()

    @property
    def is_busy(self) -> bool:
        return self._busy.locked()

    def run(self, job_id: int) -> None:
        with self._busy:
            if self.stopping.is_set() or not (
                lease := jobs.claim(self.store, job_id, self.name, self._seconds)
            ):
                return
            began = time.monotonic()
            outcome, error = self._watch(lease)
            _ATTEMPTS.labels(outcome).inc()
            facts = {"run": lease.run_id, "job": job_id, "outcome": outcome, "error": error}
            log.info("job", extra=facts | {"seconds": round(time.monotonic() - began, 3)})
            self._settle(lease, outcome, error)

    def stop(self) -> None:
        """Hands back the job in progress, so that no other worker has to wait for its lease to end."""
        self.stopping.set()
        if self._busy.acquire(timeout=8):
            self._busy.release()
        self._child.kill()

    def _watch(self, lease: Lease) -> Ending:
        if self._child.process.poll() is not None:
            self._child = _Child()
        self._child.begin(lease)
        while True:
            with suppress(queue.Empty):
                return self._child.endings.get(timeout=_HEARTBEAT)
            if ending := self._reason_to_end(lease):
                self._child.kill()
                return ending

    def _reason_to_end(self, lease: Lease) -> Ending | None:
        if self.stopping.is_set():
            return Outcome.DELAYED, None
        if (code := self._child.process.poll()) is not None:
            hint = ", as when memory runs out" * (code == -signal.SIGKILL)
            return Outcome.CRASHED, f"Its process ended with the code {code}{hint}."
        if time.monotonic() - self._child.heard_at > self._seconds:
            return Outcome.CRASHED, "Its process stopped answering."
        with suppress(*STORE_DOWN):  # The work goes on; its commit finds out whether it still counts.
            if not jobs.renew(self.store, lease, self._seconds):
                return Outcome.DROPPED, None
        return None

    def _settle(self, lease: Lease, outcome: Outcome, error: str | None) -> None:
        while outcome not in (Outcome.SUCCEEDED, Outcome.DROPPED):
            try:
                with suppress(LeaseLost):
                    if outcome is Outcome.FAILED:
                        jobs.fail(self.store, lease, error or "")
                    else:
                        jobs.release(self.store, lease, error, crashed=outcome is Outcome.CRASHED)
                return
            except STORE_DOWN:
                if self.stopping.wait(1):
                    return
