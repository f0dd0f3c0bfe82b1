"""Check the RLDS reader and writer against TensorFlow Datasets, which needs an environment of its own.

    python -m venv ENV && ENV/bin/pip install tensorflow-cpu tensorflow-datasets pillow importlib_resources
    python benchmarks/rlds_check.py ENV/bin/python [EXPORT] [--fixture tests/datasets/fixtures/rlds]

TFDS opens exported pairs as the official trainer does, and GRAPE opens a dataset that TFDS wrote.
This file runs in both environments, so each half imports its own libraries.
"""

import argparse
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

EPISODES, SIDES = 6, ("chosen", "rejected")


def picture(episode: int, step: int) -> Any:
    return ((np.arange(8 * 10 * 3).reshape(8, 10, 3) + 16 * episode + step) % 256).astype(np.uint8)


def varied_step(episode: int, step: int) -> dict[str, Any]:
    """The kinds of feature that Open X-Embodiment has. Tests compare the fixture with this."""
    number = 10 * episode + step
    return {
        "action": {
            "world_vector": np.array([number, 0.5, -1], np.float32),
            "terminate": np.array([0, -number], np.int32),
        },
        "observation": {
            "image": picture(episode, step),
            "wrist": picture(episode, step)[::-1],
            "packed": picture(episode, step + 1),
            "padding": np.zeros((8, 10, 3), np.uint8),
            "depth": np.full((8, 10, 1), number, np.uint16),
            "pose": np.eye(2) * number,
            "exact": np.array([number + 0.1], np.float64),
            "zipped": np.array([number, 1], np.float32),
            "wide": np.zeros(1025, np.float32),
            "fingers": [np.float32(number), np.float32(2)],
            "natural_language_instruction": f"lift cube {episode} à gauche",
        },
        "is_first": step == 0,
        "is_terminal": True,
        "reward": np.float32(1),
    }


def _digest(actions: Any, pictures: Any, instruction: str) -> list[str]:
    pixels = b"".join(Image.open(io.BytesIO(each)).convert("RGB").tobytes() for each in pictures)
    return [hashlib.sha256(each).hexdigest() for each in (actions.tobytes(), pixels, instruction.encode())]


def _tfds_writes(tfds: Any, folder: Path) -> None:
    kinds, shape = tfds.features, (8, 10, 3)
    observation = {
        "image": kinds.Image(shape=shape, encoding_format="png"),
        "wrist": kinds.Image(shape=shape, encoding_format="jpeg"),
        "packed": kinds.Tensor(shape=shape, dtype=np.uint8, encoding="zlib"),
        "padding": kinds.Image(shape=shape),
        "depth": kinds.Image(shape=(8, 10, 1), dtype=np.uint16),
        "pose": kinds.Tensor(shape=(2, 2), dtype=np.float64),
        "exact": kinds.Tensor(shape=(1,), dtype=np.float64, encoding="bytes"),
        "zipped": kinds.Tensor(shape=(2,), dtype=np.float32, encoding="zlib"),
        "wide": kinds.Tensor(shape=(1025,), dtype=np.float32, encoding="zlib"),
        "fingers": kinds.Sequence(np.float32),
        "natural_language_instruction": np.str_,
    }
    action = {
        "world_vector": kinds.Tensor(shape=(3,), dtype=np.float32),
        "terminate": kinds.Tensor(shape=(2,), dtype=np.int32),
    }
    flags = {"is_first": np.bool_, "is_terminal": np.bool_, "reward": kinds.Scalar(np.float32)}
    steps = kinds.Dataset({"action": action, "observation": observation, **flags})
    features = kinds.FeaturesDict({"steps": steps, "episode_metadata": {"success": np.bool_}})
    (folder := folder / "varied" / "1.0.0").mkdir(parents=True)
    identity = tfds.core.DatasetIdentity("varied", tfds.core.Version("1.0.0"), str(folder), "varied")
    writer = tfds.core.SequentialWriter(tfds.core.DatasetInfo(builder=identity, features=features), 2)
    writer.initialize_splits(["train"])
    for episode in range(EPISODES):
        rows = [varied_step(episode, step) for step in range(2 + episode % 2)]
        writer.add_examples({"train": [{"steps": rows, "episode_metadata": {"success": episode < 2}}]})
    writer.close_all()


