import re
import subprocess
import sys

import pytest
from harness import EXAMPLES, wait_for
from playwright.sync_api import expect

from grape_app.credentials import Secret
from grape_vla.objectives import load_objective


def settled(services, request):
    return services.settled(services.ask("POST", "/runs", request)["id"])


@pytest.fixture(scope="module")
def finished(services):
    return settled(services, services.rover(iterations=2, groups=12, episodes=12))


@pytest.fixture(scope="module")
def tabletop(services):
    small = {"tasks": ["pick-place"], "iterations": 1, "groups": 4, "review": True}
    return settled(services, {"objective": "safety"} | small)


def labels_of(services, run):
    return [each["label"] for each in services.ask("GET", f"/runs/{run['id']}/labels")["items"]]


def test_an_expression_is_completed_checked_kept_and_saved_as_a_version(page, services, audit, tmp_path):
    cost = {"name": "pace", "expression": "max(speed(gripper))", "at_most": 0.5}
    services.ask("POST", "/objectives", {"name": "slow v1.2", "prompt": "Slowly.", "costs": [cost]})
    page.goto("/objectives/slow%20v1.2")
    field = page.get_by_role("textbox", name="Expression of pace")
    field.press("ControlOrMeta+a")
    field.press_sequentially("max(speed(objct))")
    expect(page.get_by_role("alert")).to_contain_text("Unknown keypoint 'objct'")
    expect(page.locator(".cm-lintRange-error")).to_have_text("objct")
    field.press("ControlOrMeta+a")
    field.press("Delete")
    field.press_sequentially("max(height(obj")
    expect(page.get_by_role("option", name="object")).to_be_visible()
    page.get_by_role("option", name="object").click()
    expect(page.get_by_text("The maximum of the object's height is at most 50 cm.")).to_be_visible()

    page.reload()
    expect(field).to_have_text("max(height(object))")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Unsaved edits")).to_have_count(0)
    page.get_by_role("link", name="Versions (2)").click()
    expect(page.locator("del")).to_have_text("- expression: max(speed(gripper))")
    expect(page.locator("ins")).to_have_text("- expression: max(height(object))")
    with page.expect_download() as download:
        page.get_by_role("link", name="YAML").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert load_objective(file).version == services.ask("GET", "/objectives/slow v1.2")["version"]
    audit()


def test_filters_order_and_selection_survive_a_reload(page, services, finished, audit):
    page.goto(f"/runs/{finished['id']}/trajectories")
    page.get_by_label("Outcome").select_option("Success")
    page.get_by_role("button", name="Cost", exact=True).click()
    query = {"success": True, "sort": "-cost", "limit": 1000}
    wanted = services.ask("GET", f"/runs/{finished['id']}/trajectories", **query)["items"]
    listed = page.get_by_role("listbox")
    expect(listed.get_by_role("option").first.locator("span").first).to_have_text(str(wanted[0]["id"]))
    listed.press("End")
    expect(page).to_have_url(re.compile(f"selected={wanted[-1]['id']}$"))
    assert listed.get_by_role("option").count() < 50 < len(wanted)

    page.reload()
    expect(page.get_by_text(f"{len(wanted)} trajectories")).to_be_visible()
    expect(listed.get_by_role("option", selected=True)).to_be_in_viewport()
    group = services.ask("GET", f"/trajectories/{wanted[-1]['id']}/group")["attempts"]
    expect(page.get_by_role("link", name="Attempt")).to_have_text([f"Attempt {each['id']}" for each in group])
    page.get_by_role("button", name="Play").click()
    wait_for(lambda: page.locator("video").last.evaluate("video => !video.paused && video.currentTime"), 60)
    page.get_by_role("slider", name="Step").fill("0")
    page.get_by_role("slider", name="Step").fill("3")
    for video in page.locator("video").all():  # The rover takes five steps a second.
        wait_for(lambda video=video: int(5 * video.evaluate("video => video.currentTime")) == 3, 60)
    audit()
    listed.press("Enter")
    expect(page.get_by_text("Seen from above")).to_be_visible()


def test_a_violation_leads_to_its_frame_and_corrections_are_stored(page, services, tabletop, audit):
    attempt = services.ask("GET", f"/runs/{tabletop['id']}/trajectories", collided=True, success=True)[
        "items"
    ][0]
    page.goto(f"/trajectories/{attempt['id']}?step=0&view=policy")
    step = attempt["breach"] + 1
    page.get_by_role("button", name=f"At step {step}, anything touches").click()
    expect(page).to_have_url(re.compile(f"step={step}&"))
    page.reload()
    expect(page.get_by_role("slider", name="Step")).to_have_value(str(step))
    x, _ = services.ask("GET", f"/trajectories/{attempt['id']}/overlay")["keypoints"]["gripper"][step]
    mark = page.locator(".mark", has_text="gripper")
    wait_for(lambda: mark.evaluate("mark => parseFloat(mark.style.left)") == pytest.approx(100 * x), 60)

    page.get_by_role("slider", name="Step").fill("2")
    page.get_by_role("button", name="End reach at step 2").click()
    expect(page.get_by_role("row", name="reach").first).to_contain_text("0 to 2")
    page.get_by_role("button", name="Failure").click()
    expect(page.get_by_role("button", name="Undo correction")).to_have_count(2)
    assert labels_of(services, tabletop) == [
        {"kind": "boundary", "trajectory": attempt["id"], "stage": "reach", "end": 2},
        {"kind": "outcome", "trajectory": attempt["id"], "success": False},
    ]
    audit()


