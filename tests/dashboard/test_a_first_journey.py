"""It needs an empty store, so this file's name sorts first."""

import re

from playwright.sync_api import expect

from grape_store.tables import RunRow

PROMPT = 'Stay away from the vase <img src=x onerror="alert()">'


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_from_an_empty_store_to_before_and_after(page, services, audit):
    expect(page.get_by_role("heading", name="Say what you want")).to_be_visible()
    assert "key=" not in page.url
    audit()

    press(page, "Write an objective", "link")
    page.get_by_role("link", name="completion").click()
    expect(page.get_by_text("Ends when the distance between the centres of")).to_be_visible()
    page.get_by_role("textbox", name="Prompt").fill(PROMPT)
    press(page, "Generate")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Save it as").fill("wary")
    for task in ("slide", "place-red", "place-blue"):
        dialog.get_by_label(task, exact=True).uncheck()
    audit()
    press(dialog, "Generate")
    expect(page.get_by_role("heading", name="wary", level=1)).to_be_visible()
    expect(page.get_by_role("textbox", name="Prompt")).to_have_value(PROMPT)
    expect(page.get_by_role("textbox", name="Expression of").first).to_contain_text("obstacle")

    press(page, "Sample attempts")
    preview = page.get_by_role("region", name="Preview")
    expect(preview).to_contain_text("0 rose and 0 fell of 72 attempts")
    for slider in page.get_by_role("slider", name="Threshold of").all():
        slider.press("Home")
    expect(preview).to_contain_text(re.compile(r"[1-9]\d* rose and [1-9]"))
    expect(preview.get_by_label("rose").first).to_be_visible()
    audit()

    press(page, "Save and run…")
    expect(page.get_by_label("Starts", exact=True)).to_have_value("24")  # The defaults come with an estimate.
    for label, value in [("Iterations", 1), ("Starts", 4), ("Final starts", 4)]:
        page.get_by_label(label, exact=True).fill(str(value))
    page.get_by_label("Pause before each training").click()
    expect(page.get_by_role("region", name="Estimate")).to_contain_text(
        re.compile(r"About \d+ s.*24 attempts")
    )
    audit()
    press(page, "Launch")
    expect(page.get_by_text("Paused for review")).to_be_visible()
    expect(page.get_by_text(PROMPT)).to_be_visible()
    expect(page.get_by_role("list", name="Log")).to_contain_text("Sampled 24 attempts at pick-place")
    run = services.store.get(RunRow, page.url.rpartition("/")[2])
    assert run.objective_version == services.ask("GET", "/objectives/wary/versions")["items"][0]["version"]
    audit()

    press(page, "Review the pairs", "link")
    closest = services.ask("GET", f"/runs/{run.id}/pairs", limit=1)["items"][0]
    expect(page.get_by_role("link", name="Attempt").first).to_have_text(f"Attempt {closest['chosen']}")
    page.keyboard.press("s")
    expect(page.get_by_role("region", name="Agreement")).to_contain_text("0% of 1 labelled pair")
    audit()
    press(page, "Train on these pairs")
    press(page, "Before and after", "link")
    expect(page.get_by_role("region", name="Start by start")).to_be_visible(timeout=240_000)
    trained = {(pair.chosen_id, pair.rejected_id) for pair in services.store.pairs(run.id, 1)}
    assert (closest["rejected"], closest["chosen"]) in trained

    result = services.ask("GET", f"/runs/{run.id}")
    before, after = (int(100 * result[side]["success_rate"] + 0.5) for side in ("before", "after"))
    expect(page.get_by_role("region", name="Success")).to_contain_text(f"{before}% → {after}%")
    expect(page.locator("video")).to_have_count(2)
    for video in page.locator("video").all():
        expect(video).to_have_js_property("videoWidth", 384)
    audit()
