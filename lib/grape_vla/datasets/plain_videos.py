"""A folder of videos, each of one attempt. They have no actions, so they can be scored but not trained on."""

import re
from collections.abc import Iterator

from grape_vla.datasets.cutting import whole
from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import Dataset, Recording, Warn

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".ogv")
CAMERA = "video"


def videos(folder: Folder) -> Iterator[str]:
    return (name for name in folder.files() if name.lower().endswith(SUFFIXES))


def natural(name: str) -> list[str | int]:
    """A key by which `take 2` comes before `take 10`."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", name.casefold()))]


def recognises(folder: Folder) -> bool:
    return any(videos(folder))


def read(folder: Folder, warn: Warn) -> Dataset:
    names = sorted(videos(folder), key=natural)

    def episodes() -> Iterator[Recording]:
        for index, name in enumerate(names):
            try:
                clip, times = whole(folder, name)
                if clip.blank:
                    raise BadFile(name, "is all black.")
            except BadFile as fault:
                warn(f"{fault} It is left out.")
            else:
                yield Recording(index, name, clip.steps, cameras={CAMERA: clip}, times=times)

    return Dataset("videos", episodes(), len(names))
