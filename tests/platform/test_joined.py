import own_environment as rover
import pytest
from joining import ACTIONS, WIDE, joined, rover_suite

import grape_client
from grape_app.credentials import Secret


def test_a_joined_suite_is_preflighted_aligned_and_shown_without_its_client(platform):
    robot = platform.urls["policy"], platform.settings.secret(Secret.ROBOT_TOKEN)
    small = {"groups": 1, "group_size": 4, "episodes": 1, "gate": {"starts": 1}, "review": True}
    with joined(*robot, rover_suite()):
        assert platform.ask("GET", "/suites")["items"][-1]["name"] == "far-rover"
        assert platform.api.get("/suites/far-rover/scene?task=dock").status_code == 404
        launched = platform.ask("POST", "/runs", platform.rover(suite="far-rover", **small))
        assert launched["progress"]["title"] == "Preflight"
        run = platform.settled(launched["id"])
        assert run["status"] == "paused", run["error"]
        assert platform.api.delete("/suites/far-rover").status_code == 409
        run = platform.settled(platform.ask("POST", f"/runs/{run['id']}/resume")["id"])
    assert run["status"] == "succeeded", run["error"]
    assert "Passed the preflight" in platform.ask("GET", f"/runs/{run['id']}/log")["items"][-1]["message"]
    assert platform.ask("GET", "/suites/far-rover/scene", task="dock")["image"].startswith("data:image/png")
    if platform.size == "embedded":  # Filming is alike in both.
        assert platform.api.get(run["video"].removeprefix("/api")).headers["content-type"] == "video/mp4"
    platform.ask("DELETE", f"/runs/{run['id']}")
    platform.ask("DELETE", "/suites/far-rover")
    assert platform.api.get("/suites/far-rover/scene?task=dock").status_code == 404


def test_a_robot_acts_through_the_client(platform, finished):
    robot = finished["policy"], platform.urls["policy"], platform.settings.secret(Secret.ROBOT_TOKEN)
    env, stops = rover.RoverEnv(), []
    seen, info = env.reset(seed=0)
    with grape_client.Episode(ACTIONS, WIDE, lambda: stops.append("stop"), *robot) as episode:
        while not info["success"] and episode.steps < 25:
            seen, *_, info = env.step(episode.act(seen, "drive to the dock"))
        episode.report(success=info["success"])
    reported = platform.ask("GET", f"/policies/{finished['policy']}/episodes")["items"]
    assert [(each["success"], each["steps"]) for each in reported if each["id"] == episode.id] == [
        (True, episode.steps)
    ]
    other = grape_client.ActionSpec(ACTIONS.names, ("m", "m"), ACTIONS.rate)
    with pytest.raises(grape_client.ClientError, match="aren't those that are needed"):
        grape_client.Episode(other, WIDE, lambda: stops.append("stop"), *robot).act(seen, "drive")
    assert stops == ["stop", "stop"]
