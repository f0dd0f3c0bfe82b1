import json
import shutil
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from recordings import SPEC, episode, write

from grape_app.datasets import catalogue
from grape_app.datasets.episodes import get_clip
from grape_app.deletion import collect_garbage
from grape_app.settings import open_store
from grape_vla.video import write_mp4

SAMPLES = ["lerobot-v2.0-picknplace", "lerobot-v3.0-apple-storage", "lerobot-v3.0-droid", "rlds-bridge"]


def column(result, name):
    return [each[name] for each in result["episodes"]]


def film(path, shade):
    path.parent.mkdir(exist_ok=True)
    write_mp4(path, (Image.new("RGB", (32, 32), (shade, 9 * step, 0)) for step in range(8)), 10)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_public_sample_imports_to_its_known_values(grape, samples, name):
    expected = json.loads((samples / "expected.json").read_text())[name]
    result = grape("import", samples / name, "--json")
    assert (result["format"], result["layout"]["fps"]) == (expected["format"], expected["fps"])
    assert result["layout"]["action"] == expected["action_columns"]
    assert [{key: got[key] for key in expected["episodes"][0]} for got in result["episodes"]] == expected[
        "episodes"
    ]
    assert set(column(result, "success")) == {None}
    store = open_store()
    row = catalogue.find_episode(store, catalogue.find_dataset(store, name), len(result["episodes"]) - 1)
    assert all(
        sum(1 for _ in get_clip(store.blobs, row, camera).frames()) == row.steps for camera in row.clips
    )


def test_importing_twice_adds_nothing_wherever_it_comes_from(grape, tmp_path):
    folder = write(tmp_path / "My Robot", [episode(0, success=True), episode(1, success=False), episode(2)])
    first = grape("import", folder, "--json")
    assert (first["name"], first["added"], first["warnings"]) == ("my-robot", 3, [])
    assert column(first, "success") == [True, False, None]
    blobs = {blob.key for blob in open_store().blobs.list()}
    archive = shutil.make_archive(tmp_path / "copy", "zip", tmp_path, folder.name)
    for source in (folder, archive):
        again = grape("import", source, "--json")
        assert (again["dataset"], again["added"], again["episodes"]) == (
            first["dataset"],
            0,
            first["episodes"],
        )
    assert {blob.key for blob in open_store().blobs.list()} == blobs
    assert len(grape("datasets", "--json")) == 1


def test_a_download_that_is_finished_later_adds_to_the_dataset_and_keeps_its_labels(grape, tmp_path):
    folder = write(tmp_path / "arm", [episode(0), episode(1, scene=1)])
    shutil.rmtree(folder / "videos")
    assert column(first := grape("import", folder, "--json"), "cameras") == [[], []]
    (tmp_path / "labels.csv").write_text("episode,success\n1,yes\n")
    grape("datasets", "label", "arm", tmp_path / "labels.csv")
    shutil.rmtree(folder)
    whole = grape(
        "import", write(folder, [episode(0), episode(1, scene=1), episode(2), episode(3, scene=1)]), "--json"
    )
    assert (whole["dataset"], whole["added"]) == (first["dataset"], 2)
    assert column(whole, "success") == [None, True, None, None]
    assert column(whole, "group") == ["like-0", "like-1", "like-0", "like-1"]
    assert all(column(whole, "cameras"))


def test_other_pictures_of_the_same_actions_are_another_dataset(grape, tmp_path):
    names = [
        grape("import", write(tmp_path / f"{n}/arm", [episode(0, scene=n)]), "--json")["name"] for n in (0, 1)
    ]
    assert names == ["arm", "arm-2"]
    assert "Another dataset is called arm-2" in grape(
        "import", tmp_path / "0/arm", "--name", "arm-2", fails=True
    )


