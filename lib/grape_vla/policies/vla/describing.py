"""Makes a manifest for a checkpoint that already acts: OpenVLA's, or a merged export."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from grape_vla.documents import Document, validate
from grape_vla.errors import GrapeError, unknown
from grape_vla.options import Convention, Precision
from grape_vla.policies.vla.bases import CONFIG, open_base, read_json, read_merged
from grape_vla.policies.vla.conventions import ACTION_SPECS, convention_of
from grape_vla.policies.vla.manifest import Manifest, Scale
from grape_vla.policies.vla.openvla.inputs import Inputs
from grape_vla.trajectory import UNSTATED, ActionSpec

STATISTICS = "dataset_statistics.json"


class Choices(Document):
    """None takes what the checkpoint implies."""

    revision: str = "main"
    unnorm_key: str | None = None
    convention: Convention | None = None
    crop: bool | None = None
    camera: str | None = None
    precision: Precision | None = None
    rank: int = Field(32, ge=1, le=512)


def statistics(folder: Path) -> dict[str, Any]:
    """By dataset. A fine-tuned checkpoint's own file replaces those in its config."""
    if (folder / STATISTICS).exists():
        return read_json(folder / STATISTICS)
    found = read_json(folder / CONFIG).get("norm_stats")
    return found if isinstance(found, dict) else {}


def scale_of(known: Mapping[str, Any], key: str) -> Scale:
    if key not in known:
        raise GrapeError(unknown("unnorm_key", key, known))
    try:
        action = known[key]["action"]
        parts = {name: action[name] for name in ("q01", "q99")}
        parts["mask"] = action.get("mask", [True] * len(action["q01"]))
    except (KeyError, TypeError, AttributeError):
        raise GrapeError(f"The statistics of {key!r} have no `action` with `q01` and `q99`.") from None
    return validate(Scale, parts, f"The statistics of {key!r}")


def _key(known: Mapping[str, Any], given: str | None) -> str:
    if given is not None:  # LIBERO's models are published under their suite's name, with a suffix.
        return given if given in known or f"{given}_no_noops" not in known else f"{given}_no_noops"
    if len(known) != 1:
        raise GrapeError(
            f"This model knows {len(known)} datasets. Say whose actions it should give, with `grape policies "
            f"add MODEL --unnorm-key KEY`. The keys: {', '.join(known) or f'none: add a {STATISTICS}'}."
        )
    return next(iter(known))


def _of_dataset(folder: Path, choices: Choices) -> dict[str, Any]:
    known = statistics(folder)
    scale = scale_of(known, key := _key(known, choices.unnorm_key))
    convention, count = choices.convention or convention_of(key), len(scale.mask)
    # A checkpoint states neither units nor a rate, so this matches no suite until the user names one.
    unstated = ActionSpec(tuple(f"a{index}" for index in range(count)), (UNSTATED,) * count, rate=1)
    return {
        "action_spec": asdict(ACTION_SPECS.get(convention, unstated)),
        "scale": scale,
        "unnorm_key": key,
        "bins": read_json(folder / CONFIG).get("n_action_bins", 256),
        "convention": convention,
        "crop": convention == "libero",
    }


def describe(source: str, choices: Choices | None = None, suite_spec: ActionSpec | None = None) -> Manifest:
    """With `suite_spec`, the user vouches that the model's actions are that suite's."""
    choices = choices or Choices()
    base, family, folder = open_base(source, choices.revision)
    if family == "openvla":
        Inputs(folder)  # What it lacks is said now, and not at the first action.
    if (merged := read_merged(folder)) and not (choices.unnorm_key or choices.convention):
        behaviour: dict[str, Any] = merged.behaviour.model_dump() | {
            "scale": scale_of(statistics(folder), merged.behaviour.unnorm_key)
        }
    elif family == "openvla":
        behaviour = _of_dataset(folder, choices)
    elif merged:
        raise GrapeError("`unnorm_key` and `convention` are OpenVLA's. This model keeps its own.")
    else:
        raise GrapeError(f"{source} can't act yet. Teach it with: grape sft --model {source}")
    if suite_spec:
        own = ActionSpec(**behaviour["action_spec"])
        if behaviour["convention"] != "plain":
            own.check_is(suite_spec)
        behaviour["action_spec"] = replace(suite_spec, chunk=own.chunk)
    cameras = choices.camera and (choices.camera,)
    given = {"crop": choices.crop, "cameras": cameras, "precision": choices.precision}
    behaviour |= {name: value for name, value in given.items() if value is not None}
    content = {"family": family, "base": base, "behaviour": behaviour, "rank": choices.rank}
    return validate(Manifest, content, source)
