import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from fake_hub import serve_hub

from grape_vla.datasets import lerobot
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.folder import Folder
from grape_vla.datasets.lerobot import filming, writer
from grape_vla.datasets.lerobot.stats import Stats
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.errors import GrapeError, Unavailable
from grape_vla.trajectory import ActionSpec

CAMERA = "observation.images.front"
SPEC = ActionSpec(("x", "y"), ("m", "m"), 12.5, gripper="1 is open")
LABELS = ("instruction", "success", "task", "group", "chosen")


def recording(index, size=(21, 35), **more):
    draws, steps = np.random.default_rng(index), 3 + index
    columns = {"action": draws.random((steps, 2), np.float32), "opening": np.full((steps, 1), np.nan)}
    columns["success"] = np.ones((steps, 1), bool)
    clip = Clip.of_pictures(draws.integers(0, 256, (steps, *size, 3), np.uint8), "")
    return Recording(index, "", steps, columns, {CAMERA: clip}, **more)


def written(folder, episodes, exact=True):
    lerobot.write(
        Dataset("", iter(episodes), len(episodes), 12.5, {"action": SPEC.names}, SPEC), folder, exact
    )
    return lerobot.read(Folder(folder), pytest.fail)


def test_an_exact_export_comes_back_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(filming, "MAX_SECONDS", 0.3)
    monkeypatch.setattr(writer, "MAX_EPISODES", 3)
    episodes = [
        recording(0, facts={"reward": None}),
        recording(1, instruction="Stoß it", success=True, task="push", group="g", chosen=True),
        recording(2, success=False, chosen=False, facts={"reward": -1, "stages": "[]"}),
        recording(3),
    ]
    dataset = written(tmp_path, episodes)
    assert (dataset.fps, dataset.action_spec, dataset.names) == (12.5, SPEC, {"action": SPEC.names})
    assert [len(list(tmp_path.glob(each))) for each in ("data/*/*", "videos/*/*/*")] == [2, 3]
    for before, after in zip(episodes, dataset.episodes, strict=True):
        assert [getattr(after, key) for key in LABELS] == [getattr(before, key) for key in LABELS]
        np.testing.assert_equal(after.columns, before.columns)
        np.testing.assert_equal(after.cameras[CAMERA].array(), before.cameras[CAMERA].array())
    table = pq.read_table(tmp_path / "meta/episodes", columns=["reward", "stages"])
    assert table.to_pydict() == {"reward": [None, None, -1, None], "stages": [None, None, "[]", None]}
    json.loads((tmp_path / "meta/stats.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("size", [(21, 35), (32, 48)])
def test_an_ordinary_export_keeps_the_size(tmp_path, size):
    (episode,) = written(tmp_path, [recording(0, size)], exact=False).episodes
    assert episode.cameras[CAMERA].array().shape == (3, *size, 3)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (recording(1, (8, 8)), f"Episode 1 has {CAMERA} at 8x8, and the first has {CAMERA} at 35x21"),
        (replace(recording(1), cameras={}), "Episode 1 has no camera"),
        (replace(recording(1), columns={}), "Episode 1 differs from the first in its action"),
    ],
)
def test_unlike_episodes_are_refused(tmp_path, second, message):
    with pytest.raises(GrapeError, match=message):
        written(tmp_path, [recording(0), second])


def test_stats_are_those_of_the_finite_values():
    values, stats = np.random.default_rng(0).normal(100, 2, (50_000, 2)), Stats(2)
    values[::7, 0] = np.nan
    for part in np.split(values, 10):
        stats.add(part)
    found = stats.summary(len(values))
    for key in ("min", "max", "mean", "std"):
        assert found[key] == pytest.approx(getattr(np, f"nan{key}")(values, 0))
    assert found["q99"] == pytest.approx(np.nanpercentile(values, 99, 0), abs=0.2)


def test_a_dataset_comes_from_the_hub_without_its_code(tmp_path, monkeypatch):
    files = {"meta/info.json": b"{}", "data/chunk-000/file-000.parquet": b"rows"}
    with serve_hub() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        hub.datasets |= {"a/good": files | {"load.py": b""}, "a/other": {"x.json": b""}}
        hub.datasets["a/sly"] = files | {"../out.json": b""}
        lerobot.download("a/good", None, tmp_path)
        assert {name: (tmp_path / name).read_bytes() for name in Folder(tmp_path).files()} == files
        refusals = {
            "a/other": "not a LeRobot",
            "a/none": "won't give",
            "a b": "won't give",
            "a/sly": "leads out",
        }
        for hub_id, message in refusals.items():
            with pytest.raises(GrapeError, match=message):
                lerobot.download(hub_id, None, tmp_path)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(Unavailable):
            lerobot.download("a/good", None, tmp_path)
