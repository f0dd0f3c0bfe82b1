"""Makes an update from stored trajectories, in this process or in one for each GPU."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import loky
import numpy as np
import torch

from grape_app.processes import exit_with
from grape_store.blobs import Blobs, write_whole
from grape_store.checkpoints import Files, get_policy, put_policy
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.config import Training
from grape_vla.encodings import Encoder, Encodings, Source
from grape_vla.errors import GrapeError
from grape_vla.gradients import Crew
from grape_vla.losses import Group
from grape_vla.options import LossName
from grape_vla.policies import LOADERS, Loader
from grape_vla.policies.policy import Advice, Observations, Policy
from grape_vla.resuming import Bookmark
from grape_vla.training import Update, train
from grape_vla.trajectory import ActionSpec, Floats


@dataclass(frozen=True)
class Ranked:
    """A group that has something to teach. Pairs and anchors are indices of `members`."""

    members: Sequence[StoredTrajectory]
    pairs: Sequence[tuple[int, int]]
    anchors: Sequence[int]
    rewards: Sequence[float] = ()
    weights: Sequence[float] = ()


@dataclass(frozen=True)
class Job:
    blobs: Blobs
    files: Files
    groups: Sequence[Ranked]
    settings: Training
    seed: int
    owner: str
    bookmark: Path
    method: LossName = "tpo"


Trained = tuple[dict[str, str], ActionSpec, Update]


def _observations(blobs: Blobs, stored: StoredTrajectory, chunk: int) -> Observations:
    return Observations.of(get_trajectory(blobs, stored, with_frames=True), chunk)


def _encoded(blobs: Blobs, stored: StoredTrajectory) -> Floats:
    return cast(Floats, get_trajectory(blobs, stored).encoded)


def read_groups(blobs: Blobs, policy: Policy, ranked: Sequence[Ranked], settings: Training) -> list[Group]:
    """Frames are read only when a pass needs them."""
    encoder, chunk = Encoder(policy, int(settings.feature_cache_gb * 2**30)), policy.action_spec.chunk
    groups = []
    for each in ranked:
        read = [get_trajectory(blobs, stored) for stored in each.members]
        lengths = [len(trajectory.sampled) for trajectory in read]
        sources: list[Source] = [
            partial(_observations, blobs, stored, chunk)
            if one.encoded is None
            else partial(_encoded, blobs, stored)
            for stored, one in zip(each.members, read, strict=True)
        ]
        log_probs = [np.add.reduceat(one.log_probs, range(0, one.steps, chunk)) for one in read]
        groups.append(
            Group(
                Encodings(encoder, sources, lengths),
                torch.from_numpy(np.concatenate([trajectory.sampled for trajectory in read])),
                torch.from_numpy(np.concatenate(log_probs)),
                torch.tensor(lengths),
                each.pairs,
                each.anchors,
                each.rewards,
                each.weights,
            )
        )
    return groups


def _update(job: Job, advance: Callable[[], object], crew: Crew) -> Trained:
    policy = get_policy(job.blobs, job.files)
    groups = read_groups(job.blobs, policy, job.groups, job.settings)
    rng, bookmark = np.random.default_rng(job.seed), Bookmark(job.bookmark, write_whole)
    threads = torch.get_num_threads()
    torch.set_num_threads(getattr(policy, "advice", Advice()).threads or threads)
    try:
        made = train(policy, groups, job.settings, rng, advance, crew, bookmark, job.method)
    except torch.OutOfMemoryError:
        raise GrapeError("The GPU's memory ran out. Lower `training.steps_at_once`.") from None
    finally:
        torch.set_num_threads(threads)
    return put_policy(job.blobs, policy, job.owner) if crew.rank == 0 else {}, policy.action_spec, made


def _member(job: Job, rank: int, size: int, folder: Path, loaders: dict[str, Loader], parent: int) -> Trained:
    from accelerate import Accelerator

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and stops us.
    exit_with(parent)
    LOADERS.update(loaders)
    # They meet through a file and talk over loopback, since PyTorch's own server would listen everywhere.
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), loopback))
    os.environ.update(dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)))
    os.environ.update(dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(size)), MASTER_ADDR="127.0.0.1")
    if on_gpu := torch.cuda.is_available():
        torch.cuda.set_device(rank)
    meeting = (folder / "meeting").as_uri()
    torch.distributed.init_process_group("nccl" if on_gpu else "gloo", meeting, world_size=size, rank=rank)
    crew = Crew(Accelerator(cpu=not on_gpu))
    if crew.size != size:
        raise RuntimeError(f"accelerate joined {crew.size} processes, not {size}")
    with (folder / f"batches-{rank}").open("ab", buffering=0) as tally:
        return _update(job, partial(tally.write, b"."), crew)


def _together(job: Job, size: int, advance: Callable[[], object]) -> Trained:
    threads = {"OMP_NUM_THREADS": str(max(loky.cpu_count() // size, 1))}
    pools = [loky.ProcessPoolExecutor(1, env=threads) for _ in range(size)]
    with TemporaryDirectory() as name:
        tally, shown = Path(name, "batches-0"), 0
        tally.touch()
        try:
            futures = [
                pool.submit(_member, job, rank, size, Path(name), dict(LOADERS), os.getpid())
                for rank, pool in enumerate(pools)
            ]
            while True:
                done, running = wait(futures, 0.5, FIRST_EXCEPTION)
                for _ in range(shown, shown := tally.stat().st_size):
                    advance()
                for future in sorted(done, key=lambda each: not isinstance(each.exception(), GrapeError)):
                    future.result()
                if not running:
                    trained: Trained = futures[0].result()
                    return trained
        except loky.BrokenProcessPool as error:
            raise GrapeError(
                "A training process died. If memory ran out, lower `training.processes`."
            ) from error
        finally:
            for pool in pools:
                pool.shutdown(kill_workers=True)


def process_count(settings: Training, heavy: bool) -> int:
    gpus = torch.cuda.device_count()
    count, most = settings.processes or (heavy and gpus) or 1, gpus or max(int(loky.cpu_count()), 2)
    if count > most:
        raise GrapeError(
            f"`training.processes` is {count}, and this machine has {most} {'GPUs' if gpus else 'cores'}."
        )
    return count


def update(job: Job, processes: int, advance: Callable[[], object]) -> Trained:
    """The new checkpoint's files. Any number of processes gives the same, to rounding."""
    return _update(job, advance, Crew()) if processes == 1 else _together(job, processes, advance)
