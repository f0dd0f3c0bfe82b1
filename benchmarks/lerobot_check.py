"""Checks GRAPE against the real `lerobot`, which needs an environment of its own.

    python benchmarks/lerobot_check.py ENV/bin/python [EXPORT]

LeRobot opens what GRAPE writes, and GRAPE what LeRobot writes, with each frame's number drawn in its pixels.
Given an export's folder, it only compares what the two read there. This file is also what the other Python
runs, so each side imports its own package late.
"""

import argparse
import os
import subprocess
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

FPS = 30
LENGTHS = (7, 12, 5, 9, 11)
CAMERA = "observation.images.front"
TASKS = ("push the block", "lift the cup")
MAX_COMPARED = 300


def numbered(number: int, height: int = 64, width: int = 96) -> NDArray[np.uint8]:
    """Eight bars, which are the number's bits."""
    bits = number >> np.arange(width) * 8 // width & 1
    return np.where(bits[:, None], [230, 200, 170], [20, 40, 60]).astype(np.uint8)[None].repeat(height, 0)


def number_in(picture: NDArray[np.uint8]) -> int:
    bars = np.array_split(picture[..., 0], 8, axis=1)
    return sum(int(bar.mean() > 128) << bit for bit, bar in enumerate(bars))


def _their_class() -> Any:
    return import_module("lerobot.datasets.lerobot_dataset").LeRobotDataset


def they_write(folder: Path) -> None:
    features = {
        "action": {"dtype": "float32", "shape": (2,), "names": ["number", "episode"]},
        "next.success": {"dtype": "bool", "shape": (1,), "names": None},
        CAMERA: {"dtype": "video", "shape": (64, 96, 3), "names": ["height", "width", "channels"]},
    }
    dataset = _their_class().create("grape/check", FPS, features=features, root=folder)
    dataset.meta.update_chunk_settings(video_files_size_in_mb=0.006, data_files_size_in_mb=0.006)
    for episode, length in enumerate(LENGTHS):
        for step in range(length):
            number = sum(LENGTHS[:episode]) + step
            frame = {"action": np.array([number, episode], np.float32), CAMERA: numbered(number)}
            success = np.array([episode % 2 == 0 and step == length - 1])
            dataset.add_frame(frame | {"next.success": success, "task": TASKS[episode % 2]})
        dataset.save_episode()
    dataset.finalize()


def they_read(folder: Path, out: Path) -> None:
    """Saves frames from all over the dataset, as each video backend gives them."""
    for backend in ("pyav", "torchcodec") if find_spec("torchcodec") else ("pyav",):
        dataset = _their_class()("grape/check", root=folder, video_backend=backend)
        assert all(
            np.isfinite(each).all() for stats in dataset.meta.stats.values() for each in stats.values()
        )
        picked = np.unique(np.linspace(0, len(dataset) - 1, MAX_COMPARED).astype(int))
        items = [dataset[int(index)] for index in picked]
        columns: dict[str, Any] = {key: np.array([np.array(item[key]) for item in items]) for key in items[0]}
        for camera in dataset.meta.camera_keys:
            columns[camera] = np.rint(columns[camera] * 255).astype(np.uint8).transpose(0, 2, 3, 1)
        np.savez(out / f"lerobot {metadata.version('lerobot')} with {backend}.npz", **columns)


def _there(python: Path, *arguments: object) -> None:
    command = [str(each) for each in (python, __file__, python, *arguments)]
    done = subprocess.run(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr[-4000:])


def _episodes(folder: Path) -> Any:
    from grape_vla.datasets import lerobot
    from grape_vla.datasets.folder import Folder

    def warn(warning: str) -> None:
        raise SystemExit(f"GRAPE warns: {warning}")

    return lerobot.read(Folder(folder), warn).episodes


