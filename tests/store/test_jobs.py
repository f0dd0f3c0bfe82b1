"""The job table's rules, with no worker running."""

import shutil

import pytest
from made_up import rover_policy
from own_environment import OBJECTIVE, SUITE

import grape_app as grape
from grape_app import control, runs, scheduling
from grape_app.policies import add_policy
from grape_store import jobs
from grape_store.jobs import LeaseLost, Queue
from grape_store.store import Store
from grape_store.tables import JobRow, RunRow
from grape_trainer import work
from grape_vla.config import Config
from grape_vla.errors import DiskFull
from grape_vla.objectives import load_objective


@pytest.fixture
def store(home, monkeypatch):
    monkeypatch.setenv("GRAPE_SUITES", "own_environment:SUITE")
    return Store(home)


@pytest.fixture
def run_id(store):
    config, objective = Config(suite="rover", iterations=1, groups=8, episodes=4), load_objective(OBJECTIVE)
    run = runs.new_run(config, objective, SUITE, add_policy(store, rover_policy(), "python"))
    return control.launch(store, run, objective, None).id


def later(store, monkeypatch, seconds):
    now = store.database.now
    monkeypatch.setattr(store.database, "now", lambda session: now(session) + seconds)


def test_only_the_attempt_that_holds_the_lease_commits(store, run_id, monkeypatch):
    first = jobs.claim(store, 1, "first", 30)
    jobs.expire(store)
    assert jobs.claim(store, 1, "too early", 30) is None
    later(store, monkeypatch, 31)
    jobs.expire(store)
    later(store, monkeypatch, 2)
    second = jobs.claim(store, 1, "second", 30)

    assert not jobs.renew(store, first, 30)
    with pytest.raises(LeaseLost):
        scheduling.commit_shard(store, first, [])
    scheduling.commit_shard(store, second, [])
    with pytest.raises(LeaseLost):
        scheduling.commit_shard(store, second, [])
    assert jobs.claim(store, 1, "told twice", 30) is None


def test_an_attempt_from_before_a_cancel_cannot_commit_after_the_resume(store, run_id):
    stale = jobs.claim(store, 1, "worker", 30)
    control.cancel(store, run_id)
    assert jobs.oldest_due(store, list(Queue)) is None
    control.resume(store, run_id)
    assert jobs.claim(store, 1, "worker", 30)
    with pytest.raises(LeaseLost):
        scheduling.commit_shard(store, stale, [])


@pytest.mark.parametrize(("crashed", "status"), [(True, "failed"), (False, "running")])
def test_crashes_fail_a_run_in_the_end_and_outages_never_do(store, run_id, monkeypatch, crashed, status):
    for _ in range(jobs.MAX_CRASHES):
        jobs.release(store, jobs.claim(store, 1, "worker", 30), "It broke.", crashed)
        assert jobs.claim(store, 1, "too soon", 30) is None
        later(store, monkeypatch, 20)
    assert store.get(RunRow, run_id).status == status


def test_a_message_is_sent_again_only_when_it_may_be_lost(store, run_id, monkeypatch):
    assert jobs.take_unsent(store, Queue.GPU, again=False) == []
    assert jobs.take_unsent(store, Queue.CPU, again=False) == [1, 2]
    jobs.claim(store, 1, "worker", 30)
    later(store, monkeypatch, 10)
    assert jobs.take_unsent(store, Queue.CPU, again=False) == []
    assert jobs.take_unsent(store, Queue.CPU, again=True) == [2]


def test_the_command_takes_over_a_run_only_when_no_worker_has_it(store, run_id):
    lease = jobs.claim(store, 1, "worker", 30)
    with pytest.raises(grape.GrapeError, match="workers are running"):
        grape.resume(run_id, SUITE)
    jobs.release(store, lease, None)
    assert grape.resume(run_id, SUITE)["status"] == "succeeded"
    assert jobs.oldest_due(store, list(Queue)) is None


def test_a_full_disk_fails_the_job_with_the_cause_and_it_resumes(store, run_id, monkeypatch):
    monkeypatch.setattr(work, "RemoteActor", lambda *_: rover_policy())
    monkeypatch.setattr(work, "log_as_json", lambda _: None)
    lease, usage = jobs.claim(store, 1, "worker", 30), shutil.disk_usage(store.home)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
        outcome, error = work.Work().attempt(**vars(lease))
    assert (outcome, error) == ("failed", str(DiskFull.under(store.home / "blobs")))
    jobs.fail(store, lease, error)
    assert store.get(RunRow, run_id).error == error

    control.resume(store, run_id)
    assert work.Work().attempt(**vars(jobs.claim(store, 1, "worker", 30))) == ("succeeded", None)
    assert store.get(JobRow, 1).status == "succeeded"