def _tfds_reads(tfds: Any, side: Path) -> list[list[str]]:
    builder = tfds.builder("rlds_np_rollout", data_dir=str(side))
    config = tfds.ReadConfig(interleave_cycle_length=-1, num_parallel_calls_for_interleave_files=-1)
    raw = {"decoders": {"steps": tfds.decode.SkipDecoding()}, "read_config": config}
    undecoded = [each["steps"] for each in tfds.as_numpy(builder.as_dataset(split="train", **raw))]
    assert sum(1 for _ in builder.as_dataset(split="all", **raw)) - 7 == len(undecoded)
    decoded = tfds.builder_from_directory(builder.data_dir).as_dataset(split="train")
    digests = []
    for steps, episode in zip(undecoded, tfds.as_numpy(decoded), strict=True):
        files = steps["observation"]["image"]
        for step, action, file in zip(episode["steps"], steps["action"], files, strict=True):
            assert np.array_equal(step["action"], action)
            if (image := Image.open(io.BytesIO(file))).format == "PNG":  # JPEG decoders round differently.
                assert np.array_equal(step["observation"]["image"], np.asarray(image))
        digests.append(_digest(steps["action"], files, steps["language_instruction"][0].decode()))
    return digests


def _in_tfds(scratch: Path, export: Path) -> None:
    tfds = import_module("tensorflow_datasets")
    tfds.core.utils.gcs_utils._is_gcs_disabled = True
    _tfds_writes(tfds, scratch)
    versions = f"tensorflow-datasets {tfds.__version__}, TensorFlow {import_module('tensorflow').__version__}"
    read = {side: _tfds_reads(tfds, export / side) for side in SIDES}
    (scratch / "read.json").write_text(json.dumps(read | {"versions": versions}))


def _export(folder: Path) -> None:
    from grape_vla.datasets import rlds
    from grape_vla.datasets.clips import Clip
    from grape_vla.datasets.recording import Dataset, Recording

    def episode(number: int) -> Recording:
        steps, random = 3 + number % 4, np.random.default_rng(number)
        columns = {name: random.random((steps, 7)) for name in ("action", "observation.state", "next.a.b")}
        clip = Clip.of_pictures((picture(number, step)[number % 2 :] for step in range(steps)), "made")
        return Recording(number, "made", steps, columns, {"front": clip, "top": clip}, f"do {number}")

    chosen, rejected = (Dataset("made", map(episode, range(side, 80, 2)), 40) for side in (0, 1))
    rlds.write_pairs(chosen, rejected, folder)


def check_varied(folder: Path) -> list[str]:
    """Compares what GRAPE reads with what TFDS was given, and returns the warnings."""
    from grape_vla.datasets import rlds
    from grape_vla.datasets.folder import Folder

    episodes = list(rlds.read(Folder(folder), (warnings := list[str]()).append).episodes)
    assert [(each.index, each.success) for each in episodes] == [(n, n < 2) for n in range(EPISODES)]
    for each in episodes:
        assert list(each.cameras) == ["image", "packed", "wrist"] and len(each.columns) == 9
        rows = [varied_step(each.index, step) for step in range(2 + each.index % 2)]
        assert each.instruction == rows[0]["observation"]["natural_language_instruction"]
        for name, column in each.columns.items():
            _, *parents, key = name.split("/")
            given = np.array([(row[parents[0]] if parents else row)[key] for row in rows])
            assert column.dtype == given.dtype and np.array_equal(column, given.reshape(len(rows), -1)), name
        for name in ("image", "packed"):
            assert np.array_equal(each.cameras[name].array(), [row["observation"][name] for row in rows])
    return warnings


def main() -> None:
    from grape_vla.datasets import rlds
    from grape_vla.datasets.folder import Folder

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="of the environment that has TFDS")
    parser.add_argument("export", nargs="?", type=Path, help="holds chosen and rejected; made up if left out")
    parser.add_argument("--fixture", type=Path, help="keep the dataset that TFDS writes here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if (export := given.export) is None:
            _export(export := scratch / "export")
        quiet = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3", "NO_GCE_CHECK": "true"}
        subprocess.run([given.python, __file__, "--in-tfds", scratch, export], check=True, env=quiet)
        theirs = json.loads((scratch / "read.json").read_text())
        for side in SIDES:
            ours = [
                _digest(
                    each.columns["steps/action"],
                    next(iter(each.cameras.values())).pictures(),
                    each.instruction or "",
                )
                for each in rlds.read(Folder(export / side), print).episodes
            ]
            assert ours == theirs[side], f"TFDS reads other {side} episodes than GRAPE does."
        check_varied(scratch / "varied")
        if given.fixture:
            shutil.copytree(scratch / "varied", given.fixture, dirs_exist_ok=True)
    print(f"{theirs['versions']}: {len(ours)} pairs and {EPISODES} varied episodes agree.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in-tfds"]:
        _in_tfds(*map(Path, sys.argv[2:]))
    else:
        main()
