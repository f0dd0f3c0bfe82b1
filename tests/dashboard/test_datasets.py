import recordings
from playwright.sync_api import expect


def test_a_folder_is_imported_labelled_and_regrouped(page, services, audit, tmp_path):
    said = "Push the <b>block</b>."
    outcomes = enumerate((None, None, True, None))
    made = [recordings.episode(at, at // 2, success=success, instruction=said) for at, success in outcomes]
    page.goto("/datasets")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(recordings.write(tmp_path / "pushes", made))
    expect(page.get_by_text("Added 4 episodes to pushes.")).to_be_visible()
    page.get_by_role("link", name="Open it").click()
    expect(page.get_by_text(f"“{said}”")).to_have_count(2)

    page.keyboard.type("sf")
    expect(page.get_by_text("1 unknown")).to_be_visible()
    for number in (1, 2):
        page.get_by_role("checkbox", name=f"Episode {number}").check()
    page.get_by_label("Group", exact=True).fill("by the door")
    page.keyboard.press("Enter")
    moved = page.get_by_role("region", name="Group by the door").get_by_role("listitem")
    expect(moved).to_have_text(["Episode 1", "Episode 2"])
    last = page.get_by_role("listitem", name="Episode 3")
    expect(last.get_by_role("button", pressed=True)).to_have_accessible_name("Unknown")
    audit()

    page.get_by_role("button", name="Undo group").click()
    expect(moved).to_have_count(0)
    episodes = services.ask("GET", "/datasets/pushes/episodes")["items"]
    assert [each["success"] for each in episodes] == [True, False, True, None]
    assert [each["labelled"] for each in episodes] == [["success"], ["success"], [], []]
