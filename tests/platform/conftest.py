"""Each test here runs on both sizes, against real services in processes of their own."""

import harness
import pytest
import stack
from fake_hub import serve_hub
from fake_models import serve_models


@pytest.fixture(scope="package")
def hub():
    with serve_hub() as served:
        yield served


@pytest.fixture(scope="package")
def models():
    with serve_models() as served:
        yield served


@pytest.fixture(scope="package", params=harness.SIZES)
def platform(request, tmp_path_factory, hub, models, base):
    if request.param == "full" and (missing := stack.missing_programs()):
        pytest.skip(f"the full size needs {', '.join(missing)}; `make servers` installs them")
    from grape_vla.policies.builtin.text import embed
    from grape_vla.vision.features import _model

    embed(["cached"]), _model()  # The services can reach only the fake hub.
    variables = harness.ROVER | models.variables
    variables |= {"GRAPE_LEASE": "6", "GRAPE_MAX_LOADED": "4", "HF_ENDPOINT": hub.url}
    with harness.platform(request.param, tmp_path_factory.mktemp(request.param), **variables) as running:
        yield running


@pytest.fixture(scope="package")
def finished(platform):
    """A run of two iterations, which no test changes."""
    run = platform.settled(platform.ask("POST", "/runs", platform.rover(iterations=2))["id"])
    assert run["status"] == "succeeded", run["error"]
    return run


@pytest.fixture
def paused(platform):
    run = platform.settled(platform.ask("POST", "/runs", platform.rover(review=True))["id"])
    assert run["status"] == "paused", run["error"]
    return run
