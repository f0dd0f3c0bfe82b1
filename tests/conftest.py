import os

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
    if report.skipped and item.config.getoption("--fail-on-skip"):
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
