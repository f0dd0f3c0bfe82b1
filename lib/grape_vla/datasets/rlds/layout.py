"""Which shards a dataset has, which it should have, and how many records are in each."""

import re
from collections import defaultdict
from dataclasses import dataclass
from posixpath import basename, dirname, join

from grape_vla.datasets.folder import BadFile, Folder
from grape_vla.datasets.recording import Warn
from grape_vla.datasets.rlds import metadata, records
from grape_vla.errors import GrapeError

_SHARD = re.compile(r"(?P<stem>.+)\.tfrecords?(-(?P<number>\d{1,5})(-of-(?P<of>\d{1,5}))?)?")
_VERSION = re.compile(r"\d+\.\d+\.\d+", re.ASCII)


@dataclass(frozen=True)
class Shard:
    name: str
    declared: int | None
    found: int = 0
    whole: bool = False
    """Whether it is there, and its records run to its end."""

    @property
    def places(self) -> int:
        """Lost episodes keep theirs, so that the others' numbers stay when a download is finished."""
        return max(self.declared or 0, self.found)


@dataclass(frozen=True)
class Layout:
    folder: Folder
    metadata: metadata.Metadata
    splits: dict[str, list[Shard]]


def recognises(folder: Folder) -> bool:
    return any(
        _SHARD.fullmatch(basename(name))
        or (basename(name) == metadata.FEATURES and folder.has(join(dirname(name), metadata.INFO)))
        for name in folder.files()
    )


def _newest(folder: Folder, warn: Warn) -> tuple[str, list[re.Match[str]]]:
    """The folder that the shards are in, and their names."""
    shards = defaultdict(list)
    for name in folder.files():
        if match := _SHARD.fullmatch(basename(name)):
            shards[dirname(name)].append(match)
    if not shards:
        raise GrapeError(f"{folder.root.name} has no TFRecord files, which hold an RLDS dataset's episodes.")
    versions = {
        each: [int(part) for part in basename(each).split(".")]
        for each in shards
        if _VERSION.fullmatch(basename(each))
    }
    datasets = sorted({(dirname(each) if each in versions else each) or "." for each in shards})
    if len(datasets) > 1:
        raise GrapeError(f"{folder.root.name} has several RLDS datasets. Name one: {', '.join(datasets)}.")
    newest = max(shards, key=lambda each: versions.get(each, []))
    if others := [each or "." for each in shards if each != newest]:
        warn(f"The newest version, {newest}, is read, and not {', '.join(others)}.")
    return newest, shards[newest]


def _counted(folder: Folder, name: str, declared: int | None, warn: Warn) -> Shard:
    found = 0
    try:
        with folder.file(name).open("rb") as file:
            for _ in records.spans(file, name):
                found += 1
    except (BadFile, OSError) as error:
        fault = f"{name} can't be read: {error.strerror}." if isinstance(error, OSError) else error
        warn(f"{fault} Its episodes {f'after the first {found} ' if found else ''}are left out.")
        return Shard(name, declared, found)
    if declared not in (None, found):
        warn(f"{name} holds {found} episodes, though {metadata.INFO} says {declared}.")
    elif not found and declared is None:
        warn(f"{name} is empty.")
    return Shard(name, declared, found, whole=found > 0 or declared == 0)


def _split(
    folder: Folder, under: str, files: list[re.Match[str]], lengths: list[int], warn: Warn
) -> list[Shard]:
    present = {int(match["number"] or 0): join(under, match[0]) for match in files}
    if len(present) < len(files):  # Files of several datasets or builds, whose numbers say nothing.
        return [_counted(folder, join(under, match[0]), None, warn) for match in files]
    total = max(int(files[0]["of"] or len(lengths)), max(present) + 1)
    shards: list[Shard] = []
    missing: list[str] = []
    for number in range(total):
        declared = lengths[number] if number < len(lengths) else None
        if number in present:
            shards.append(_counted(folder, present[number], declared, warn))
            continue
        of = f"-of-{files[0]['of']}" if files[0]["of"] else ""
        name = join(under, f"{files[0]['stem']}.tfrecord-{number:05}{of}")
        shards.append(Shard(name, declared))
        if missing or not folder.has(name):  # If it is there, the user named one file of several.
            missing.append(name)
    if len(missing) > 1:
        warn(f"{len(missing)} of {total} shards are missing, such as {missing[0]}. The others are read.")
    elif missing:
        warn(f"{missing[0]} is missing. Its episodes are left out.")
    return shards


def survey(folder: Folder, warn: Warn) -> Layout:
    """Reads only the records' headers."""
    under, matches = _newest(folder, warn)
    known = metadata.load(folder, under, warn)
    files: dict[str, list[re.Match[str]]] = {split: [] for split in known.lengths}
    for match in matches:
        stem = match["stem"]
        fitting = [split for split in known.lengths if f"-{stem}".endswith(f"-{split}")]
        guess = stem.rpartition("-")[2] if match["number"] else ""
        files.setdefault(max(fitting, key=len, default=guess), []).append(match)
    splits = {}
    for split in sorted(files, key=lambda split: split != "train"):
        lengths = known.lengths.get(split, [])
        if known.notes and split in known.notes.added_splits:
            continue
        if files[split]:
            splits[split] = _split(folder, under, files[split], lengths, warn)
            continue
        splits[split] = [Shard(split, sum(lengths))]
        if not any(f"-{split}.tfrecord" in each.name for each in folder.path(under).iterdir()):
            warn(f"{join(under, metadata.INFO)} declares the split {split!r}, but none of its files is here.")
    return Layout(folder, known, splits)