def test_videos_keep_their_numbers_and_can_be_scored_but_not_trained_on(grape, tmp_path):
    film(tmp_path / "clips/b.mp4", 50)
    grape("import", tmp_path / "clips")
    film(tmp_path / "clips/a.MP4", 60)
    result = grape("import", tmp_path / "clips", "--json")
    assert (column(result, "file"), column(result, "action_dim")) == (["b.mp4", "a.MP4"], [None, None])
    (tmp_path / "labels.csv").write_text("File;Outcome;Group\r\nA.mp4;success;one\r\nb;failure;One\r\n")
    grape("datasets", "label", "clips", tmp_path / "labels.csv")
    worse, better = grape("score", "clips", "--json")
    assert better["reward"] > worse["reward"] and better["r_self"] is None
    assert better["objective"] == "completion-by-outcome"
    for command in ("align", "sft"):
        assert "can be scored but not trained on" in grape(command, "--dataset", "clips", fails=True)
    assert "obstacle" in grape("score", "clips", "--objective", "safety", fails=True)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_episode_whose_actions_are_no_numbers_is_left_out_whole(grape, tmp_path, bad):
    episodes = [episode(0), episode(1), episode(2)]
    episodes[1].columns["action"][2, 0] = bad
    result = grape("import", write(tmp_path / "arm", episodes), "--json")
    assert column(result, "episode_index") == [0, 2]
    assert result["warnings"] == [
        "data/chunk-000/file-000.parquet: episode 1 has NaN or infinite actions, first at step 2. "
        "It is left out."
    ]


