import time
from collections import Counter
from unittest.mock import patch

import httpx2
import pytest

from grape_app.web.guard import sign_in_link


def attempts_of(platform, run, **query):
    return platform.ask("GET", f"/runs/{run['id']}/trajectories", limit=1000, **query)["items"]


def moves(platform, run, objective):
    """From a full scoring: each attempt's rank under the run's objective, and under this one."""
    items = platform.ask("POST", f"/runs/{run['id']}/rescore", {"objective": objective}, limit=1000)["items"]

    def rank(own, key):
        group = (
            each for each in items if (each["iteration"], each["start"]) == (own["iteration"], own["start"])
        )
        return 1 + sum(each[key] > own[key] for each in group)

    return {each["id"]: (rank(each, "stored_reward"), rank(each, "reward")) for each in items}


@pytest.mark.parametrize("expression", ["min(distance(rover, obstacle))", "min(1 / max(y(rover), 0))"])
def test_a_preview_ranks_as_a_full_scoring_does_and_follows_labels(platform, paused, expression):
    draft = platform.rover()["objective"] | {"limits": []}
    draft["stages"][0]["costs"][0]["expression"] = expression
    for threshold in (0.4, 30, 30):
        draft["stages"][0]["costs"][0]["at_least"] = threshold
        preview = platform.ask("POST", f"/runs/{paused['id']}/preview", {"objective": draft})
        expected = moves(platform, paused, draft)
        shown = {
            each["id"]: (each["was"], each["rank"])
            for group in preview["groups"]
            for each in group["attempts"]
        }
        assert shown == expected
        assert preview["rose"] == sum(now < was for was, now in expected.values()) > 0
        assert preview["fell"] == sum(now > was for was, now in expected.values())
        best = attempts_of(platform, paused, sort="-reward")[0]
        platform.ask("POST", "/labels", {"kind": "outcome", "trajectory": best["id"], "success": False})


def test_terms_add_up_and_a_swapped_pair_keeps_its_place(platform, paused):
    path = f"/runs/{paused['id']}/pairs"
    before = platform.ask("GET", path, limit=1000)["items"]
    for pair in before[:6]:
        label = {"kind": "pair", "chosen": pair["rejected"], "rejected": pair["chosen"], "discard": False}
        platform.ask("POST", "/labels", label)
        versus = platform.ask("GET", f"/trajectories/{pair['rejected']}/versus/{pair['chosen']}")
        assert (versus["better"]["id"], versus["label"]["label"], versus["frozen"]) == (
            pair["chosen"],
            label,
            False,
        )
    after = platform.ask("GET", path, limit=1000)["items"]
    assert [{p["chosen"], p["rejected"]} for p in after] == [{p["chosen"], p["rejected"]} for p in before]
    group = platform.ask("GET", f"/trajectories/{before[0]['chosen']}/group")["attempts"]
    totals = [sum(each["terms"].values()) for each in group]
    assert totals == pytest.approx([each["reward"] for each in group])
    assert totals == sorted(totals, reverse=True)
    assert platform.api.get(f"/trajectories/{group[0]['id']}/versus/{group[0]['id']}").status_code == 422


def test_a_course_has_the_stored_stages_and_breach(platform, finished):
    attempt = attempts_of(platform, finished, collided=True)[0]
    course = platform.ask("GET", f"/trajectories/{attempt['id']}/course")
    assert course["stages"] == attempt["stages"]
    assert course["limits"][0]["broken"][0] == attempt["breach"] + 1
    assert platform.ask("GET", f"/trajectories/{attempt['id']}/overlay") == {"keypoints": None}


@pytest.mark.parametrize("key", ["task", "iteration", "success", "collided"])
def test_trajectories_sort_by_what_they_filter_by(platform, finished, key):
    values = [each[key] for each in attempts_of(platform, finished, sort=f"-{key}")]
    assert values == sorted(values, reverse=True)


@pytest.mark.parametrize("measure", ["success", "collision"])
def test_fixed_and_broken_starts_are_those_of_the_evaluation(platform, finished, measure):
    before, after = (
        {
            each["start"]: each["success"] if measure == "success" else not each["collided"]
            for each in attempts_of(platform, finished, use="evaluation", policy=finished[side])
        }
        for side in ("base", "policy")
    )
    kinds = {start: {1: "fixed", -1: "broken", 0: "same"}[after[start] - before[start]] for start in before}
    for change in ("fixed", "broken", "same"):
        page = platform.ask("GET", f"/runs/{finished['id']}/starts", measure=measure, change=change)
        starts = [(each["before"]["start"], each["after"]["start"]) for each in page["items"]]
        assert starts == [(start, start) for start in sorted(kinds) if kinds[start] == change]
        assert page[change] == Counter(kinds.values())[change]


def test_review_can_be_turned_off_and_on(platform, paused):
    path = f"/runs/{paused['id']}"
    platform.ask("PUT", f"{path}/review", {"review": False})
    assert platform.settled(paused["id"])["status"] == "succeeded"
    assert platform.ask("PUT", f"{path}/review", {"review": True})["status"] == "succeeded"
    platform.ask("POST", f"{path}/iterations")
    run = platform.settled(paused["id"])
    assert (run["status"], run["progress"]["iteration"]) == ("paused", 2)
    phases = [line["phase"] for line in platform.ask("GET", f"{path}/log")["items"]]
    assert phases == ["rank", "rollout", "evaluate", "gate", "train", "rank", "rollout"]


def test_an_estimate_goes_by_earlier_runs_and_launches_nothing(platform, finished):
    runs = platform.ask("GET", "/runs")["total"]
    short, long = (platform.ask("POST", "/runs/estimate", platform.rover(iterations=n)) for n in (2, 20))
    assert (short["basis"], short["attempts"]) == ("earlier runs", len(attempts_of(platform, finished)))
    assert 0 < 5 * short["seconds"] < long["seconds"]
    one_epoch = (platform.rover(training={"max_epochs": 1, "max_batches": n}) for n in (100, 10_000))
    assert len({platform.ask("POST", "/runs/estimate", each)["seconds"] for each in one_epoch}) == 1
    assert (
        platform.api.post("/runs/estimate", json=platform.rover(groups=5000, group_size=64)).status_code
        == 422
    )
    assert platform.ask("GET", "/runs")["total"] == runs


def test_pages_are_public_and_a_links_key_only_signs_in_and_only_for_a_day(platform):
    def key(days_ago=0, token=platform.token):
        with patch("time.time", return_value=time.time() - days_ago * 86400):
            return sign_in_link("", token).partition("=")[2]

    with httpx2.Client(base_url=platform.urls["api"], trust_env=False) as browser:
        page = browser.get("/objectives/v1.2", headers={"Accept": "text/html"})
        assert 'id="root"' in page.text
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert browser.get("/%2e%2e/app.py").status_code == 404
        stretched = "9" + key()
        for path, given in [
            ("session", key(1.1)),
            ("session", key(token="other")),
            ("session", stretched),
            ("runs", key()),
        ]:
            assert (
                browser.post(f"/api/{path}", headers={"Authorization": f"Bearer {given}"}).status_code == 401
            )
        assert (
            browser.post("/api/session", headers={"Authorization": f"Bearer {key(0.9)}"}).status_code == 204
        )
        assert browser.get("/api/runs").status_code == 200
        browser.delete("/api/session")
        assert browser.get("/api/runs").status_code == 401
