"""Whether a policy can learn from a dataset, and the episodes as that policy is to see them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grape_app.datasets.arranging import UNNAMED, task_name
from grape_app.datasets.catalogue import layout_of
from grape_app.datasets.episodes import get_clip
from grape_app.datasets.settling import described_actions
from grape_store.blobs import Blobs
from grape_store.checkpoints import large_manifest
from grape_store.tables import DatasetRow, PolicyRow, RecordingRow
from grape_vla.datasets import layout as layouts
from grape_vla.datasets.clips import Clip
from grape_vla.errors import GrapeError
from grape_vla.policies import MANIFEST
from grape_vla.trajectory import ActionSpec, Trajectory


@dataclass(frozen=True)
class Needs:
    """What a policy's manifest says, so that nothing is loaded to refuse a dataset."""

    spec: ActionSpec | None
    cameras: tuple[str, ...] | None = None
    """Empty for any one, and None for all that there are."""
    side: int | None = None
    proprio: int | None = None
    feels: bool = False
    """Whether it may read proprioception at all."""
    upside_down: bool = False
    """Whether it turns images itself, as those for LIBERO do."""

    @classmethod
    def of(cls, blobs: Blobs, policy: PolicyRow) -> "Needs":
        spec = ActionSpec(**policy.action_spec) if policy.action_spec else None
        if large := large_manifest(blobs, policy.files):
            return cls(spec, large.behaviour.cameras, upside_down=large.behaviour.convention == "libero")
        if (manifest := json.loads(blobs.get(policy.files[MANIFEST])))["kind"] == "builtin":
            return cls(spec, (manifest["camera"],), manifest["image_size"], proprio=4, feels=True)
        return cls(spec, feels=True)


def _action_fault(dataset: DatasetRow, spec: ActionSpec | None) -> str | None:
    layout = layout_of(dataset)
    if layout.action_spec and (spec is None or replace(spec, chunk=1) == layout.action_spec):
        return None
    sides = f"\n  dataset: {described_actions(dataset, layout)}\n  policy:  {spec or 'any that are stated'}"
    if layout.action_spec or (spec and len(spec.names) != layouts.width(layout.action, dataset.columns)):
        return f"The actions differ.{sides}"
    return (
        f"The dataset doesn't say what its actions mean, and equal shapes aren't enough.{sides}\n  Say what "
        f"they are with: grape datasets set {dataset.name} --action-spec FILE_OR_POLICY"
    )


def _cameras(dataset: DatasetRow, needs: Needs) -> dict[str, str]:
    """The dataset's camera for each of the policy's that it has."""
    given, own = layout_of(dataset).cameras, {layouts.short(name): name for name in dataset.cameras}
    if needs.cameras:
        known = {name: name for name in dataset.cameras} | own | given
        return {name: known[name] for name in needs.cameras if name in known}
    return given or own


def _camera_fault(dataset: DatasetRow, needs: Needs) -> str | None:
    found = _cameras(dataset, needs)
    wanted = len(needs.cameras) or 1 if needs.cameras is not None else len(found) or 1
    sized = all(needs.side is None or dataset.cameras[own] == [needs.side] * 2 for own in found.values())
    if len(found) == wanted and sized:
        return None
    has = ", ".join(f"{name} ({width}×{height})" for name, (height, width) in dataset.cameras.items())
    asks = ", ".join(needs.cameras or ["any one"]) + (f" ({needs.side}×{needs.side})" if needs.side else "")
    fix = f"\n  Say which it is to see with: grape datasets set {dataset.name} --camera NAME=DATASET_CAMERA"
    return f"The cameras differ.\n  dataset: {has or 'none'}\n  policy:  {asks}{fix * bool(has and sized)}"


def _other_faults(dataset: DatasetRow, needs: Needs) -> list[str]:
    layout, faults = layout_of(dataset), []
    if needs.proprio and needs.proprio != (width := layouts.width(layout.proprio, dataset.columns)):
        faults.append(
            f"The proprioception differs.\n  dataset: {width or 0} numbers (choose them with --proprio)\n"
            f"  policy:  {needs.proprio} numbers"
        )
    if needs.upside_down and layout.upright is None:
        faults.append(
            "LIBERO draws its images upside down, and this dataset doesn't say which way up they are. Look, "
            f"and say so with: grape datasets set {dataset.name} --upright (or --upside-down)"
        )
    return faults


class Match:
    """Making one checks the dataset against the policy, and names both sides of all that differs."""

    def __init__(self, blobs: Blobs, dataset: DatasetRow, needs: Needs) -> None:
        self.blobs, self.dataset, self.needs, self.layout = blobs, dataset, needs, layout_of(dataset)
        if not self.layout.action:
            raise GrapeError(f"{dataset.name} has no actions, so it can be scored but not trained on.")
        faults = [_action_fault(dataset, needs.spec), _camera_fault(dataset, needs)]
        if any(faults := [*faults, *_other_faults(dataset, needs)]):
            raise GrapeError("\n".join([f"{dataset.name} doesn't fit the policy.", *filter(None, faults)]))
        self.cameras = _cameras(dataset, needs)

    def lack(self, row: RecordingRow) -> str | None:
        """What keeps an episode from being trained on."""
        needed = {"actions": self.layout.action, "proprioception": self.layout.proprio * self.needs.feels}
        for what, selectors in needed.items():
            if layouts.width(selectors, row.columns) != layouts.width(selectors, self.dataset.columns):
                return f"no {what}"
            for column, part in (layouts.parse(each, row.columns) for each in selectors):
                if set(row.gaps.get(column, ())) & set(range(row.columns[column])[part]):
                    return f"NaN in the {what}"
        if missing := [camera for camera in self.cameras.values() if camera not in row.clips]:
            return f"no {missing[0]}"
        return "no instruction" if task_name(row.instruction) == UNNAMED else None

    def usable(self, rows: Sequence[RecordingRow]) -> tuple[list[RecordingRow], dict[str, int]]:
        """And how many are left out, for each lack."""
        lacks = list(map(self.lack, rows))
        left_out = dict(Counter(filter(None, lacks)))
        if all(lacks):
            reasons = "; ".join(f"{count} with {lack}" for lack, count in left_out.items())
            raise GrapeError(f"No episode of {self.dataset.name} can be trained on: {reasons}.")
        return [row for row, lack in zip(rows, lacks, strict=True) if not lack], left_out

    def clips(self, row: RecordingRow) -> dict[str, Clip]:
        clips = {name: get_clip(self.blobs, row, own) for name, own in self.cameras.items()}
        if not (self.needs.upside_down and self.layout.upright):
            return clips
        return {n: Clip.of_pictures((f[::-1, ::-1] for f in c.frames()), row.file) for n, c in clips.items()}

    def with_frames(self, row: RecordingRow, recorded: Trajectory) -> Trajectory:
        if lack := self.lack(row):
            raise GrapeError(f"{row.file}: episode {row.episode} has {lack}, so the policy can't read it.")
        return replace(recorded, frames={name: clip.array() for name, clip in self.clips(row).items()})
