import json
import re
import stat

import httpx2
import own_environment as rover
import psutil
import pytest

from grape_app.credentials import Secret
from grape_vla.policies import BASE

SERVICES = {"api": "/api", "policy": "", "scorer": "", "trainer-1": ""}
FOR_ROBOTS = ("/v1/actions", "/v1/episodes", "/v1/simulators")


def routes(platform, service):
    prefix = SERVICES[service]
    paths = platform.client(service).get(f"{prefix}/openapi.json").json()["paths"]
    named = [(method, re.sub("{.*?}", "1", path)) for path, methods in paths.items() for method in methods]
    return [*named, ("get", f"{prefix}/openapi.json")]


@pytest.mark.parametrize("service", SERVICES)
def test_every_route_but_health_needs_the_token_and_robots_only_act_and_report(platform, service):
    robot = platform.client(service, token=platform.settings.secret(Secret.ROBOT_TOKEN))
    stranger, guesser = platform.client(service), platform.client(service, token=platform.token[:-1])
    del stranger.headers["authorization"]
    for method, path in routes(platform, service):
        statuses = [client.request(method, path).status_code for client in (stranger, guesser, robot)]
        if path.endswith("/health"):
            assert statuses == [200] * 3
        else:
            assert statuses == [401, 401, 422 if path.startswith(FOR_ROBOTS) else 403], path


@pytest.mark.parametrize("service", SERVICES)
def test_other_hosts_and_origins_are_refused(platform, service):
    client, path = platform.client(service), f"{SERVICES[service]}/metrics"
    assert "grape_request_seconds" in client.get(path, headers={"Origin": platform.urls[service]}).text
    for name, value in [
        ("Host", "attacker.test"),
        ("Host", "localhost.attacker.test"),
        ("Origin", "http://attacker.test"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ]:
        assert client.get(path, headers={name: value}).json()["error"]["code"] == "forbidden"


def test_a_cookie_stands_for_the_token_on_its_own_origin_only(platform):
    cookie = platform.client("api").post("/api/session").headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert platform.token not in cookie
    with httpx2.Client(headers={"Cookie": cookie.partition(";")[0]}, trust_env=False) as browser:
        url = f"{platform.urls['api']}/api/suites"
        assert browser.get(url).status_code == 200
        assert browser.get(url, headers={"Sec-Fetch-Site": "same-site"}).status_code == 401
        assert browser.get(f"{platform.urls['policy']}/metrics").status_code == 401


@pytest.mark.parametrize(
    "change",
    [{"objective": str(rover.OBJECTIVE)}, {"policy": str(BASE)}, {"suite": "this:s"}, {"dataset": "/tmp"}],
)
def test_a_request_cannot_name_a_path_or_a_class(platform, change):
    assert platform.api.post("/runs", json=platform.rover() | change).status_code in (404, 422)


@pytest.mark.parametrize("request_", [{"hub_id": "/tmp"}, {"hub_id": "../up"}, {"path": "/tmp"}])
def test_an_import_cannot_name_a_path(platform, request_):
    assert platform.api.post("/datasets", json=request_).status_code == 422


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: b" " * (2 << 20), 413, "1 MB"),
        (lambda: iter([b" " * (1 << 19)] * 3), 413, "1 MB"),
        (lambda: b"[" * 100_000, 422, "recursion limit"),
        (lambda: b'{"objective": "\\ud800"}', 422, "not valid JSON"),
        (lambda: b'{"objective": "safety", "training": {"beta": NaN}}', 422, "not valid JSON"),
    ],
)
def test_a_body_past_a_limit_is_refused(platform, body, status, cause):
    reply = platform.api.post("/runs", content=body())
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


def test_all_of_it_listens_on_loopback(platform):
    listening = {
        name: {
            each.laddr.ip for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"
        }
        for name, process in platform.supervisor.processes.items()
        if process.poll() is None
    }
    assert len(listening) == (8 if platform.size == "full" else 5)
    assert all(addresses - {"::1"} == {"127.0.0.1"} for addresses in listening.values()), listening


def test_secrets_are_private_and_in_no_log_or_command_line(platform, finished):
    platform.api.get(f"/runs?token={platform.token}")
    files = list(platform.settings.secrets_folder.iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    public = "".join(path.read_text() for path in platform.supervisor.logs.iterdir())
    public += " ".join(word for program in platform.supervisor.programs.values() for word in program.command)
    assert not [path.name for path in files if path.read_text().split()[-1] in public]


def test_logs_are_json_lines(platform, finished):
    logs = [(platform.supervisor.logs / f"trainer-{number}.log").read_text() for number in (1, 2)]
    entries = [json.loads(line) for log in logs for line in log.splitlines()]
    assert {entry["outcome"] for entry in entries if entry.get("run") == finished["id"]} == {"succeeded"}
