"""The client against a scripted service, which misbehaves as the real one won't."""

import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import grape_client as grape

SPEC = grape.ActionSpec(("x", "y"), ("m", "m"), rate=10)
SEEN = {"images": {"top": np.zeros((2, 2, 3), np.uint8)}, "proprio": np.zeros(1)}
DROP, STALL = "drop the connection", "never answer"
RESET = {"number": 1, "order": {"kind": "reset", "task": "go", "split": "in-domain", "seed": 7}}


def step(number, action):
    return {"number": number, "order": {"kind": "step", "action": action}}


def decided(action):
    return {"decisions": [{"action": action}]}


class Arm:
    def __init__(self):
        self.did = []

    def reset(self, seed):
        self.did.append(f"reset {seed}")
        return SEEN, {"success": False, "keypoints": {"hand": np.zeros(3)}}

    def step(self, action):
        self.did.append(action.tolist())
        return SEEN, 0, False, False, {"success": np.False_, "keypoints": {"hand": [len(self.did), 0, 0]}}

    def stop(self):
        self.did.append("stop")


class Scripted(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        server, reply = self.server, {"id": "one", "policy": "policy-1"}
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.heard.setdefault(self.path.rpartition("/")[2], []).append(body)
        if self.path.endswith(("/turn", "/actions")):
            if not server.script:
                server.ended.set()
            reply = server.script.pop(0) if server.script else {"number": 0, "order": None}
        if reply in (DROP, STALL):
            server.ended.wait(30 * (reply == STALL))
            self.close_connection = True
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(data := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(data)

    do_PUT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.heard, server.ended, server.arm = {}, threading.Event(), Arm()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.ended.set()
        server.shutdown()


def play(service, *script, limits=None, max_steps=9, **options):
    service.script = list(script)
    suite = grape.Suite("arm", [grape.Task("go", "go", lambda split: service.arm, ["hand"], max_steps)], SPEC)
    grape.join(suite, limits or grape.Limits(-1, 1, None), service.url, "t", until=service.ended, **options)
    return service.arm.did


def refusals(service):
    return [turn["refusal"] for turn in service.heard["turn"] if "refusal" in turn]


def test_actions_are_clipped_and_end_with_the_tasks_steps(service):
    limits = grape.Limits([-1, 0], [1, 0.5], None)
    script = RESET, step(2, [3, 3]), step(3, [0.25, -3]), step(4, [1, 0])
    assert play(service, *script, limits=limits, max_steps=2) == ["reset 7", [1, 0.5], [0.25, 0], "stop"]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ([float("nan"), 0], "2 finite numbers"),
        ([0, float("inf")], "2 finite numbers"),
        ([0], "2 finite numbers"),
        (["up", 0], "2 finite numbers"),
        ([0, 1.5], "'y' was 1.5, beyond the limit of 1"),
    ],
)
def test_an_unsafe_action_stops_the_episode(service, action, cause):
    limits = grape.Limits(-1, 1, None, clip=False)
    assert play(service, RESET, step(2, action), step(3, [0, 0]), limits=limits) == ["reset 7", "stop"]
    assert cause in refusals(service)[0]["cause"]
    assert refusals(service)[0]["passing"] is False


def test_a_retry_repeats_the_report_and_never_the_motion(service):
    script = RESET, step(2, [1, 0]), DROP, step(2, [1, 0]), RESET, step(3, [0, 1])
    assert play(service, *script) == ["reset 7", [1, 0], [0, 1], "stop"]
    first, again = service.heard["turn"][2:4]
    assert first == again
    assert first["report"]["keypoints"] == {"hand": [2, 0, 0]}


def test_the_robot_stops_without_waiting_for_a_late_action(service):
    assert play(service, RESET, STALL, step(2, [1, 0]), limits=grape.Limits(-1, 1, 0.3)) == [
        "reset 7",
        "stop",
    ]
    assert "`max_delay` of 0.3 s" in refusals(service)[0]["cause"]
    with pytest.raises(grape.LateAction):
        grape.Limits(-1, 1, 0.3).admit([0, 0], SPEC, delay=0.31)


def test_after_a_lost_connection_only_a_reset_moves_it_again(service):
    script = RESET, DROP, DROP, step(2, [1, 0]), dict(RESET, number=3), step(4, [0, 1])
    assert play(service, *script) == ["reset 7", "stop", "reset 7", [0, 1], "stop"]
    assert refusals(service) == [{"cause": "its connection was lost"}]


