"""Real clients and runs in this process, either side of the policy service's relay."""

import socket
import threading
from dataclasses import replace

import harness
import httpx2
import numpy as np
import own_environment as rover
import pytest
import uvicorn
from joining import joined, rover_suite
from made_up import align_rover, rover_policy, weights

import grape_app as grape
import grape_client
from grape_app.credentials import Secret
from grape_app.policies import add_policy
from grape_app.settings import open_store, read_settings
from grape_app.suites import find_suite
from grape_app.web.guard import Rules
from grape_app.web.service import make_service
from grape_policy import relay, simulators
from grape_store.tables import Use
from grape_vla.errors import Broken

SMALL = {"iterations": 1, "groups": 2, "group_size": 4, "episodes": 2, "gate": {"starts": 2}}


@pytest.fixture
def served(monkeypatch, request):
    """Its URL and the robots' token."""
    monkeypatch.setenv("GRAPE_WORKERS", "1")
    monkeypatch.setattr(relay, "_POLL", 0.05)
    for module in ("grape_client.simulator._BEAT", "grape_app.joined.BEAT"):
        monkeypatch.setattr(module, 0.05)
    settings, rules = read_settings(), Rules(1 << 30, simulators.LIMITS, (simulators.FOR_CLIENTS,))
    app = make_service("policy", settings, rules, lambda: None)
    app.include_router(simulators.routes_for(open_store(), getattr(request, "param", 60)))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        settings.policy_url_file.write_text(url := f"http://127.0.0.1:{listening.getsockname()[1]}")
        (thread := threading.Thread(target=server.run, args=([listening],))).start()
        harness.wait_for(lambda: server.started)
        yield url, settings.secret(Secret.ROBOT_TOKEN)
        server.should_exit = True
        thread.join()


@pytest.fixture
def policy():
    return add_policy(open_store(), rover_policy(), "python").id


def post(served, path, body):
    headers = {"Authorization": f"Bearer {served[1]}"}
    return httpx2.post(f"{served[0]}/v1{path}", json=body, headers=headers, trust_env=False)


def opened():
    return find_suite("far-rover").task("dock").make_env("in-domain")


def test_a_run_is_the_same_through_clients_even_if_one_dies(served, policy):
    class Dying(rover.RoverEnv):
        steps = 0

        def step(self, action):
            Dying.steps += 1
            if Dying.steps == 70:
                raise RuntimeError("the physics blew up")
            return super().step(np.float32(action))

    with joined(*served, *[rover_suite(Dying, instances=2)] * 3) as clients:
        far = align_rover("far-rover", policy, **SMALL)
        assert [str(client.exception()) for client in clients if client.done()] == ["the physics blew up"]
    near, store = align_rover(replace(rover.SUITE, instances=2), policy, **SMALL), open_store()
    for use in Use:
        made = [[row.arrays_key[-64:] for row in store.trajectories(run["run"], use)] for run in (far, near)]
        assert made[0] == made[1] != []
    candidates = [run["iterations"][0]["candidate"] for run in (far, near)]
    assert weights(store, candidates[0]) == weights(store, candidates[1])
    assert [store.steps(run["run"])[0].kind == "preflight" for run in (far, near)] == [True, False]


def test_a_failed_preflight_ends_a_run_before_it_samples(served, policy):
    class Unsteady(rover.RoverEnv):
        def reset(self, seed):
            super().reset(seed=seed)
            self.puddle += np.random.default_rng().uniform(-0.01, 0.01, 2)
            return self._observe()

    with joined(*served, rover_suite(Unsteady, tolerance=1e-7)):
        with pytest.raises(grape.GrapeError, match=r"starts repeat: no\. .* 'obstacle'"):
            align_rover("far-rover", policy, **SMALL)
        assert open_store().steps(open_store().runs()[0].id) == []
        with pytest.raises(grape.GrapeError, match="two scenes for one seed"):
            align_rover("far-rover", policy, **SMALL, preflight=False)
    with joined(*served, rover_suite(Unsteady, tolerance=0.02)):
        assert grape.evaluate(policy, suite="far-rover", episodes=1)["success_rate"] == 1


@pytest.mark.parametrize("served", [0.5], indirect=True)
def test_a_client_that_goes_silent_is_an_error_and_not_an_outcome(served, policy):
    post(served, "/simulators", rover_suite().declaration())
    with pytest.raises(grape.GrapeError, match=r"needs 1 connected client, and has 0.*nothing was heard"):
        grape.evaluate(policy, suite="far-rover", episodes=1)


@pytest.mark.parametrize("served", [1], indirect=True)
def test_a_slow_step_is_waited_for_until_the_suites_timeout(served):
    freed = threading.Event()

    class Stuck(rover.RoverEnv):
        def step(self, action):
            freed.wait()
            return super().step(action)

    with joined(*served, rover_suite(Stuck, timeout=1.5)), opened() as env:
        env.reset(seed=0)
        try:
            with pytest.raises(Broken, match="a step took over the suite's `timeout`"):
                env.step(np.zeros(2))
        finally:
            freed.set()


@pytest.mark.parametrize("served", [1], indirect=True)
def test_the_clients_of_a_run_that_died_are_stopped_and_booked_again(served):
    stops = []

    class Robot(rover.RoverEnv):
        def stop(self):
            stops.append(self)

    with joined(*served, rover_suite(Robot)), opened() as dead:
        dead.reset(seed=0)
        dead._party._over.set()  # It sends no more signs of life.
        with opened() as env:
            env.reset(seed=1)
            assert len(stops) == 1
            with pytest.raises(Broken, match="heard nothing from the run"):
                dead.step(np.zeros(2))


def test_a_refused_action_fails_the_run_with_its_cause(served, policy):
    with joined(*served, rover_suite(), limits=grape_client.Limits(-0.1, 0.1, None, clip=False)):
        with pytest.raises(grape.GrapeError, match=r"'x' was 0\.\d+, beyond the limit of 0\.1"):
            grape.evaluate(policy, suite="far-rover", episodes=1)
        with opened() as env, pytest.raises(grape.GrapeError, match="isn't finite"):
            env.step(np.array([np.nan, 0]))


def test_what_the_robots_token_may_declare(served):
    declared = rover_suite().declaration()
    assert post(served, "/simulators", declared).status_code == 201
    for change, status, cause in [
        ({"name": "tabletop"}, 409, "built in"),
        ({"name": "own_environment:SUITE"}, 422, "name: String should match"),
        ({"tolerance": 1}, 409, "declared 'far-rover' differently"),
        ({"name": "twice", "tasks": declared["tasks"] * 2}, 422, "a name of its own"),
        ({"name": "split", "splits": ["other"]}, 422, "must include 'in-domain'"),
        ({"name": "x" * 2**20}, 413, "limit of 1 MB"),
    ]:
        reply = post(served, "/simulators", declared | change)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (status, True)
    assert post(served, "/bookings", {"suite": "far-rover", "digest": "", "count": 1}).status_code == 403
    assert find_suite("far-rover").tolerance == 1e-4
