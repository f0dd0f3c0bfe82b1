"""Breaks the platform while it runs, and checks that every run still ends as an undisturbed one does.

    python benchmarks/drill.py [--size full|embedded] [--faults 30] [--seed S]

It takes about 12 minutes. The full disk is a tmpfs, so that part needs root.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psutil
import redis
from harness import SIZES, Json, Platform, platform, wait_for
from sqlalchemy import func, select

from grape_app.credentials import Secret
from grape_store.checkpoints import get_policy
from grape_store.store import Store
from grape_store.tables import JobRow, PolicyRow, Status, TallyRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.errors import Unavailable

LEASE = 6
TABLETOP = {
    "objective": "safety",
    "tasks": ["pick-place", "slide"],
    "iterations": 2,
    "groups": 12,
    "episodes": 48,
}
ENDLESS: Json = {"training": {"max_batches": 10**6, "max_kl": 1e9}}
ONE_OFFS = ("empty redis", "freeze a worker")


def fingerprint(store: Store, run_id: str) -> Json:
    """All that a run made, by content. Reading checks each blob's hash, and each checkpoint is loaded."""
    made: Json = {}
    for use in Use:
        rows = store.trajectories(run_id, use)
        for row in rows:
            get_trajectory(store.blobs, row.stored, with_frames=True)
        made[use] = sorted(
            (r.iteration, r.task, r.seed, r.sample, r.arrays_key[-64:], r.reward or 0) for r in rows
        )
    with store.reading() as session:
        made["counted"] = session.scalar(select(func.sum(TallyRow.count)).filter_by(run_id=run_id))
    for version in store.all(select(PolicyRow).filter_by(run_id=run_id).order_by(PolicyRow.iteration)):
        get_policy(store.blobs, version.files)
        made.setdefault("checkpoints", []).append({name: key[-64:] for name, key in version.files.items()})
    made["pairs"] = [step.result["pairs"] for step in store.steps(run_id) if step.kind == "rank"]
    return made


def check_ends_as(running: Platform, run_id: str, expected: Json) -> None:
    run = running.settled(run_id, 900)
    assert run["status"] == "succeeded", f"{run_id} {run['status']}: {run['error']}"
    made = fingerprint(running.store, run_id)
    assert made == expected, (
        f"{run_id} differs in {[key for key in expected if made.get(key) != expected[key]]}"
    )


def workers_of(running: Platform) -> list[psutil.Process]:
    processes = running.supervisor.processes.items()
    return [psutil.Process(each.pid) for name, each in processes if "trainer" in name and each.poll() is None]


def busy_worker(running: Platform) -> tuple[psutil.Process, JobRow] | None:
    """A worker that holds a job."""
    with suppress(Unavailable, psutil.NoSuchProcess):
        for job in running.store.all(select(JobRow).filter_by(status=Status.RUNNING)):
            for worker in workers_of(running):
                if job.worker and job.worker.endswith(f":{worker.pid}"):
                    return worker, job
    return None


def freeze_a_worker(running: Platform) -> None:
    """With its child, in the middle of a job, until another worker has taken that job over."""
    while True:
        worker, job = wait_for(lambda: busy_worker(running))
        frozen = [worker, *worker.children()]

        def moved_on(job: JobRow = job) -> JobRow | None:
            with suppress(Unavailable):
                now = running.store.get(JobRow, job.id)
                return now if now.attempts > job.attempts or now.status == Status.SUCCEEDED else None
            return None

        for process in frozen:
            process.suspend()
        try:
            if wait_for(moved_on, 4 * LEASE if running.size == "embedded" else 300).attempts > job.attempts:
                return
        except TimeoutError:
            # Frozen as it writes, it holds SQLite's one lock, and everything waits for it to wake.
            if running.size != "embedded":
                raise
        finally:
            for process in frozen:
                process.resume()


def inflict(running: Platform, fault: str) -> None:
    if fault == "freeze a worker":
        freeze_a_worker(running)
    elif fault == "empty redis":
        assert running.settings.broker_url
        server = redis.Redis.from_url(
            running.settings.with_password(running.settings.broker_url, Secret.REDIS)
        )

        def emptied() -> bool:
            with suppress(redis.RedisError):
                return bool(server.llen("cpu") and server.flushall())
            return False

        wait_for(emptied)
    else:
        wait_for(lambda: running.supervisor.processes[fault].poll() is None)
        running.supervisor.processes[fault].send_signal(signal.SIGKILL)  # The supervisor starts it again.


def kinds_of_fault(running: Platform) -> tuple[list[str], list[str]]:
    """What to kill, and the other faults."""
    killed = [name for name, program in running.supervisor.programs.items() if program.is_ready]
    return killed, list(ONE_OFFS[running.size == "embedded" :])


