"""One record as a recording: its columns and cameras, its instruction and its outcome."""

from collections.abc import Iterator, Mapping
from posixpath import basename

import numpy as np

from grape_vla.datasets.recording import Recording, Warn
from grape_vla.datasets.rlds import example, steps
from grape_vla.datasets.rlds.example import Values
from grape_vla.datasets.rlds.features import Feature
from grape_vla.datasets.rlds.metadata import TASK, TIMES, Metadata, Notes

_INSTRUCTIONS = (
    "language_instruction",
    "natural_language_instruction",
    "language_instruction_2",
    "language_instruction_3",
    "instruction",
    "task_description",
    "prompt",
)
_SUCCESS = ("success", "is_success", "successful", "is_successful", "episode_success", "task_success")


def _named(lists: Mapping[str, Values], names: tuple[str, ...]) -> list[str]:
    return [name for wanted in names for name in lists if basename(name) == wanted]


def _texts(values: Values, count: int) -> Iterator[str]:
    if isinstance(values, list):
        yield from (each.decode(errors="replace") for each in values)
    elif values.dtype.kind == "i" and len(values) >= 64 * count and 0 <= values.min() <= values.max() < 256:
        # Language Table has a row of UTF-8 bytes a step, padded with zeros.
        row = values[: len(values) // count].astype(np.uint8).tobytes().rstrip(b"\0")
        if (text := row.decode(errors="replace")).isprintable() and "\ufffd" not in text:
            yield text


def _instruction(lists: Mapping[str, Values], declared: Mapping[str, Feature], count: int) -> str | None:
    names = [
        name for name in _named(lists, _INSTRUCTIONS) if name not in declared or not declared[name].is_raw
    ]
    return next((text for name in names for text in _texts(lists[name], count) if text.strip()), None)


def _success(lists: Mapping[str, Values], declared: Mapping[str, Feature], file: str) -> bool | None:
    """The episode's flag, or else whether any step's is set. Anything but 0 and 1 is unknown."""
    for name in sorted(_named(lists, _SUCCESS), key=lambda name: name.startswith("steps/")):
        flags = steps.numbers(name, lists[name], declared.get(name), file)
        if flags is not None and flags.size and np.isin(flags, (0, 1)).all():
            return bool(flags.any())
    return None


def decode(record: bytes, index: int, file: str, known: Metadata, warn: Warn) -> Recording:
    """`warn` is told the same of each episode that it is true of."""
    notes = known.notes or Notes()
    stored = example.parse(record, file)
    lists = steps.gathered(stored, known.features)
    count = steps.count(lists, known.features, file)
    columns, cameras = {}, {}
    for name in dict.fromkeys([*known.features, *lists]):
        if not name.startswith("steps/") or name in notes.added_features:
            continue
        values, feature = lists.get(name, []), known.features.get(name)
        if steps.is_camera(name, values, feature):
            short = name.removeprefix("steps/").removeprefix("observation/").replace("/", ".")
            short = notes.cameras.get(name, short)
            if (clip := steps.clip(name, values, feature, count, file)) and not clip.blank:
                cameras[short] = clip
            else:
                fault = "is all black" if clip else "has no pictures"
                warn(f"The camera {short} {fault} in some or all episodes, and is left out of those.")
        elif (flat := steps.numbers(name, values, feature, file)) is not None:
            if (column := steps.column(name, flat, feature, count, file, warn)) is not None:
                columns[name] = column
        elif feature and feature.width and name not in lists:
            warn(f"{name} is declared, but some or all episodes haven't it.")
    if not known.notes:  # TFDS lists features in no order. The main camera is `image` or `image_0`.
        cameras = {name: cameras[name] for name in sorted(cameras, key=lambda name: (name != "image", name))}
    times = columns.pop(TIMES, None)
    return Recording(
        index=index,
        file=file,
        steps=count,
        columns=columns,
        cameras=cameras,
        instruction=_instruction(lists, known.features, count),
        success=_success(lists, known.features, file),
        times=times[:, 0].astype(float) if times is not None and np.isfinite(times).all() else None,
        task=(known.notes and next(_texts(lists.get(TASK, []), count), None)) or None,
    )
