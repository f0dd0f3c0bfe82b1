import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# These groups start first, so that short ones are left to even out the workers' ends.
LONGEST = ("full", "embedded", "test_real_run", "dashboard", "test_process", "test_up", "test_models")


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip", action="store_true", help="For CI, which installs all that tests need."
    )


def group_of(item):
    size = getattr(item, "callspec", None) and item.callspec.params.get("platform")
    return "dashboard" if "services" in item.fixturenames else size or item.path.stem


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Under xdist, tests that share a platform, or else a file, stay together and in order."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    yield
    if hasattr(config, "workerinput"):
        places = {group: place for place, group in enumerate(LONGEST)}
        items.sort(key=lambda item: places.get(group_of(item), len(places)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and "samples" not in item.fixturenames and item.config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", f"It may not skip: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own store."""
    for name in [name for name in os.environ if name.startswith("GRAPE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GRAPE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def base():
    from grape_vla.policies import BASE, load_policy

    return load_policy(BASE)


@pytest.fixture
def grape(monkeypatch, capsys):
    from grape_cli.main import main

    monkeypatch.setenv("GRAPE_WORKERS", "1")

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["grape", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert bool(ended.value.code) == fails, err
        return err if fails else json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def samples():
    """Public datasets, which the repository doesn't hold."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not (folder / "expected.json").exists():
        pytest.skip("the sample datasets aren't in ../shared/samples")
    return folder