def test_a_client_that_is_terminated_stops_the_robot_first(service):
    service.arm.step = lambda action: signal.raise_signal(signal.SIGTERM)
    before = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        assert play(service, RESET, step(2, [1, 0])) == ["reset 7", "stop"]
    finally:
        assert signal.signal(signal.SIGTERM, before) == signal.SIG_DFL
    assert service.heard["leave"] == [{"id": "one", "cause": "it was stopped"}]


def test_it_gives_up_on_a_connection_that_stays_lost(service):
    with pytest.raises(grape.ConnectionLost, match=service.url):
        play(service, RESET, DROP, DROP, reconnect=0)
    assert service.arm.did == ["reset 7", "stop"]


@pytest.mark.parametrize(
    ("seen", "info", "cause"),
    [
        (SEEN, {"success": None}, "would pass for a failure"),
        (SEEN, {"success": False, "keypoints": {}}, "has no 'hand'"),
        (SEEN, {"success": False, "keypoints": {"hand": [np.nan] * 3}}, "finite numbers"),
        (dict(SEEN, images={"top": np.zeros((2, 2))}), Arm().reset(0)[1], "'top' gave float64"),
    ],
)
def test_a_report_that_cant_be_read_stops_it_and_tells_the_service(service, seen, info, cause):
    service.arm.reset = lambda seed: (seen, info)
    with pytest.raises(grape.ClientError, match=cause):
        play(service, RESET)
    assert service.arm.did == ["stop"]
    assert cause in service.heard["leave"][0]["cause"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: grape.Limits(1, -1), "at most"),
        (lambda: grape.Limits(np.nan, 1), "at most"),
        (lambda: grape.Limits([0, 0], [1, 1, 1]), "one length"),
        (lambda: grape.Limits(0, 1, max_delay=0), "above 0"),
        (lambda: grape.Episode(SPEC, grape.Limits([0] * 3, 1), print), "for 2 dimensions"),
        (lambda: grape.Episode(SPEC, grape.Limits(0, 1), print), "grape token --robot"),
        (
            lambda: grape.Episode(SPEC, grape.Limits(0, 1), print, url="127.0.0.1:1", token="t"),
            "must be like",
        ),
    ],
)
def test_a_mistake_in_the_set_up_is_named(make, cause):
    with pytest.raises(grape.ClientError, match=cause):
        make()


def episode(service, *script, max_delay=60):
    service.script = list(script)
    return grape.Episode(SPEC, grape.Limits(-1, 1, max_delay), service.arm.stop, url=service.url, token="t")


def test_a_deployed_policys_chunks_are_played_one_action_at_a_time(service):
    with episode(service, decided([[0.1, 0], [5, 0]]), DROP, decided([0.3, 0])) as acting:
        assert [acting.act(SEEN, "go")[0] for _ in range(3)] == [0.1, 1, 0.3]
        acting.report(success=True)
    assert {request["policy"] for request in service.heard["actions"]} == {"policy-1"}
    assert service.heard["one"] == [{"success": True, "collided": None, "steps": 3}]
    assert service.arm.did == ["stop"]


def test_the_rest_of_a_stale_chunk_is_dropped(service, monkeypatch):
    now = [0]
    monkeypatch.setattr("grape_client.episode.time.monotonic", lambda: now[0])
    with episode(service, decided([[0.1, 0], [0.2, 0]]), decided([0.3, 0])) as acting:
        acting.act(SEEN, "go")
        now[0] = 61
        assert acting.act(SEEN, "go")[0] == 0.3


@pytest.mark.parametrize(
    ("script", "max_delay", "error"),
    [
        ([decided([np.nan, 0])], 60, grape.UnsafeAction),
        ([STALL], 0.1, grape.LateAction),
        ([DROP, DROP], 60, grape.ConnectionLost),
    ],
)
def test_a_fault_stops_a_deployed_robot_for_the_rest_of_its_episode(service, script, max_delay, error):
    acting = episode(service, *script, decided([0, 0]), max_delay=max_delay)
    with pytest.raises(error):
        acting.act(SEEN, "go")
    assert service.arm.did == ["stop"]
    with pytest.raises(grape.ClientError, match="has stopped"):
        acting.act(SEEN, "go")
