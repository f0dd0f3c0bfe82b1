import io

import av
import pytest
from paging import crowd


def listed(platform, run, **query):
    return platform.ask("GET", f"/runs/{run['id']}/trajectories", **{"limit": 1000} | query)


@pytest.mark.parametrize("sort", ["id", "-id", "reward", "-reward", "cost", "-cost", "steps", "-steps"])
def test_pages_join_up_to_the_sorted_whole(platform, finished, sort):
    whole = listed(platform, finished)["items"]
    pages = [listed(platform, finished, sort=sort, limit=25, offset=at) for at in range(0, 125, 25)]
    wanted = sorted(whole, key=lambda each: (each[sort.lstrip("-")], each["id"]), reverse=sort[0] == "-")
    assert [each for page in pages for each in page["items"]] == wanted
    assert {page["total"] for page in pages} == {2 * 8 * 6}


def test_filters_and_their_totals_agree_with_the_rows(platform, finished):
    whole = listed(platform, finished)["items"]
    middle = sorted(each["cost"] for each in whole)[70]
    for query, keeps in [
        ({"collided": True}, lambda each: each["collided"]),
        ({"iteration": 2, "collided": False}, lambda each: each["iteration"] == 2 and not each["collided"]),
        (
            {"success": True, "policy": finished["base"]},
            lambda each: each["success"] and each["iteration"] == 1,
        ),
        ({"start": whole[0]["start"], "task": "dock"}, lambda each: each["start"] == whole[0]["start"]),
        ({"min_cost": middle}, lambda each: each["cost"] >= middle),
        (
            {"max_cost": middle, "iteration": 1},
            lambda each: each["cost"] <= middle and each["iteration"] == 1,
        ),
    ]:
        wanted = list(filter(keeps, whole))
        assert 0 < len(wanted) < len(whole)
        assert listed(platform, finished, **query) == {"items": wanted, "total": len(wanted)}
    assert platform.api.get(f"/runs/{finished['id']}/trajectories?task=dok").status_code == 422


@pytest.mark.parametrize(("use", "extra"), [("training", 0), ("evaluation", 1)])
def test_a_video_has_every_step_and_answers_ranges(platform, finished, use, extra):
    trajectory = listed(platform, finished, use=use)["items"][0]
    url = platform.urls["api"] + trajectory["video"]
    part, whole = platform.api.get(url, headers={"Range": "bytes=10-99"}), platform.api.get(url)
    assert (part.status_code, part.content) == (206, whole.content[10:100])
    for bad in ("bytes=50-10", "bytes=99999999-"):
        refused = platform.api.get(url, headers={"Range": bad})
        assert (refused.status_code, refused.json()["error"]["code"]) == (416, "invalid")
        assert refused.headers["content-range"] == f"bytes */{len(whole.content)}"
    assert whole.headers["content-type"] == "video/mp4"
    with av.open(io.BytesIO(whole.content)) as video:
        assert len(list(video.decode(video=0))) == trajectory["steps"] + extra


def test_a_draft_ranks_again_and_stores_nothing(platform, finished):
    path, before = f"/runs/{finished['id']}/rescore", listed(platform, finished)
    same = platform.ask("POST", path, {"objective": finished["objective_version"]})
    assert {each["id"]: each["reward"] for each in same["items"]} == {
        e["id"]: e["reward"] for e in before["items"]
    }

    wet = {"expression": "min(distance(rover, obstacle))", "at_most": 0}
    draft = {"prompt": "Splash.", "stages": [{"name": "drive", "costs": [wet]}]}
    page = platform.ask("POST", path, {"objective": draft, "iteration": 1}, limit=5)
    assert (page["total"], len(page["items"])) == (8, 5 * 6)
    dry, splashed = ([each for each in page["items"] if each["collided"] is hit] for hit in (False, True))
    rivals = [
        (a, b) for a in dry for b in splashed if a["start"] == b["start"] and a["success"] and b["success"]
    ]
    assert rivals
    assert all(a["stored_reward"] > b["stored_reward"] and a["r_ext"] < b["r_ext"] for a, b in rivals)
    assert listed(platform, finished) == before


def test_many_clients_at_once_get_no_error(platform, finished):
    assert set(crowd(platform, f"/runs/{finished['id']}/trajectories", clients=50, queries=[{}] * 3)) == {200}


def test_each_edit_of_an_objective_is_a_version(platform):
    cost = {"expression": "max(speed(gripper))", "at_most": 0.4}
    first, second = (
        platform.ask("POST", "/objectives", {"name": "slow", "prompt": prompt, "costs": [cost]})
        for prompt in ("Slowly.", "<b>Slower</b>, é.")
    )
    versions = platform.ask("GET", "/objectives/slow/versions")["items"]
    assert all(each.pop("saved_at") for each in versions)
    assert versions == [second, first]
    assert platform.ask("GET", f"/objectives/{first['version']}") == first
    names = {each["name"]: each["version"] for each in platform.ask("GET", "/objectives")["items"]}
    assert names["slow"] == second["version"]
    assert platform.ask("GET", f"/objectives/{names['safety']}")["name"] == "safety"
    plan = platform.ask("GET", "/objectives/slow/plans", task="slide")["plans"]["slide"]
    assert all(stage["costs"][-1]["at_most"] == 0.4 for stage in plan["stages"])

    for change, status in [
        ({"name": "safety"}, 409),
        ({"costs": [cost | {"expression": "speed(nose)"}]}, 422),
    ]:
        reply = platform.api.post(
            "/objectives", json={"name": "slow", "prompt": "x", "costs": [cost]} | change
        )
        assert reply.status_code == status
    assert platform.ask("GET", "/objectives/slow") == second


def test_a_filter_takes_any_name_of_a_policy(platform, finished):
    by_id, by_run = (
        listed(platform, finished, use="evaluation", policy=finished[key]) for key in ("policy", "id")
    )
    assert (by_run, by_run["total"]) == (by_id, 8)


@pytest.mark.parametrize(
    ("ending", "status", "cause"),
    [
        ("/trajectories?sucess=true", 422, "Did you mean 'success'"),
        ("/trajectories?page=2", 422, "offset, limit"),
        ("/trajectories?policy=nope", 404, "Unknown policy"),
        ("/trajectories/", 404, "no route GET"),
        ("/cancel", 405, "no route GET"),
    ],
)
def test_a_slip_in_a_url_is_never_answered_with_data(platform, finished, ending, status, cause):
    reply = platform.api.get(f"/runs/{finished['id']}{ending}")
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]
