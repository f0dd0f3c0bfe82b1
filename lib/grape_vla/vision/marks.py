"""Named keypoints, as they are saved."""

from pydantic import Field

from grape_vla.documents import Document

MOST = 12
"""Keypoints proposed in a frame."""

Point = tuple[float, float, float]


class Mark(Document):
    name: str | None = None
    """Those without one are kept so that they aren't taken for another."""
    feature: tuple[float, ...] = Field(min_length=384, max_length=384)
    colour: Point
    area: float = Field(gt=0)
    offset: Point = (0, 0, 0)
    """From the middle of what is seen to the keypoint, in metres along the world's axes."""


class Marks(Document):
    """What the things of one first frame looked like, by which to know them in another."""

    task: str | None = None
    marks: tuple[Mark, ...] = Field(min_length=1, max_length=MOST)

    @property
    def offsets(self) -> dict[str, Point]:
        return {mark.name: mark.offset for mark in self.marks if mark.name}
