import json
import os
import shutil
import subprocess

import pytest
import stack


def config(*options):
    program = shutil.which("docker-compose", path=stack.search_path())
    if not program:
        pytest.skip("this needs docker-compose; `make servers` installs it")
    command = [program, "--env-file", os.devnull, *options, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=stack.ROOT).replace(b"$$", b"$"))["services"]


@pytest.mark.parametrize(
    "variables", [{}, {"GRAPE_WORKERS": "5", "GRAPE_QUEUES": "cpu", "GRAPE_HOSTS": "lab"}]
)
def test_the_native_stack_reads_the_file_as_compose_does(variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    theirs, ours = config(), stack.read_services(os.environ)
    assert theirs.keys() == ours.keys()
    for name, service in ours.items():
        for key in ("command", "entrypoint", "environment"):
            assert service.get(key) == theirs[name].get(key)
        assert service["depends_on"].keys() == theirs[name].get("depends_on", {}).keys()
        assert service.get("healthcheck", {}).get("test") == theirs[name].get("healthcheck", {}).get("test")
    assert int(ours["trainer"]["deploy"]["replicas"]) == theirs["trainer"]["deploy"]["replicas"]


def test_no_container_is_root_and_only_two_ports_are_published():
    services = config("--profile", "gpu", "--profile", "vllm-policy")
    assert services.keys() - config().keys() == {"vllm", "trainer-gpu", "vllm-policy"}
    published = {name: port["host_ip"] for name, each in services.items() for port in each.get("ports", ())}
    assert published == {"api": "127.0.0.1", "policy": "127.0.0.1"}
    for service in services.values():
        assert service["user"].startswith("999:")
        assert "healthcheck" in service or service["restart"] == "no"
