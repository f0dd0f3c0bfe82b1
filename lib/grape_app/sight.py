"""Keypoints and stages from the frames of one attempt."""

import base64
import io
import math
from dataclasses import dataclass
from functools import cached_property

from grape_app.models import answer_cache, vision_model
from grape_app.settings import Settings
from grape_app.sightings import (
    KeypointsRequest,
    Proposed,
    SeenKeypoints,
    SeenStage,
    SeenStages,
    StagesRequest,
)
from grape_store.blobs import Blobs
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.costs import Role, Span, compile_expression
from grape_vla.errors import GrapeError, unknown
from grape_vla.models.asking import Asker, Exchange
from grape_vla.suites.suite import Suite, Task
from grape_vla.trajectory import Tracks
from grape_vla.vision import boundaries, naming
from grape_vla.vision.footage import Footage, footage_of
from grape_vla.vision.marks import Point
from grape_vla.vision.proposal import Proposal, numbered, propose
from grape_vla.vision.tracking import Track, track


def _measured(expression: str, tracks: Tracks) -> float | None:
    value = float(compile_expression(expression, tracks.pixels, Role.COST)(Span.whole(tracks)))
    return value if math.isfinite(value) else None


@dataclass(frozen=True)
class Sight:
    settings: Settings
    footage: Footage
    task: Task | None = None
    instruction: str | None = None

    @classmethod
    def of_trajectory(
        cls, settings: Settings, blobs: Blobs, suite: Suite | None, stored: StoredTrajectory
    ) -> "Sight":
        """A recording has no suite."""
        if suite is None:
            return cls(
                settings, footage_of(None, get_trajectory(blobs, stored, True)), None, stored.instruction
            )
        if stored.start.split not in suite.splits:
            raise GrapeError(unknown("split", stored.start.split, suite.splits))
        footage = footage_of(suite, get_trajectory(blobs, stored, with_frames=suite.joined))
        return cls(settings, footage, suite.task(stored.start.task), stored.instruction)

    @cached_property
    def _proposals(self) -> list[Proposal]:
        if not (found := propose(self.footage.images[0])):
            raise GrapeError("Nothing stands out in the first frame, so there are no keypoints to propose.")
        return found

    @cached_property
    def _tracks(self) -> list[Track]:
        return track(self.footage, self._proposals)

    @cached_property
    def _candidates(self) -> list[int]:
        return boundaries.candidates(self.footage)

    def _asker(self, exchanges: list[Exchange]) -> Asker:
        return Asker(vision_model(self.settings), answer_cache(self.settings), exchanges)

    def _offset(self, name: str, point: Point, names: naming.Names) -> Point:
        if name not in names:
            raise GrapeError(unknown("keypoint", name, names))
        if (seen := self._tracks[names[name] - 1].positions) is None:
            raise GrapeError(f"{name!r} has no depth, so it can't be given a place in metres.")
        x, y, z = (point - seen[0]).round(4).tolist()
        return x, y, z

    def keypoints(self, request: KeypointsRequest) -> SeenKeypoints:
        proposals, first, exchanges = self._proposals, self.footage.images[0], list[Exchange]()
        names = {**(naming.recognise(request.like, proposals) if request.like else {}), **request.names}
        naming.check_names(names, proposals)
        if request.ask:
            nouns = self.task.shown_nouns if self.task else {}
            wanted = {
                name: nouns.get(name, name.replace("_", " ")) for name in request.ask if name not in names
            }
            names = dict(naming.ask_names(self._asker(exchanges), first, proposals, wanted, names))
            naming.check_names(names, proposals)
        offsets = request.like.offsets if request.like else {}
        offsets |= {name: self._offset(name, point, names) for name, point in request.at.items()}
        tracks = naming.named_tracks(
            self.footage, {n: self._tracks[k - 1] for n, k in names.items()}, offsets
        )
        by_number = {number: name for name, number in names.items()}
        numbered(first, proposals, by_number).save(picture := io.BytesIO(), "PNG")
        places = enumerate(((each.pixel + 0.5) / first.shape[1] for each in proposals), 1)
        return SeenKeypoints(
            proposals=[Proposed(number=n, name=by_number.get(n), x=x, y=y) for n, (x, y) in places],
            picture=base64.b64encode(picture.getvalue()).decode(),
            times=tracks.times.tolist(),
            pixels={name: rows.tolist() for name, rows in tracks.pixels.items()},
            keypoints={name: rows.tolist() for name, rows in tracks.positions.items()},
            costs={expression: _measured(expression, tracks) for expression in request.costs},
            marks=naming.mark(proposals, names, offsets, self.task.name if self.task else None),
            exchanges=exchanges,
        )

    def stages(self, request: StagesRequest) -> SeenStages:
        exchanges, candidates = list[Exchange](), list[int]()
        if request.stages:
            task, candidates = request.instruction or self.instruction, sorted(self._candidates)
            ends = boundaries.by_vlm(self._asker(exchanges), self.footage, candidates, request.stages, task)
        else:
            naming.check_names({} if request.onto is None else {"onto": request.onto}, self._proposals)
            onto = self._tracks[request.onto - 1] if request.onto else None
            ends = boundaries.by_motion(self.footage.times, self._tracks, request.objects, onto)
        stages, start, last = [], 0, len(self.footage.times) - 1
        for name, end in ends.items():
            stages.append(
                SeenStage(name=name, start=start, end=last if end is None else end, finished=end is not None)
            )
            start = stages[-1].end
        return SeenStages(
            by="vlm" if request.stages else "motion",
            stages=stages,
            candidates=candidates,
            exchanges=exchanges,
        )