@pytest.mark.parametrize("pattern", ["videos/*/*/*.mp4", "data/*/*.parquet"])
@pytest.mark.parametrize(
    "content", [None, b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"]
)
def test_a_damaged_file_is_named_and_nothing_of_it_is_imported(grape, tmp_path, pattern, content):
    (path,) = write(tmp_path / "arm", [episode(0)]).glob(pattern)
    path.write_bytes(content or path.read_bytes()[:-200])
    message = grape("import", tmp_path / "arm", fails=True)
    assert str(path.relative_to(tmp_path / "arm")) in message and ("LFS" in message) == bool(content)
    assert grape("datasets", "--json") == []


def test_nothing_outside_the_folder_is_read_or_written(grape, tmp_path):
    with ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr("../../../../escaped.mp4", "x")
    assert "escaped.mp4" in grape("import", tmp_path / "bad.zip", fails=True)
    film(tmp_path / "clips/a.mp4", 1), film(tmp_path / "private/b.mp4", 2)
    (tmp_path / "clips/b.mp4").symlink_to(tmp_path / "private/b.mp4")
    assert "b.mp4 leads out" in grape("import", tmp_path / "clips", fails=True)
    assert grape("datasets", "--json") == [] and not list(tmp_path.rglob("escaped.mp4"))


def test_what_is_no_dataset_is_said_to_be_none(grape, tmp_path):
    assert "no folder or file" in grape("import", tmp_path / "absent", fails=True)
    (tmp_path / "empty").mkdir()
    assert "no dataset here" in grape("import", tmp_path / "empty", fails=True)
    write(tmp_path / "two/a", [episode(0)]), write(tmp_path / "two/b", [episode(1)])
    assert "2 LeRobot datasets here" in grape("import", tmp_path / "two", fails=True)


def test_ambiguous_action_columns_are_named_and_can_be_chosen(grape, tmp_path):
    columns = {"action.gripper": np.ones((4, 1), np.float32), "action.joints": np.zeros((4, 7), np.float32)}
    result = grape("import", folder := write(tmp_path / "arm", [episode(0, columns=columns)]), "--json")
    assert column(result, "first_action") == [[0] * 7 + [1]]
    assert "action.joints (7), action.gripper (1)" in result["warnings"][0]
    chosen = grape("import", folder, "--action", "action.joints[0:6]", "--json")
    assert (chosen["dataset"], column(chosen, "action_dim"), chosen["warnings"]) == (
        result["dataset"],
        [6],
        [],
    )
    assert "Did you mean 'action.joints'" in grape(
        "datasets", "set", "arm", "--action", "action.joint", fails=True
    )
    assert "no part of" in grape("datasets", "set", "arm", "--action", "action.joints[5:9]", fails=True)


def test_labels_outrank_likeness_and_a_bad_sheet_changes_nothing(grape, tmp_path):
    episodes = [episode(n, scene=n % 2) for n in range(4)] + [episode(4, instruction="push the  BLOCK")]
    result = grape("import", write(tmp_path / "arm", episodes, SPEC), "--json")
    assert column(result, "group") == ["like-0", "like-1", "like-0", "like-1", "like-0"]
    (sheet := tmp_path / "labels.csv").write_text("episode,group,instruction\n0,like-1,\n9,,wave\n")
    assert "line 3: arm has no episode 9" in grape("datasets", "label", "arm", sheet, fails=True)
    assert grape("datasets", "show", "arm", "--json")["episodes"] == result["episodes"]
    sheet.write_text("episode,group,instruction\n0,like-1,\n4,,=wave()\n")
    result = grape("datasets", "label", "arm", sheet, "--json")
    assert column(result, "group") == ["like-1", "like-1", "like-0", "like-1", "like-4"]
    assert column(result, "task")[3:] == ["push-the-block", "wave"]
    grape("export", "arm", scores := tmp_path / "scores.csv")
    assert ",'=wave()," in scores.read_text()
    assert grape("datasets", "label", "arm", scores, "--json")["changed"] == 0
    assert "already exists" in grape("export", "arm", scores, fails=True)


def test_a_datasets_blobs_are_kept_until_the_last_dataset_that_has_them_goes(grape, tmp_path, monkeypatch):
    folder = write(tmp_path / "arm", [episode(0)])
    grape("import", folder), grape("import", folder, "--name", "again")
    monkeypatch.setattr("grape_app.deletion._SETTLED", -1)
    assert collect_garbage(open_store())["blobs"] == 0
    assert [grape("datasets", "delete", name, "--json")["blobs"] for name in ("arm", "again")] == [0, 2]


def test_a_file_that_was_repaired_replaces_its_episode(grape, tmp_path):
    damaged = episode(1)
    damaged.columns["observation.state"][2] = np.nan
    result = grape("import", folder := write(tmp_path / "arm", [episode(0), damaged, episode(2)]), "--json")
    assert "wild values in episode 1 (data/chunk-000/file-000.parquet)" in result["warnings"][0]
    shutil.rmtree(folder)
    result = grape("import", write(folder, [episode(0), episode(1)]), "--json")
    changed, gone = result["warnings"]
    assert (result["added"], column(result, "episode_index")) == (0, [0, 1, 2])
    assert "episode 1 " in changed and "no longer have episode 2 " in gone


def test_videos_have_their_rate_and_a_copy_counts_once(grape, tmp_path):
    (
        film(tmp_path / "clips/a.mp4", 1),
        film(tmp_path / "clips/b.mp4", 1),
        film(tmp_path / "clips/day/a.mp4", 90),
    )
    result = grape("import", tmp_path / "clips", "--json")
    assert (result["layout"]["fps"], result["warnings"][0]) == (
        10,
        "b.mp4 is a copy of a.mp4, and is left out.",
    )
    (sheet := tmp_path / "labels.csv").write_text("file,sucess,group\na.mp4,yes,\n")
    assert "meant to be 'success'" in grape("datasets", "label", "clips", sheet, fails=True)
    sheet.write_text("file,success\na.mp4,yes\n")
    assert column(grape("datasets", "label", "clips", sheet, "--json"), "success") == [True, None]


def test_an_export_has_the_episodes_that_its_objective_isnt_for(grape, tmp_path):
    grape("import", write(tmp_path / "arm", [episode(0), episode(1, instruction="wave")]))
    (wave := tmp_path / "wave.yaml").write_text("prompt: Wave.\nstages: [{name: all, tasks: [wave]}]")
    for name, objective in (("some.csv", wave), ("all", "completion-by-outcome"), ("some", wave)):
        assert grape("export", "arm", tmp_path / name, "--objective", objective, "--json")["episodes"] == 2