def compare(python: Path, folder: Path, originals: Any = None) -> None:
    """What LeRobot reads, against the episodes that were written, or else those that GRAPE reads."""
    with TemporaryDirectory() as out:
        _there(python, folder, "--they-read", out)
        for file in sorted(Path(out).iterdir()):
            theirs, compared, worst = dict(np.load(file)), 0, 0.0
            for episode in originals or _episodes(folder):
                rows = np.flatnonzero(theirs["episode_index"] == episode.index)
                steps = theirs["frame_index"][rows]
                assert set(theirs["task"][rows]) <= {episode.instruction or ""}
                for key, values in episode.columns.items():
                    np.testing.assert_allclose(theirs[key][rows].ravel(), values[steps].ravel(), 1e-6)
                for key, clip in episode.cameras.items():
                    errors = np.abs(theirs[key][rows] - clip.array()[steps].astype(int))
                    worst = max(worst, errors.mean((1, 2, 3)).max(initial=0))
                compared += len(rows)
            assert compared == len(theirs["index"])
            assert worst <= (0 if folder.name == "exact" else 4), worst
            print(f"{file.stem}, {folder.name}: {compared} frames agree; worst mean pixel error {worst:.2f}")


def we_write(python: Path, folder: Path, exact: bool, height: int, width: int) -> None:
    from grape_vla.datasets import lerobot
    from grape_vla.datasets.clips import Clip
    from grape_vla.datasets.recording import Dataset, Recording

    episodes = []
    for index, length in enumerate(LENGTHS):
        numbers = np.arange(length)[:, None] + sum(LENGTHS[:index])
        columns: dict[str, Any] = {"action": numbers * np.array([1, -0.5]), "stage_index": numbers // 4}
        columns |= {"opening": np.full((length, 1), np.nan), "contacts.gripper.object": numbers % 2 == 0}
        clip = Clip.of_pictures((numbered(int(each), height, width) for each in numbers.ravel()), "")
        instruction, success = (*TASKS, None)[index % 3], (None, True, False)[index % 3]
        facts = {"reward": None if index == 0 else -0.5, "stages": "[]"}
        episodes.append(
            Recording(index, "", length, columns, {CAMERA: clip}, instruction, success, facts=facts)
        )
    folder.mkdir(parents=True)
    lerobot.write(Dataset("", iter(episodes), len(episodes), FPS), folder, exact)
    compare(python, folder, episodes)


def we_read(python: Path, folder: Path) -> None:
    _there(python, folder, "--they-write")
    episodes, videos = list(_episodes(folder)), len(list(folder.rglob("*.mp4")))
    assert 1 < videos < len(LENGTHS), "Episodes should share a file, and roll over to another."
    assert tuple(each.steps for each in episodes) == LENGTHS
    numbers = [number_in(frame) for each in episodes for frame in each.cameras[CAMERA].frames()]
    actions = [number for each in episodes for number in each.columns["action"][:, 0]]
    assert numbers == actions == list(range(sum(LENGTHS)))
    assert all(
        (each.instruction, each.success) == (TASKS[each.index % 2], each.index % 2 == 0) for each in episodes
    )
    print(f"GRAPE reads the {len(numbers)} frames that LeRobot wrote into {videos} videos, all aligned")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", type=Path, help="of the environment that has lerobot")
    parser.add_argument("export", type=Path, nargs="?")
    parser.add_argument("--they-write", action="store_true", help="in that Python: write the tests' fixture")
    parser.add_argument("--they-read", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.they_write:
        they_write(given.export)
    elif given.they_read:
        they_read(given.export, given.they_read)
    elif given.export:
        compare(given.python, given.export)
    else:
        with TemporaryDirectory() as scratch:
            we_read(given.python, Path(scratch, "theirs"))
            we_write(given.python, Path(scratch, "exact"), True, 45, 67)
            we_write(given.python, Path(scratch, "lossy"), False, 64, 96)
            we_write(given.python, Path(scratch, "lossy and odd"), False, 45, 67)


if __name__ == "__main__":
    main()
