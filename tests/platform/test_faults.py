"""The short form of benchmarks/drill.py, and faults at moments that it seldom hits."""

import random
import socket
import time
from urllib.parse import urlsplit

import drill
from harness import wait_for

from grape_store.tables import Use


def test_two_runs_at_once_end_whole_through_every_kind_of_fault(platform):
    rng, requests = random.Random(0), [platform.rover(groups=12, iterations=2, seed=seed) for seed in (1, 2)]
    expected = [drill.undisturbed(platform, request) for request in requests]
    killed, others = drill.kinds_of_fault(platform)
    killed.remove("trainer-2")
    rng.shuffle(killed)
    launched = drill.under_fire(
        platform, requests, others + killed, iter(lambda: rng.uniform(0.2, 1.5), None)
    )
    for ids, wanted in zip(launched, expected, strict=True):
        for run_id in ids:
            drill.check_ends_as(platform, run_id, wanted)
    assert expected[0] != expected[1]
    assert expected[0]["counted"] == sum(len(expected[0][use]) for use in Use)


def test_a_request_that_a_stopping_service_cuts_off_is_told_to_try_again(platform):
    stopping = platform.supervisor.processes["scorer"]
    with socket.create_connection(("127.0.0.1", urlsplit(platform.urls["scorer"]).port), 60) as connection:
        head = f"Host: localhost\r\nAuthorization: Bearer {platform.token}\r\nContent-Length: 2"
        connection.sendall(f"POST /v1/plans HTTP/1.1\r\n{head}\r\nExpect: 100-continue\r\n\r\n".encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")
        stopping.terminate()
        assert connection.recv(1000).startswith(b"HTTP/1.1 503")
    stopping.wait()
    wait_for(platform.supervisor.programs["scorer"].is_ready)


def test_a_worker_takes_jobs_again_after_one_ended_during_an_outage(platform):
    endless = platform.rover(**drill.ENDLESS)
    run_id = platform.ask("POST", "/runs", endless)["id"]
    worker, job = wait_for(lambda: (busy := drill.busy_worker(platform)) and busy[1].kind == "train" and busy)
    down = {"redis", "policy"} & platform.supervisor.processes.keys()
    with platform.supervisor.holding_off():
        for name in down:
            platform.supervisor.processes[name].kill()
        platform.ask("POST", f"/runs/{run_id}/cancel")
        wait_for(lambda: not worker.children())
        time.sleep(1)

    def took_one():
        run = platform.settled(platform.ask("POST", "/runs", platform.rover(groups=16))["id"])
        assert run["status"] == "succeeded", run["error"]
        return job.worker in {
            each["worker"] for each in platform.ask("GET", f"/runs/{run['id']}/jobs")["items"]
        }

    wait_for(took_one, 50)
