import json

import h5py
import numpy as np
import pytest

from grape_vla.datasets import hdf5
from grape_vla.datasets.folder import Folder
from grape_vla.errors import GrapeError

STEP = np.arange(4)
PICTURES = np.broadcast_to(STEP[:, None, None, None] + 1, (4, 6, 8, 3)).astype(np.uint8)


def make(path, numbers=(0, 1), **attributes):
    """Left open, to be changed."""
    path.parent.mkdir(exist_ok=True)
    file = h5py.File(path, "w")
    data = file.create_group("data")
    data.attrs.update({"env_args": json.dumps({"env_kwargs": {"control_freq": 20}})} | attributes)
    for number in numbers:
        demo = data.create_group(f"demo_{number}")
        demo["actions"] = np.stack([STEP, np.full(4, number)], 1).astype(float)
        demo["rewards"] = demo["dones"] = STEP // 3
        demo["obs/pos"] = demo["states"] = demo["next_obs/pos"] = STEP.astype(np.float32)
        demo["obs/front"] = PICTURES
    return file


def read(root):
    warnings = []
    dataset = hdf5.read(Folder(root), warnings.append)
    return dataset, list(dataset.episodes), warnings


def test_robomimic(tmp_path):
    assert not hdf5.recognises(Folder(tmp_path))
    with make(tmp_path / "a.hdf5", (10, 2)) as file, make(tmp_path / "b.H5", [0]) as bare:
        for demo in file["data"].values():
            demo["obs/wrist"] = np.moveaxis(PICTURES, 3, 1)
            demo["obs/black"] = PICTURES * 0
            demo["obs/front_depth"] = np.ones((4, 40, 40, 1))
        file["data/demo_10"].attrs.update(ep_meta='{"lang": "lift"}', success=False)
        del bare["data/demo_0/obs"]
    dataset, episodes, [black, unobserved] = read(tmp_path)
    assert hdf5.recognises(Folder(tmp_path))
    assert (dataset.format, dataset.fps, dataset.count) == ("robomimic", 20, 3)
    assert [(e.index, e.columns["actions"][0, 1], e.instruction, e.success) for e in episodes] == [
        (0, 2, None, None),
        (1, 10, "lift", False),
        (2, 0, None, None),
    ]
    assert list(episodes[0].columns) == ["actions", "dones", "obs/pos", "rewards"]
    assert episodes[0].columns["obs/pos"].dtype == np.float32
    assert [np.array_equal(each.array(), PICTURES) for each in episodes[0].cameras.values()] == [True] * 2
    assert "black" in black and "b.H5" in unobserved


def test_libero_is_realigned(tmp_path):
    make(tmp_path / "a.hdf5", problem_info=json.dumps({"language_instruction": '"open it"'})).close()
    dataset, [episode, _], [warning] = read(tmp_path)
    assert (dataset.format, episode.instruction, episode.success) == ("libero", "open it", None)
    assert episode.columns["actions"][:, 0].tolist() == [1, 2, 3]
    assert episode.columns["obs/pos"][:, 0].tolist() == [0, 1, 2]
    assert np.array_equal(episode.cameras["front"].array(), PICTURES[:3])
    assert episode.steps == 3 and "first action" in warning


@pytest.mark.parametrize("text", ["{", "[]", 7, '{"env_kwargs": {"control_freq": NaN}}'])
def test_malformed_attributes_say_nothing(tmp_path, text):
    make(tmp_path / "a.hdf5", env_args=text, problem_info=text).close()
    dataset, episodes, _ = read(tmp_path)
    assert (dataset.fps, episodes[0].instruction) == (None, None)


@pytest.mark.parametrize(
    ("key", "shape"), [("obs/a", (3, 2)), ("obs/a", (4, 4000, 4000, 3)), ("actions", (10**12, 7))]
)
def test_a_bad_episode_is_left_out(tmp_path, key, shape):
    with make(tmp_path / "a.hdf5") as file:
        file["data/demo_0"].pop(key, None)
        file["data/demo_0"].create_dataset(key, shape, np.uint8, chunks=True)
    _, [episode], [warning] = read(tmp_path)
    assert episode.index == 1 and "a.hdf5" in warning and "demo_0" in warning


@pytest.mark.parametrize(
    ("start", "fault"), [(b"", "cut off"), (b"x", "damaged"), (b"version https://git-lfs", "LFS")]
)
def test_a_bad_file_is_left_out(tmp_path, start, fault):
    make(path := tmp_path / "a.hdf5").close()
    path.write_bytes(start + path.read_bytes()[:-99])
    with pytest.raises(GrapeError, match=fault):
        read(tmp_path)
    make(tmp_path / "b.hdf5").close()
    _, episodes, [warning] = read(tmp_path)
    assert len(episodes) == 2 and "a.hdf5" in warning and fault in warning


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_nothing_is_read_from_outside_the_folder(tmp_path, kind):
    make(outside := tmp_path / "outside.hdf5").close()
    with make(tmp_path / "in" / "a.hdf5") as file:
        if kind == "link":
            file["hop"] = h5py.ExternalLink("../outside.hdf5", "data/demo_0")
            file["data/demo_2"] = h5py.SoftLink("/hop")
        elif kind == "storage":
            file.create_dataset("data/demo_0/obs/a", (4,), np.uint8, external=[(str(outside), 0, 4)])
        else:
            layout = h5py.VirtualLayout((4,), np.float32)
            layout[:] = h5py.VirtualSource(outside, "data/demo_0/states", (4,))
            file.create_virtual_dataset("data/demo_0/obs/a", layout)
    with pytest.raises(GrapeError, match=r"a\.hdf5 refers to another file.*leads out"):
        read(tmp_path / "in")