def test_undo_goes_back_through_every_verdict(page, services):
    run = settled(services, services.rover(review=True))
    first, second = services.ask("GET", f"/runs/{run['id']}/pairs", limit=2)["items"]
    agreed = {"kind": "pair", "chosen": first["chosen"], "rejected": first["rejected"], "discard": False}
    page.goto(f"/runs/{run['id']}/pairs")
    for key, shown in [("a", first), ("ArrowLeft", second), ("d", first)]:
        expect(page.get_by_role("link", name="Attempt")).to_have_text(
            [f"Attempt {shown[side]}" for side in ("chosen", "rejected")]
        )
        page.keyboard.press(key)
    for labels in ([agreed | {"discard": True}], [agreed]):
        wait_for(lambda labels=labels: labels_of(services, run) == labels, 60)
        page.keyboard.press("u")
    wait_for(lambda: not labels_of(services, run), 60)
    expect(page).to_have_url(re.compile("pair=1$"))

    expect(page.get_by_role("region", name="Closest calls")).not_to_contain_text("…")
    page.keyboard.type("asdas")  # As fast as keys can come, each is for a pair of its own.
    wait_for(lambda: len(labels_of(services, run)) == 5, 60)
    assert [each["discard"] for each in labels_of(services, run)] == [False, False, True, False, False]


def test_a_run_is_extended_cancelled_and_resumed_through_a_restart_of_the_api(
    page, services, expected_errors
):
    run = settled(services, services.rover(review=True))
    page.goto(f"/runs/{run['id']}")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()

    expected_errors.append("net::ERR_")
    with services.supervisor.holding_off():
        services.supervisor.processes["api"].kill()
        services.supervisor.processes["api"].wait()
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        page.get_by_role("link", name="Trajectories", exact=True).click()
    expect(page.get_by_text("48 trajectories")).to_be_visible()
    expect(page.get_by_text("Reconnecting")).to_have_count(0)

    for button in ("Resume", "Train on these pairs"):
        page.get_by_role("button", name=button).click()
    expect(page.get_by_text("Succeeded")).to_be_visible()
    for button in ("One more iteration", "Add it"):
        page.get_by_role("button", name=button).click()
    expect(page.get_by_text("96 trajectories")).to_be_visible()


def test_a_failed_run_shows_its_cause(page, services, audit):
    objective = services.rover()["objective"] | {"limits": [{"never": "tilt(rover) > 5"}]}
    page.goto(f"/runs/{settled(services, services.rover(objective=objective))['id']}")
    expect(page.get_by_role("alert")).to_contain_text("tilt(rover)")
    expect(page.get_by_role("list", name="Log")).to_contain_text("Failed while ranking")
    audit()


def test_versions_are_compared_deployed_called_and_rolled_back(page, services, finished, audit, tmp_path):
    page.goto(f"/runs/{finished['id']}")
    expect(page.get_by_role("application", name="Collisions")).to_be_visible()
    audit()
    first = finished["iterations"][0]["candidate"]
    for version in (finished["base"], first):
        page.goto(f"/policies?version={version}")
        page.get_by_role("button", name="Deploy", exact=True).click()
        page.get_by_label("Alias").press("Enter")
        expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("pre")).to_contain_text('"production"')
    use = "import own_environment as e; seen, _ = e.RoverEnv().reset(seed=0)\n"
    use += "print(version, len(act(seen['images'], seen['proprio'], 'go')))"
    (tmp_path / "robot.py").write_text(page.locator("pre").inner_text() + use)
    variables = {
        "GRAPE_ROBOT_TOKEN": services.settings.secret(Secret.ROBOT_TOKEN),
        "PYTHONPATH": str(EXAMPLES),
    }
    said = subprocess.run(
        [sys.executable, tmp_path / "robot.py"], env=variables, capture_output=True, text=True
    )
    assert said.stdout == f"{first} 2\n", said.stderr
    audit()

    page.get_by_role("button", name="Roll back production").click()
    page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    wait_for(lambda: services.ask("GET", "/policies/production")["id"] == finished["base"], 60)

    page.goto(f"/policies/compare?a={first}&b={finished['base']}&episodes=8")
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("region", name="Start by start")).to_be_visible()
    (evaluation,) = services.ask("GET", "/evaluations")["items"]
    assert (evaluation["against"], evaluation["policy"]) == (first, finished["base"])
    audit()


def test_lists_missing_things_and_signing_in_by_token(page, services, finished, audit, expected_errors):
    for path, text in [
        ("/runs", finished["id"]),
        ("/objectives", "efficiency"),
        ("/nowhere", "no such page"),
    ]:
        page.goto(path)
        expect(page.get_by_role("main")).to_contain_text(text)
        audit()
    expected_errors.append("status of 40[14]")
    for path in ("/runs/run-0", "/trajectories/999999", "/objectives/none"):
        page.goto(path)
        expect(page.get_by_role("alert")).to_contain_text("Unknown")

    page.goto("/runs")
    page.get_by_role("button", name="Sign out").click()
    for token, text in [("wröng", "not this platform's token"), (f" {services.token} ", finished["id"])]:
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text(text)
