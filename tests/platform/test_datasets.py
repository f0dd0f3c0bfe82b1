import asyncio
import io
import json
import shutil
from contextlib import ExitStack
from dataclasses import asdict
from zipfile import ZipFile

import av
import own_environment as rover
import pytest
import recordings
from harness import wait_for
from PIL import Image

from grape_api import transfers
from grape_app.datasets.uploads import Order
from grape_app.deletion import collect_garbage
from grape_app.settings import open_store
from grape_store.tables import ImportRow
from grape_vla.errors import Busy

OUTCOMES = (True, False, None, True, False, False)


def ended(platform, reply):
    assert reply.status_code == 202, reply.text

    def look():
        work = platform.ask("GET", f"/imports/{reply.json()['id']}")
        return work["status"] in ("succeeded", "failed") and work

    return wait_for(look, 120)


def left_over(platform):
    return list((platform.settings.home / "cache" / "imports").iterdir())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = [recordings.episode(at, at // 3, success=success) for at, success in enumerate(OUTCOMES)]
    return recordings.write(tmp_path_factory.mktemp("recorded") / "pushes", made)


@pytest.fixture
def there(platform, grape, monkeypatch):
    monkeypatch.setenv("GRAPE_TOKEN", platform.token)
    return lambda *arguments, **options: grape("--url", platform.urls["api"], *arguments, **options)


def test_commands_say_the_same_of_a_platform_as_of_a_local_store(platform, grape, there, folder, tmp_path):
    (sheet := tmp_path / "labels.csv").write_text("episode;success\n2;no\n")
    (spec := tmp_path / "spec.yaml").write_text(json.dumps(asdict(recordings.SPEC)))
    (still := tmp_path / "still.yaml").write_text(
        "prompt: Stay.\nstages: [{name: all}]\ncosts: [{expression: max(speed(gripper)), at_most: 0.1}]"
    )
    for command in (
        ("import", folder, "--name", "Twins", "--proprio", "observation.state[0:2]"),
        ("datasets", "set", "twins", "--action-spec", spec, "--keypoint", "gripper=observation.state[0:3]"),
        ("datasets", "label", "twins", sheet),
        ("datasets", "show", "twins"),
        ("score", "twins", "--tracks"),
        ("export", "twins", tmp_path / "scores.csv", "--objective", still),
        ("export", "twins", tmp_path / "pairs", "--format", "rlds"),
        ("export", "twins", tmp_path / "episodes"),
    ):
        seen = []
        for run in (grape, there):
            result = run(*command, "--json")
            if command[0] == "export":
                made = command[2].rename(command[2].with_suffix(f".{len(seen)}"))
                files = sorted(str(path.relative_to(made)) for path in made.rglob("*"))
                result["made"] = files or made.read_bytes()
            seen.append(result if command[0] == "score" else result | {"dataset": 0, "imported_at": 0})
        assert seen[0] == seen[1], command
    assert "twins" in there("datasets")
    assert "without GRAPE_URL" in there("datasets", "see", "twins", fails=True)
    assert there("datasets", "delete", "twins", "--json")["blobs"]
    assert "Unknown run or dataset" in there("score", "twins", fails=True)
    assert not left_over(platform)


def test_a_dataset_from_the_hub_is_listed_shown_labelled_and_deleted(platform, hub, folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    hub.datasets["lab/pushes"] = {str(path.relative_to(folder)): path.read_bytes() for path in files}
    work = ended(platform, platform.api.post("/datasets", json={"hub_id": "lab/pushes", "name": "Schübe"}))
    assert (work["error"], work["name"], work["added"], work["done"]) == (None, "schübe", 6, 6)
    assert platform.ask("GET", "/imports")["items"][0] == work
    path = f"/datasets/{work['dataset']}"

    def numbers(**filters):
        return [each["episode_index"] for each in platform.ask("GET", f"{path}/episodes", **filters)["items"]]

    assert numbers(outcome="unknown") == [2]
    labels = [{"episode": 0, "group": "apart"}, {"episode": 5, "group": "apart", "success": None}]
    assert platform.ask("POST", f"{path}/labels", {"labels": labels}) == {"changed": 2}
    assert (numbers(sort="group"), numbers(group="apart", outcome="unknown")) == ([0, 5, 1, 2, 3, 4], [5])
    tasks = platform.ask("GET", f"{path}/tasks")["items"]
    assert tasks == [{"task": "push-the-block", "episodes": 6, "groups": 3}]
    scores = platform.ask("POST", f"{path}/scores", {"objective": "completion"}, offset=1, limit=1)
    assert (scores["total"], [each["episode"] for each in scores["items"]]) == (3, [1, 2])
    sheet = b"episode,success\n2,yes\n" + b",\n" * 20 + b" " * (1 << 20)  # Over the usual limit.
    assert platform.api.post(f"{path}/sheet", content=sheet).status_code != 413

    platform.ask("PATCH", path, {"keypoints": {"tip": "observation.state[0:3]"}, "fps": 5})
    layout = platform.ask("PATCH", path, {"keypoints": {"tip": None}})["layout"]
    assert (layout["keypoints"], layout["fps"], layout["action"]) == ({}, 5, ["action"])
    assert platform.api.patch(path, json={"action_spec_of": str(folder)}).status_code in (404, 422)

    video = platform.api.get(f"{path}/episodes/1/video", params={"camera": "front"}).content
    with av.open(io.BytesIO(video)) as played:
        assert (played.streams.video[0].codec_context.name, len(list(played.decode()))) == ("h264", 4)
    assert platform.api.get(f"{path}/episodes/1/video", headers={"Range": "bytes=0-9"}).content == video[:10]
    assert Image.open(io.BytesIO(platform.api.get(f"{path}/episodes/1/picture").content)).size == (32, 32)
    assert platform.api.get(f"{path}/episodes/1/picture", params={"camera": "top"}).status_code == 404

    exported = platform.api.get(f"{path}/export", params={"format": "parquet"})
    assert exported.headers["content-disposition"] == 'attachment; filename="sch-be.parquet"'
    platform.ask("PATCH", path, {"action": []})
    assert "no actions" in platform.api.get(f"{path}/export?format=rlds").json()["error"]["message"]
    assert platform.ask("DELETE", path)["bytes"]
    assert not list((platform.settings.home / "cache" / "videos").glob("dataset-*"))
    assert not left_over(platform)


def test_a_bad_upload_fails_with_its_own_name_and_leaves_nothing(platform, there, folder, tmp_path):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("../outside", "")
    for body, filename, cause in [
        (packed.getvalue(), "mine.zip", "mine.zip has an entry, ../outside, that leads out"),
        (b"\x89HDF\r\n\x1a\n", str(tmp_path / "demo"), "demo.hdf5 is "),
        (b"words", "..", "There is no dataset here"),
    ]:
        sent = platform.api.post("/datasets/upload", content=body, params={"filename": filename})
        error = ended(platform, sent)["error"]
        assert cause in error
        assert str(platform.settings.home) not in error
    assert "won't give" in there("import", "lab/none", fails=True)
    assert platform.api.post("/datasets/upload").status_code == 422
    assert not left_over(platform)
    (shutil.copytree(folder, tmp_path / "linked") / "info.json").symlink_to(folder / "meta" / "info.json")
    assert "leads out of the dataset's folder" in there("import", tmp_path / "linked", fails=True)


def test_an_import_that_nobody_is_doing_reads_as_failed(platform):
    with platform.store.transaction() as session:
        session.add(ImportRow(id="import-lost", name="lost", status="running"))
    with platform.store.claim("import-lost"):
        assert platform.ask("GET", "/imports/import-lost")["status"] == "running"
    assert "stopped" in platform.ask("GET", "/imports/import-lost")["error"]


def test_an_offline_run_pauses_for_labels_and_shows_its_recordings(platform, there, tmp_path):
    made = [recordings.episode(at, at // 3, success=success) for at, success in enumerate(OUTCOMES)]
    folder = recordings.write(tmp_path / "drives", made, rover.ACTIONS, fps=rover.ACTIONS.rate)
    there("import", folder, "--proprio", "observation.state[0:2]")
    platform.ask("PATCH", "/datasets/drives", {"cameras": {"top": "observation.images.front"}})
    launch = {"objective": "completion", "dataset": "drives", "policy": platform.rover()["policy"]}
    launch |= {"review": True, "training": {"max_batches": 2}}
    assert platform.ask("POST", "/runs/estimate", launch)["config"]["groups"] == 2
    run = platform.settled(platform.ask("POST", "/runs", launch)["id"])
    path = f"/runs/{run['id']}"
    assert run["status"] == "paused", run["error"]
    first, _, unknown, *_ = platform.ask("GET", f"{path}/trajectories")["items"]
    assert (unknown["episode"], unknown["success"]) == (2, None)
    for part in ("video", "overlay", "course", "group", f"versus/{first['id']}"):
        assert platform.api.get(f"/trajectories/{unknown['id']}/{part}").status_code == 200
    platform.ask("POST", "/labels", {"kind": "outcome", "trajectory": unknown["id"], "success": False})
    platform.ask("POST", f"{path}/resume")
    assert platform.settled(run["id"])["held_out"]["pairs"] == 2
    assert len(platform.api.get(f"{path}/export?format=csv").text.splitlines()) == 7
    platform.ask("DELETE", path)
    platform.ask("DELETE", "/datasets/drives")


def test_an_import_that_stalls_is_killed_and_only_so_many_wait(monkeypatch):
    monkeypatch.setattr(transfers, "PATIENCE", 0)  # Less than a process takes to start.
    queue = transfers.Transfers(store := open_store())
    with ExitStack() as held:
        folders = [queue.reserve(held) for _ in range(transfers.MAX_UNDER_WAY)]
        with pytest.raises(Busy):
            queue.reserve(held)
        (abandoned := folders[0].parents[1] / "abandoned").mkdir()
        collect_garbage(store)
        assert (abandoned.exists(), folders[0].exists()) == (False, True)
        row = asyncio.run(queue.queue(held, folders[0], Order("demo.hdf5", None, {})))
    assert "no progress" in wait_for(lambda: store.get(ImportRow, row.id).error, 60)
    queue.stop()
    assert not any(folder.exists() for folder in folders)
