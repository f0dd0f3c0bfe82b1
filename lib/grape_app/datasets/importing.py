"""Streams a dataset's episodes into blobs, and then records them all in one transaction."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from grape_app.datasets import merging
from grape_app.datasets.arranging import UNNAMED, arrange, task_name
from grape_app.datasets.catalogue import changing
from grape_app.datasets.episodes import is_sane, put_recording
from grape_app.datasets.scratch import scratch
from grape_app.datasets.settling import changed_layout
from grape_app.progress import Progress
from grape_store.store import Store
from grape_store.tables import DatasetRow, RecordingRow, new_id, now
from grape_vla.datasets import formats, lerobot, unpacking
from grape_vla.datasets import layout as layouts
from grape_vla.datasets.layout import Layout
from grape_vla.datasets.recording import MAX_STEPS, Dataset, Recording
from grape_vla.documents import validate
from grape_vla.errors import GrapeError, NotFound
from grape_vla.policies.vla.bases import HUB_ID

MAX_EPISODES = 200_000
MAX_INSTRUCTION = 10_000

_MOST_WARNINGS = 1000
_SUFFIX = re.compile(r"(\.(zip|tar|tgz|gz|bz2|xz|hdf5|h5|mp4))+$", re.I)


def name_from(source: str) -> str:
    """A name that can be typed, and stand in a URL."""
    return re.sub(r"[^\w.-]+", "-", _SUFFIX.sub("", source).lower()).strip("-.")[:80] or "recordings"


@contextmanager
def _unpacked(store: Store, path: Path) -> Iterator[Path]:
    if not path.exists():
        raise NotFound(f"There is no folder or file {path}.")
    if not (path.is_file() and unpacking.is_archive(path)):
        yield path
        return
    with scratch(store) as name:
        unpacking.unpack(path, Path(name), path.name)
        yield Path(name)


def _fault(recording: Recording, chosen: Sequence[str]) -> str | None:
    if not 0 < recording.steps <= MAX_STEPS:
        return f"has {recording.steps:,} steps, where an episode may have 1 to {MAX_STEPS:,}"
    if not 0 <= recording.index < 2**30:
        return "has a number that no episode can have"
    if len(recording.instruction or "") > MAX_INSTRUCTION:
        return f"has an instruction of over {MAX_INSTRUCTION:,} characters"
    if not (recording.columns or recording.cameras):
        return "has neither numbers nor pictures"
    widths = {name: rows.shape[1] for name, rows in recording.columns.items()}
    if layouts.width(action := chosen or layouts.guess(widths).action, widths):
        finite = is_sane(layouts.select(action, recording.columns)).all(1)
        if not finite.all():
            return f"has NaN or infinite actions, first at step {finite.argmin()}"
    return None


def _stored(
    store: Store, source: Dataset, action: Sequence[str], warnings: list[str], progress: Progress
) -> tuple[list[RecordingRow], dict[str, list[int]]]:
    """The rows, and the size of each camera."""
    rows, cameras, broken = list[RecordingRow](), dict[str, list[int]](), set[str | None]()
    films: dict[str, str] = {}
    with progress.bar("Importing", source.count) as advance:
        for recording in source.episodes:
            if len(rows) == MAX_EPISODES:
                raise GrapeError(f"A dataset may have {MAX_EPISODES:,} episodes. Import it in parts.")
            if fault := _fault(recording, action):
                what = "It is" if recording.chosen is None else "Its pair is"
                warnings.append(f"{recording.file}: episode {recording.index} {fault}. {what} left out.")
                broken.add(recording.group)
            else:
                row = put_recording(store.blobs, recording)
                if row.columns or (first := films.setdefault(row.fingerprint, row.file)) == row.file:
                    rows.append(row)
                else:
                    warnings.append(f"{row.file} is a copy of {first}, and is left out.")
                cameras |= {name: [clip.height, clip.width] for name, clip in recording.cameras.items()}
            advance()
    return [row for row in rows if row.chosen is None or row.recorded["group"] not in broken], cameras


def _first_layout(dataset: DatasetRow, source: Dataset, rows: Sequence[RecordingRow]) -> Layout:
    rates = [row.recorded["rate"] or 0 for row in rows]
    fps = source.fps or (rates[0] if max(rates) < 1.01 * min(rates) else None)
    fps = fps if fps and 0 < fps <= 10_000 else None
    layout = layouts.guess(dataset.columns).model_copy(update={"fps": fps})
    if (spec := source.action_spec) and len(spec.names) == layouts.width(layout.action, dataset.columns):
        # Another tool may have changed the dataset since GRAPE wrote it, and left our note as it was.
        names = layouts.declared_names(layout, dataset.names, dataset.columns) or spec.names
        rate = fps if fps and abs(fps - spec.rate) > 0.01 else spec.rate
        spec = replace(spec, names=tuple(names), rate=rate)
        layout = layout.model_copy(update={"action_spec": spec})
    return layout.model_copy(update={"upright": False}) if source.format == "libero" else layout


def _some(rows: Iterable[RecordingRow]) -> str:
    first, *rest = sorted(rows, key=lambda row: row.episode)
    more = "".join(f", {row.episode}" for row in rest[:9]) + f" and {len(rest) - 9:,} more" * (len(rest) > 9)
    return f"episode{'s' * bool(rest)} {first.episode} ({first.file}){more}"


def _doubts(dataset: DatasetRow, layout: Layout, rows: Sequence[RecordingRow], chosen: bool) -> Iterator[str]:
    candidates = layouts.action_columns(dataset.columns)
    if len(layout.action) > 1 and not chosen:
        listed = ", ".join(f"{column} ({dataset.columns[column]})" for column in candidates)
        yield (
            f"No column is the whole action. These exist, and were joined in this order: {listed}. Choose "
            "with --action COLUMN."
        )
    if not layout.action:
        others = f" Choose with --action, from: {', '.join(dataset.columns)}." * bool(dataset.columns)
        yield f"There are no actions, so it can be scored but not trained on.{others}"
    felt = {layouts.parse(each, dataset.columns)[0] for each in layout.proprio}
    if holed := [row for row in rows if felt & row.gaps.keys()]:
        yield f"The proprioception has NaN or wild values in {_some(holed)}. Is the file damaged?"
    if mute := sum(task_name(row.instruction) == UNNAMED for row in rows):
        yield f"{mute} of {len(rows)} episodes have no instruction. Give one with `grape datasets label`."
    if len(rows) > 1 and all(row.success is False for row in rows):
        yield "Every episode is recorded as a failure. If the flag was never filled in, label the outcomes."


def _import(
    store: Store,
    source: Dataset,
    name: str,
    named: bool,
    changes: Mapping[str, Any],
    warnings: list[str],
    progress: Progress,
) -> tuple[DatasetRow, int]:
    new, cameras = _stored(store, source, changes.get("action") or (), warnings, progress)
    if not new:
        raise GrapeError("\n  ".join(["No episode could be imported.", *warnings[:20]]))
    with changing(store):
        merging.check_still_stored(store, new)
        dataset, old, matches = merging.same_dataset(store, source.format, name, named, new)
        dataset = dataset or DatasetRow(
            id=new_id("dataset"),
            name=merging.free_name(store, name, named),
            format=source.format,
            columns={},
            cameras={},
        )
        outdated = merging.replaced(old, new, matches)
        rows, changed, added = merging.merged(dataset.id, old, new, matches, outdated)
        if outdated:
            which = _some(outdated.values())
            warnings.append(
                f"The files of {which} have changed. They were read again, and outcome labels dropped."
            )
        if gone := set(old) - {*matches.values(), *outdated.values()}:
            warnings.append(f"The files no longer have {_some(gone)}. What was imported earlier is kept.")
        dataset.columns = dataset.columns | {k: v for row in new for k, v in row.columns.items()}
        dataset.cameras, dataset.names = dataset.cameras | cameras, dict(source.names)
        guessed = _first_layout(dataset, source, new).model_dump(mode="json")
        dataset.layout = dataset.layout or guessed
        layout = changed_layout(dataset, changes)
        arrange(store.blobs, rows, changed)
        chosen = "action" in changes or list(layout.action) != guessed["action"]
        warnings += _doubts(dataset, layout, rows, chosen)
        if (more := len(warnings) - _MOST_WARNINGS) > 0:
            warnings[_MOST_WARNINGS:] = [f"There are {more:,} more warnings."]
        dataset.layout = layout.model_dump(mode="json")
        dataset.warnings, dataset.imported_at = warnings, now()
        with store.transaction() as session:
            session.add(dataset)
            session.flush()
            session.add_all(rows)
    return dataset, added


def import_path(
    store: Store,
    path: Path,
    progress: Progress,
    *,
    rejected: Path | None = None,
    name: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> tuple[DatasetRow, int]:
    """The dataset, and how many episodes were new. `changes` are to its layout."""
    validate(
        Layout, {k: v for k, v in (changes or {}).items() if k not in ("keypoints", "cameras")}, "The layout"
    )
    own = path.absolute().resolve() if path.name in ("", "..") else path.absolute()
    if re.fullmatch(r"\d+\.\d+\.\d+", own.name):  # RLDS has a folder for each version.
        own = own.parent
    warnings: list[str] = []
    with _unpacked(store, path) as chosen, _unpacked(store, rejected) if rejected else nullcontext() as other:
        source = formats.read(chosen, other, warnings.append)
        return _import(
            store, source, name_from(name or own.name), bool(name), changes or {}, warnings, progress
        )


def import_from_hub(
    store: Store, hub_id: str, revision: str | None, progress: Progress, **options: Any
) -> tuple[DatasetRow, int]:
    if not HUB_ID.fullmatch(hub_id):
        raise GrapeError(f"{hub_id!r} isn't a dataset's id on the Hub, such as lerobot/pusht.")
    with scratch(store) as name:
        (folder := Path(name, name_from(hub_id))).mkdir()
        with progress.bar(f"Downloading {hub_id} from the Hub", 1):
            lerobot.download(hub_id, revision, folder)
        return import_path(store, folder, progress, **options)
