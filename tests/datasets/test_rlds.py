"""The fixture is made-up data that TFDS wrote: see benchmarks/rlds_check.py. Three shards of two episodes."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from rlds_check import check_varied

from grape_vla.datasets import rlds
from grape_vla.datasets.folder import Folder
from grape_vla.datasets.rlds import example, features, records
from grape_vla.errors import GrapeError

FIXTURE = Path(__file__).parent / "fixtures" / "rlds"
MIDDLE = "1.0.0/varied-train.tfrecord-00001"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "varied")


def read(root):
    warnings = []
    episodes = list(rlds.read(Folder(root), warnings.append).episodes)
    return episodes, [each for each in warnings if "padding" not in each]


def rewrite(root, changes):
    """The middle shard's first record. None removes a feature."""
    with (root / MIDDLE).open("rb") as file:
        first, second = [records.read(file, "", *span) for span in records.spans(file, "")]
    changed = {key: value for key, value in (example.parse(first, "") | changes).items() if value is not None}
    with (root / MIDDLE).open("wb") as file:
        records.write(file, example.serialise(changed))
        records.write(file, second)


@pytest.mark.parametrize("level", ["..", ".", "1.0.0"])
def test_what_tfds_wrote_is_read_from_any_level(root, level):
    assert rlds.recognises(Folder(root / level))
    [warning] = check_varied(root / level)
    assert "padding is all black" in warning


def test_the_newest_version_is_read_and_two_datasets_are_refused(root):
    shutil.copytree(root / "1.0.0", root / "1.10.0")
    shutil.copytree(root / "1.0.0", root / "1.9.0")
    episodes, [warning] = read(root)
    assert episodes[0].file.startswith("1.10.0/") and "1.9.0" in warning
    shutil.copytree(FIXTURE, root.with_name("other"))
    with pytest.raises(GrapeError, match="other, varied"):
        read(root.parent)


HUGE = struct.pack("<Q", 2**60)


@pytest.mark.parametrize(
    ("damage", "indices", "fault"),
    [
        (None, [], "is missing"),
        (lambda data: data[:-9], [2], "cut off"),
        (lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:], [3], "checksum"),
        (lambda data: b"x" + data, [], "damaged"),
        (lambda data: b"", [], "holds 0"),
        (lambda data: HUGE + records._checksum(HUGE), [], "declares a record"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", [], "LFS"),
    ],
)
def test_a_bad_shard_costs_one_warning_and_moves_no_episode(root, damage, indices, fault):
    shard = root / MIDDLE
    shard.write_bytes(damage(shard.read_bytes())) if damage else shard.unlink()
    episodes, [warning] = read(root)
    assert [each.index for each in episodes] == [0, 1, *indices, 4, 5]
    assert all(f"cube {each.index}" in each.instruction for each in episodes)
    assert MIDDLE in warning and fault in warning


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("action/world_vector", np.zeros(5)),
        ("action/terminate", np.zeros(2, int)),
        ("observation/image", [b"no image"] * 2),
        ("observation/image", [b"one of two"]),
        ("observation/zipped", [b"no zlib"] * 2),
        ("observation/zipped", [zlib.compress(bytes(10**6))] * 2),
    ],
)
def test_a_malformed_episode_is_left_out_whole(root, name, values):
    rewrite(root, {f"steps/{name}": values})
    episodes, [warning] = read(root)
    assert [each.index for each in episodes] == [0, 1, 3, 4, 5]
    assert MIDDLE in warning and "Episode 2" in warning


def test_an_absent_camera_or_flag_is_only_absent(root):
    rewrite(root, {"steps/observation/wrist": None, "episode_metadata/success": None})
    episodes, [warning] = read(root)
    assert "wrist" in warning and list(episodes[2].cameras) == ["image", "packed"]
    assert episodes[2].success is None  # Though it is terminal, and rewarded.


def test_a_flag_in_the_steps_and_an_instruction_as_numbers(root):
    text = np.frombuffer(b"push it".ljust(512, b"\0") * 2, np.uint8)
    gone = dict.fromkeys(["episode_metadata/success", "steps/observation/natural_language_instruction"])
    rewrite(root, gone | {"steps/is_success": np.array([0, 1]), "steps/observation/instruction": text})
    episode = read(root)[0][2]
    assert (episode.success, episode.instruction) == (True, "push it")


@pytest.mark.parametrize("name", ["features.json", "dataset_info.json"])
@pytest.mark.parametrize("text", [None, "[" * 10**5, '{"splits": 1, "featuresDict": 2}'], ids=range(3))
def test_records_are_read_without_their_metadata(root, name, text):
    path = root / "1.0.0" / name
    path.write_text(text) if text else path.unlink()
    episodes, [warning] = read(root)
    assert name in warning and len(episodes) == 6
    assert episodes[1].columns["steps/action/world_vector"].shape == (3, 3)
    assert {"image", "wrist"} <= episodes[1].cameras.keys()


def test_a_missing_split_and_wrong_totals(root):
    splits = [{"name": "val", "shardLengths": ["9"]}, {"name": "train", "shardLengths": ["2", "1", "2"]}]
    (root / "1.0.0/dataset_info.json").write_text(json.dumps({"splits": splits}))
    episodes, [total, split] = read(root)
    assert [each.index for each in episodes] == list(range(6))
    assert "holds 2" in total and "'val'" in split


def test_the_older_forms_of_features():
    def node(kind, content, **more):
        return {"type": f"tensorflow_datasets.core.features.{kind}", "content": content, **more}

    action = node("Tensor", {"shape": [None, 7], "dtype": "float64"})
    image = node("Image", json.dumps({"shape": {"dimensions": ["4", "4", "3"]}}), proto_cls="ImageFeature")
    steps = node("Dataset", {"feature": node("FeaturesDict", {"action": action, "features": image})})
    assert dict(features.parse(node("FeaturesDict", {"steps": steps}))) == {
        "steps/action": features.Feature("float64", (-1, 7)),
        "steps/features": features.Feature("uint8", (4, 4, 3), "image"),
    }
