"""How importing grows with a dataset: python benchmarks/import_scale.py [EPISODES]

Makes each format with that many episodes and with ten times as many, and runs `grape import` on both.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from PIL import Image
from round_trip import GRAPE
from tabulating import table

from grape_vla.datasets import lerobot, rlds
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.recording import Dataset, Recording
from grape_vla.video import write_mp4

STEPS, SIDE = 50, 96


def episodes(count: int) -> Iterator[Recording]:
    """A square that moves, from a scene that six episodes share."""
    for index in range(count):
        scene, rng = np.random.default_rng(index // 6), np.random.default_rng(index)
        picture = (
            scene.integers(256, size=(8, 8, 3), dtype=np.uint8).repeat(SIDE // 8, 0).repeat(SIDE // 8, 1)
        )
        frames, row = np.repeat(picture[None], STEPS, 0), rng.integers(SIDE - 8)
        for step in range(1, STEPS):
            frames[step, row : row + 8, step : step + 8] = rng.integers(256, size=3)
        columns = {name: rng.random((STEPS, 7), np.float32) for name in ("action", "observation.state")}
        yield Recording(index, "", STEPS, columns, {"front": Clip.of_array(frames)}, "push the block")


def make(form: str, count: int, folder: Path) -> None:
    folder.mkdir()
    if form == "LeRobot 3.0":
        lerobot.write(Dataset("", episodes(count), count, 20), folder, exact=False)
    elif form == "RLDS pairs":
        chosen, rejected = (Dataset("", episodes(count // 2), count // 2, 20) for _ in range(2))
        rlds.write_pairs(chosen, rejected, folder)
    elif form == "HDF5":
        with h5py.File(folder / "demos.hdf5", "w") as file:
            for each in episodes(count):
                file[f"data/demo_{each.index}/actions"] = each.columns["action"]
                file[f"data/demo_{each.index}/obs/front_image"] = each.cameras["front"].array()
    else:
        for each in episodes(count):
            write_mp4(folder / f"{each.index}.mp4", map(Image.fromarray, each.cameras["front"].frames()), 20)


def measure(form: str, count: int) -> tuple[float, float]:
    """CPU seconds, and peak megabytes. A child's peak begins at its parent's, so another makes the data."""
    with TemporaryDirectory() as name:
        folder, output = Path(name, "dataset"), Path(name, "output")
        subprocess.run([sys.executable, __file__, str(count), form, folder], check=True)
        with output.open("w") as file:
            command = ["env", f"GRAPE_HOME={name}/home", GRAPE, "import", str(folder), "--json"]
            usage = os.wait4(subprocess.Popen(command, stdout=file).pid, 0)[2]
        if (added := json.loads(output.read_text())["added"]) != count:
            raise RuntimeError(f"{form}: {added} of {count} episodes were imported")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(count: int) -> None:
    rows = []
    for form in ("LeRobot 3.0", "RLDS pairs", "HDF5", "Videos"):
        (start, _), (small, least), (large, most) = (measure(form, n) for n in (2, count, 10 * count))
        times = f"{small:.1f} → {large:.1f} s"
        rows.append([form, times, f"{(large - start) / (small - start):.1f}", f"{least:.0f} → {most:.0f} MB"])
    print(
        table(
            [f"{count:,} → {10 * count:,} episodes", "CPU time", "Ratio, less start-up", "Peak memory"], rows
        )
    )


if __name__ == "__main__":
    if len(sys.argv) > 2:
        make(sys.argv[2], int(sys.argv[1]), Path(sys.argv[3]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
