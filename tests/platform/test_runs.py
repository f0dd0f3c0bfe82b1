import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from drill import ENDLESS, busy_worker, fingerprint, workers_of
from harness import wait_for
from made_up import align_rover, weights

from grape_app import control
from grape_store.store import Store


def launch(platform, **settings):
    return platform.ask("POST", "/runs", platform.rover(**settings))["id"]


def test_workers_make_what_one_process_does(platform, finished, home):
    inline = align_rover()
    assert finished["policy"] != finished["base"]
    assert (finished["before"], finished["after"]) == (inline["before"], inline["after"])
    assert fingerprint(platform.store, finished["id"]) == fingerprint(Store(home), inline["run"])


def test_episodes_are_shared_among_the_workers_and_training_has_its_own_queue(platform):
    run = platform.settled(launch(platform, groups=40))
    jobs = platform.ask("GET", f"/runs/{run['id']}/jobs")["items"]
    shards = [job for job in jobs if job["kind"] == "rollout" and job["shard"]]
    assert (len(shards), len({job["worker"] for job in shards})) == (10, 2)
    assert [job["kind"] for job in jobs if job["queue"] == "gpu"] == ["train"]


def test_one_key_launches_one_run_however_often_it_is_sent(platform):
    request, before = platform.rover(), platform.ask("GET", "/runs")["total"]

    def send(body):
        return platform.api.post("/runs", json=body, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(8) as threads:
        (run_id,) = {reply.json()["id"] for reply in threads.map(send, [request] * 8)}
    assert platform.ask("GET", "/runs")["total"] == before + 1
    other = send(request | {"seed": 1})
    assert other.status_code == 409
    assert run_id in other.json()["error"]["message"]


def test_an_added_iteration_ends_as_if_it_had_been_asked_for(platform, finished):
    short = platform.settled(launch(platform))
    extended = platform.ask("POST", f"/runs/{short['id']}/iterations")
    assert (extended["after"], extended["config"]["iterations"]) == (None, 2)
    longer = platform.settled(short["id"])
    assert longer["after"] == finished["after"]
    assert weights(platform.store, longer["policy"]) == weights(platform.store, finished["policy"])


def test_cancelling_kills_the_work_and_resuming_keeps_what_was_done(platform):
    run_id = launch(platform, **ENDLESS)
    worker, _ = wait_for(lambda: (busy := busy_worker(platform)) and busy[1].kind == "train" and busy)
    (child,) = worker.children()
    assert platform.api.delete(f"/runs/{run_id}").status_code == 409
    assert platform.ask("POST", f"/runs/{run_id}/cancel")["status"] == "cancelled"
    wait_for(lambda: not psutil.pid_exists(child.pid), 60)

    platform.ask("POST", f"/runs/{run_id}/resume")
    wait_for(lambda: platform.ask("GET", f"/runs/{run_id}")["status"] == "running")
    jobs = platform.ask("GET", f"/runs/{run_id}/jobs")["items"]
    platform.ask("POST", f"/runs/{run_id}/cancel")
    assert [job["attempts"] for job in jobs] == [1] * (len(jobs) - 1) + [2]


def test_a_fault_in_the_objective_fails_the_run_with_its_cause(platform):
    flying = {"prompt": "fly", "stages": [{"name": "rise", "until": "height(rover) > 1"}, {"name": "land"}]}
    run = platform.settled(launch(platform, objective=flying))
    assert run["status"] == "failed"
    assert "'rise' ended in none of" in run["error"]
    (job,) = platform.ask("GET", f"/runs/{run['id']}/jobs", status="failed")["items"]
    assert (job["kind"], job["attempts"]) == ("rank", 1)


def test_events_follow_a_run_to_its_end(platform):
    run_id = launch(platform, groups=16)
    reply = platform.api.get(f"/runs/{run_id}/events")
    assert reply.headers["content-type"].startswith("text/event-stream")
    events = [
        dict(line.split(": ", 1) for line in each.splitlines()) for each in reply.text.split("\n\n")[:-1]
    ]
    runs = [json.loads(event["data"]) for event in events if event.get("event") == "run"]
    assert runs[0]["status"] in ("queued", "running")
    assert runs[-1] == platform.ask("GET", f"/runs/{run_id}")
    assert runs[-1]["status"] == "succeeded"


def test_an_evaluation_repeats_a_runs_own(platform, finished):
    request = {"policy": finished["id"], "against": finished["base"], "suite": "rover", "episodes": 8}
    evaluation = platform.settled(platform.ask("POST", "/evaluations", request)["id"])
    assert (evaluation["metrics"], evaluation["difference"]) == (finished["after"], finished["difference"])
    assert platform.ask("GET", f"/runs/{evaluation['id']}/trajectories")["total"] == 16
    assert evaluation["id"] not in [run["id"] for run in platform.ask("GET", "/runs")["items"]]


def test_a_policy_can_be_measured_alone_or_against_itself(platform, finished):
    request = {"policy": finished["base"], "suite": "rover", "episodes": 8}
    alone, twice = (
        platform.settled(platform.ask("POST", "/evaluations", request | {"against": against})["id"])
        for against in (None, finished["base"])
    )
    assert (alone["against"], alone["difference"]) == (None, None)
    assert (twice["against"], twice["difference"]["success_rate"]["value"]) == (finished["base"], 0)
    assert alone["metrics"]["success_rate"] == twice["metrics"]["success_rate"]


def test_deleting_a_run_takes_only_what_nothing_else_uses(platform, finished):
    kept = fingerprint(platform.store, finished["id"])
    twin = platform.settled(launch(platform, iterations=2))  # All its blobs have the same content.
    first, second = (entry["candidate"] for entry in twin["iterations"])
    platform.ask("PUT", "/aliases/outlives", {"policy": first})
    deleted = platform.ask("DELETE", f"/runs/{twin['id']}")

    assert deleted["kept_policies"] == [first]
    assert platform.api.get(f"/policies/{second}").status_code == 404
    assert platform.api.get(f"/runs/{twin['id']}").status_code == 404
    assert platform.api.get("/policies/outlives/download").is_success
    assert len(list(platform.store.blobs.list(twin["id"]))) == 2 < deleted["blobs"]
    assert fingerprint(platform.store, finished["id"]) == kept


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"groups": 5000, "group_size": 64}, 422, "limits are 50,000"),
        ({"groups": 5000, "iterations": 100}, 422, "3,000,000 in all"),
        ({"grups": 3}, 422, "grups"),
        ({"tasks": ["dok"]}, 422, "Did you mean 'dock'"),
        ({"policy": "base"}, 422, "actions aren't"),
        ({"objective": "safty"}, 404, "Did you mean 'safety'"),
        ({"objective": "safety"}, 422, "Unknown keypoint"),
    ],
)
def test_a_bad_launch_is_refused_with_its_cause(platform, change, status, cause):
    reply = platform.api.post("/runs", json=platform.rover() | change)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


@contextmanager
def taking_no_jobs(platform):
    workers = workers_of(platform)
    try:
        with platform.store.transaction() as session:
            session.connection()  # Takes SQLite's one lock, so that no worker is stopped while it holds that.
            for worker in workers:
                worker.suspend()
            wait_for(lambda: all(worker.status() == psutil.STATUS_STOPPED for worker in workers))
        yield
    finally:
        for worker in workers:
            worker.resume()


def test_the_queue_has_a_limit(platform):
    def remove(run_id):
        platform.ask("POST", f"/runs/{run_id}/cancel")
        platform.ask("DELETE", f"/runs/{run_id}")

    request, queued = platform.rover(**ENDLESS), []
    running = platform.ask("POST", "/runs", request)["id"]
    try:
        wait_for(lambda: platform.ask("GET", f"/runs/{running}")["status"] == "running")
        with taking_no_jobs(platform):
            try:
                while (reply := platform.api.post("/runs", json=request)).is_success:
                    queued.append(reply.json()["id"])
                    assert 1 + len(queued) <= control.MAX_UNDER_WAY
            finally:
                for run_id in queued:
                    remove(run_id)
    finally:
        remove(running)
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "5")