def under_fire(
    running: Platform, requests: Sequence[Json], faults: Sequence[str], pauses: Iterator[float]
) -> list[list[str]]:
    """Keeps a run of each request going while the faults come. Returns each request's runs."""
    launched: list[list[str]] = [[] for _ in requests]
    nonce = os.urandom(4).hex()

    def keep_busy() -> bool:
        """Queues the next run before one ends. A launch whose reply is lost is repeated under its key."""
        with suppress(httpx2.TransportError):
            for index, (request, ids) in enumerate(zip(requests, launched, strict=True)):
                last = running.api.get(f"/runs/{ids[-1]}") if ids else None
                if last is not None and not last.is_success:
                    return False
                assert last is None or last.json()["status"] != "failed", last.json()["error"]
                if last is None or (last.json()["progress"] or {"phase": "evaluate"})["phase"] == "evaluate":
                    key = {"Idempotency-Key": f"{nonce}-{index}-{len(ids)}"}
                    if not (reply := running.api.post("/runs", json=request, headers=key)).is_success:
                        return False
                    ids.append(reply.json()["id"])
            return True
        return False

    wait_for(keep_busy)
    for fault, pause in zip(faults, pauses, strict=False):
        time.sleep(pause)
        if fault in ONE_OFFS:  # They need work to disturb.
            wait_for(keep_busy)
            if fault == "empty redis":
                launched[0].append(wait_for(lambda: _launch(running, requests[0], f"{nonce}-extra")))
        keep_busy()
        print(f"  {'kill ' * (fault not in ONE_OFFS)}{fault}", flush=True)
        inflict(running, fault)
    for program in running.supervisor.programs.values():
        wait_for(program.is_ready or (lambda: True))
    return launched


def _launch(running: Platform, request: Json, key: str) -> str | None:
    with suppress(httpx2.TransportError):
        return (
            running.api.post("/runs", json=request, headers={"Idempotency-Key": key}).json().get("id") or None
        )
    return None


def undisturbed(running: Platform, request: Json) -> Json:
    run = running.settled(running.ask("POST", "/runs", request)["id"], 900)
    assert run["status"] == "succeeded", run["error"]
    return fingerprint(running.store, run["id"])


def drill(size: str, count: int, seed: int) -> None:
    rng, requests = random.Random(seed), [TABLETOP, TABLETOP | {"seed": 1, "objective": "efficiency"}]
    with TemporaryDirectory() as folder, platform(size, Path(folder), GRAPE_LEASE=str(LEASE)) as running:
        expected = [undisturbed(running, request) for request in requests]
        killed, others = kinds_of_fault(running)
        faults = [killed[index % len(killed)] for index in range(count)] + others
        rng.shuffle(faults)
        launched = under_fire(running, requests, faults, iter(lambda: rng.uniform(1, 14), None))
        for ids, wanted in zip(launched, expected, strict=True):
            for run_id in ids:
                check_ends_as(running, run_id, wanted)
        retried = running.store.all(select(JobRow).where(JobRow.attempts > 1))
        print(f"Faults: {dict(Counter(faults))}")
        print(
            f"{sum(map(len, launched))} runs, two or more at once, ended by themselves with the "
            "trajectories, rewards and weights of one that ran alone."
        )
        print(f"{len(retried)} jobs took more than one attempt.")
        for phase in ("rollout", "train"):
            print(f"Cancelled in {phase}: the cores were free in {time_a_cancel(running, phase):.1f} s.")


def time_a_cancel(running: Platform, phase: str) -> float:
    """Seconds until the platform's processes together use under a fifth of a core, and stay there."""
    endless = {"groups": 100} if phase == "rollout" else ENDLESS
    run_id = running.ask("POST", "/runs", TABLETOP | endless)["id"]
    wait_for(lambda: running.ask("GET", f"/runs/{run_id}")["progress"]["phase"] == phase)
    time.sleep(15)

    def load() -> float:
        times: list[dict[int, float]] = [{}, {}]
        for each in times:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    each[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.5 * (each is times[0]))
        return sum(now - times[0].get(pid, 0) for pid, now in times[1].items()) / 0.5

    assert load() > 0.8, "nothing was running"
    began = free_at = time.monotonic()
    running.ask("POST", f"/runs/{run_id}/cancel")
    while time.monotonic() < began + 10:
        free_at = time.monotonic() if load() > 0.2 else free_at
    assert free_at - began <= 5, f"the cores were busy for {free_at - began:.1f} s"
    return free_at - began


@contextmanager
def small_disk(megabytes: int) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill_the_disk(size: str) -> None:
    """The database, blobs and logs share it. First a run fills what is left, then another program does."""
    with small_disk(1000) as disk, platform(size, disk, GRAPE_LEASE=str(LEASE)) as running:
        expected, filler = undisturbed(running, TABLETOP), disk / "filler"
        for left in (3 << 20, 0):
            run_id = running.ask("POST", "/runs", TABLETOP)["id"]
            with filler.open("wb") as file, suppress(OSError):
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - left - (1 << 20))
                file.seek(0, os.SEEK_END)
                while not left:
                    os.write(file.fileno(), bytes(4096))
            if left:
                run = running.settled(run_id)
                assert run["status"] == "failed" and "is full" in run["error"], (run["status"], run["error"])
                print(f"With {left >> 20} MB left, the run failed: {run['error']}")
            else:
                time.sleep(30)
            filler.unlink()
            if (run := running.settled(run_id, 900))["status"] == "failed":
                assert "is full" in run["error"], run["error"]
                running.ask("POST", f"/runs/{run_id}/resume")
            check_ends_as(running, run_id, expected)
            how = "was resumed" if run["status"] == "failed" else "went on by itself"
            print(f"With {left >> 20} MB left and then room, it {how} and ended whole.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--faults", type=int, default=30, help="Kills. With 0, only the disk is tried.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.faults:
        drill(options.size, options.faults, options.seed)
    if os.getuid() == 0:
        fill_the_disk(options.size)
    else:
        print("The full disk was not tried, as that needs root.")


if __name__ == "__main__":
    main()
