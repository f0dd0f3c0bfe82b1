import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psutil
from harness import wait_for

from grape_app.supervisor import free_ports

GRAPE = Path(sys.executable).with_name("grape")


@contextmanager
def up(*options):
    (port,) = free_ports([0])
    command, variables = (
        [GRAPE, "up", "--port", str(port), *options],
        {"GRAPE_TOKEN": "mine", "GRAPE_WORKERS": "1"},
    )
    api = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}/api", headers={"Authorization": "Bearer mine"}, trust_env=False
    )
    with psutil.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True) as process, api:
        try:
            banner = until(process, "Ctrl-C")
            assert "mine" not in banner
            key = re.search(rf"http://127.0.0.1:{port}/#key=(\S+)", banner)[1]
            assert api.post("/session", headers={"Authorization": f"Bearer {key}"}).is_success
            yield process, api
        finally:
            if process.poll() is None:
                process.terminate()


def until(process, start):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if line.startswith(start):
            return "".join(lines)
    raise AssertionError("".join(lines))


def alive(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_it_stops_cleanly_in_mid_run_and_the_run_goes_on_at_the_next_start(home):
    small = {
        "objective": "completion",
        "tasks": ["slide"],
        "iterations": 1,
        "groups": 4,
        "training": {"max_batches": 16},
        "episodes": 2,
        "gate": {"starts": 4},
    }
    with up() as (process, api):
        run_id = api.post("/runs", json=small).json()["id"]
        wait_for(lambda: api.get(f"/runs/{run_id}").json()["status"] == "running")
        second = subprocess.run([GRAPE, "up", "--port", "0"], capture_output=True, text=True)
        assert "already running" in second.stderr
        children = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), alive(children)) == (0, [])

    with up("--first-run") as (process, api):
        shown = until(process, "Ctrl-C")
        assert f"{run_id} (completion, succeeded" in shown
        assert "2 paired episodes" in shown
        assert (home / "videos" / f"{run_id}.mp4").exists()
        assert api.get("/runs").json()["total"] == 1
        children = process.children(recursive=True)
        (served,) = (each for each in process.children() if "api" in each.cmdline())
        assert not [each.path for each in served.memory_maps() if "libtorch" in each.path]
        process.kill()
        wait_for(lambda: not alive(children), 60)
    assert "Traceback" not in "".join(path.read_text() for path in (home / "logs").iterdir())


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = subprocess.run([GRAPE, "up", "--port", port], capture_output=True, text=True)
    assert result.returncode == 1
    assert f"port {port}: Address already in use" in result.stderr


def test_spare_ports_are_distinct_free_and_not_ones_that_connections_take():
    first, second = free_ports([0, 0])
    with socket.create_server(("127.0.0.1", first)):
        ports = free_ports([0, second, 0])
    assert ports[1] == second and len({first, *ports}) == 4
    assert max(ports) < 32768
