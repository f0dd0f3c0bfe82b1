import json
from dataclasses import replace

import numpy as np
import pytest

from grape_vla.datasets import rlds
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.folder import Folder
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.datasets.rlds import records
from grape_vla.errors import GrapeError
from grape_vla.trajectory import ActionSpec

SPEC = ActionSpec(("x", "grip"), ("m", "1"), 10.0)
UNDER = "rlds_np_rollout/1.0.0"


def episode(number):
    random = np.random.default_rng(number)
    columns = {
        "action": random.random((3, 2), np.float32),
        "observation.state": random.random((3, 4)),
        "next.keypoints.object": np.full((3, 3), np.nan, np.float32),
        "contacts.gripper.object": np.ones((3, 1), bool),
    }
    cameras = {
        name: Clip.of_pictures(random.integers(0, 256, (3, 4, 5, 3), np.uint8), "")
        for name in ("wrist", "front")
    }
    success = (True, False, None)[number % 3]
    return Recording(number, "", 3, columns, cameras, f"do {number}", success, task="lift", facts={"r": None})


def side(episodes):
    return Dataset("made", iter(episodes), 0, 10.0, {"action": SPEC.names}, SPEC)


@pytest.fixture
def root(tmp_path):
    rlds.write_pairs(side(map(episode, range(0, 8, 2))), side(map(episode, range(1, 8, 2))), tmp_path)
    return tmp_path


def reshard(folder, *shards):
    """Each shard is a list of the records to keep. Two are declared for each."""
    with (path := next(folder.rglob("*-train.*"))).open("rb") as file:
        kept = [records.read(file, "", *span) for span in records.spans(file, "")]
    path.unlink()
    paths = [path.with_suffix(f".tfrecord-{n:05}-of-{len(shards):05}") for n in range(len(shards))]
    for path, numbers in zip(paths, shards, strict=True):
        with path.open("wb") as file:
            for number in numbers:
                records.write(file, kept[number])
    info = {"splits": [{"name": "train", "shardLengths": [2] * len(shards)}]}
    path.with_name("dataset_info.json").write_text(json.dumps(info))
    return paths


def pairs(root):
    warnings = []
    episodes = list(rlds.read_pairs(*rlds.find_pairs(Folder(root)), warnings.append).episodes)
    for each in episodes:
        assert each.instruction == f"do {each.index}"
        assert (each.group, each.chosen) == (f"pair {each.index // 2}", each.index % 2 == 0)
    return [each.index for each in episodes], " ".join(warnings)


def test_pairs_come_back_as_they_were_written(root):
    dataset = rlds.read_pairs(*rlds.find_pairs(Folder(root)), pytest.fail)
    assert (dataset.format, dataset.count, dataset.fps, dataset.action_spec) == ("rlds-pairs", 8, 10, SPEC)
    assert dataset.names == {"steps/action": SPEC.names}
    for got, given in zip(dataset.episodes, map(episode, range(8)), strict=True):
        columns = {name.removeprefix("steps/").replace("/", "."): each for name, each in got.columns.items()}
        np.testing.assert_equal(columns, given.columns)
        assert all(columns[name].dtype == each.dtype for name, each in given.columns.items())
        assert list(got.cameras.items()) == list(given.cameras.items())
        assert (got.index, got.success, got.task, got.times) == (given.index, given.success, "lift", None)


def test_the_trainer_finds_what_it_asks_for(root):
    info = json.loads((root / "chosen" / UNDER / "dataset_info.json").read_text())
    assert {each["name"]: each["shardLengths"] for each in info["splits"]} == {"train": ["4"], "val": ["7"]}
    tree = json.loads((root / "chosen" / UNDER / "features.json").read_text())
    step = tree["featuresDict"]["features"]["steps"]["sequence"]["feature"]["featuresDict"]["features"]
    assert [name for name, each in step.items() if "featuresDict" in each] == ["observation"]
    assert "image" in step["observation"]["featuresDict"]["features"]
    assert step["action"]["tensor"]["encoding"] == "none" and "text" in step["language_instruction"]


@pytest.mark.parametrize(
    ("damage", "kept"),
    [(None, []), (lambda data: data[:-9], [0, 1]), (lambda data: data[:20] + b"\xff" + data[21:], [2, 3])],
)
def test_damage_never_shifts_a_pair(root, damage, kept):
    first, _ = reshard(root / "rejected", [0, 1], [2, 3])
    first.write_bytes(damage(first.read_bytes())) if damage else first.unlink()
    indices, warnings = pairs(root)
    assert indices == [*kept, 4, 5, 6, 7]
    assert f"Rejected: {UNDER}/{first.name}" in warnings


def test_what_cannot_be_aligned_is_dropped(root):
    reshard(root / "chosen", [1], [2, 3])
    first, last = reshard(root / "rejected", [0, 1], [2, 3])
    last.write_bytes(last.read_bytes()[:-9])
    assert pairs(root)[0] == [4, 5]
    first.unlink()
    first.with_name("dataset_info.json").unlink()
    indices, warnings = pairs(root)
    assert not indices and "can't be paired" in warnings


def test_unequal_counts_are_refused(root):
    reshard(root / "rejected", [0, 1], [3])
    with pytest.raises(GrapeError, match="has 4 episodes and the rejected one has 3"):
        pairs(root)


@pytest.mark.parametrize(
    ("worse", "fault"),
    [
        ([], "1 chosen episodes can't be paired with 0"),
        ([episode(1), replace(episode(1), cameras={})], "same cameras"),
        ([episode(1), replace(episode(1), columns={})], "same columns"),
    ],
)
def test_an_export_that_fails_cannot_be_opened(tmp_path, worse, fault):
    with pytest.raises(GrapeError, match=fault):
        rlds.write_pairs(side([episode(0)]), side(worse), tmp_path)
    assert not list(tmp_path.rglob("*.json"))


def test_sides_are_found_by_their_names(root):
    (root / "chosen").rename(root / "Chosen_traj")
    assert rlds.find_pairs(Folder(root)) is None
    (root / "rejected").rename(root / "REJECTED_traj")
    assert [each.root.name for each in rlds.find_pairs(Folder(root))] == ["Chosen_traj", "REJECTED_traj"]
