"""What can be asked of frames, and what comes back, on the command line and over REST alike."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from grape_vla.documents import Document
from grape_vla.models.asking import Exchange
from grape_vla.vision.marks import MOST, Marks, Point

Short = Annotated[str, Field(min_length=1, max_length=100)]


class KeypointsRequest(Document):
    names: dict[Short, int] = Field({}, max_length=MOST)
    """Each name's number in the picture."""
    ask: tuple[Short, ...] = Field((), max_length=MOST)
    """Names whose numbers the VLM is to find."""
    like: Marks | None = None
    """The `marks` of another first frame, to carry its names over."""
    at: dict[Short, Point] = Field({}, max_length=MOST)
    """Where a keypoint truly is in the first frame, in metres, if not in the middle of what is seen of it."""
    costs: tuple[str, ...] = Field((), max_length=100)
    """Expressions to measure over the whole attempt."""


class Proposed(BaseModel):
    number: int
    name: str | None
    x: float
    y: float


class SeenKeypoints(BaseModel, use_attribute_docstrings=True):
    proposals: list[Proposed]
    picture: str
    """The first frame with the numbers on it: a PNG, in Base64."""
    times: list[float]
    pixels: dict[str, list[list[float]]]
    """Rightwards and downwards, in widths of the image."""
    keypoints: dict[str, list[list[float]]]
    """Metres. Empty without depth."""
    costs: dict[str, float | None]
    marks: Marks
    exchanges: list[Exchange]


class StagesRequest(Document):
    objects: int = Field(1, ge=0, le=MOST)
    """How many things the task moves, in turn. With none, it has one stage."""
    onto: int | None = None
    """The number of the keypoint that they are to be put on. Without it, setting one down anywhere counts."""
    stages: tuple[Short, ...] = Field((), max_length=20)
    """If given, the VLM finds these among the candidates, and the two above are unused."""
    instruction: str | None = Field(None, max_length=1000)
    """For the VLM. A stored trajectory has its own."""


class SeenStage(BaseModel, use_attribute_docstrings=True):
    name: str
    start: int
    end: int
    """Its first and last keyframes, counted from 0. One never reached begins and ends at the last frame."""
    finished: bool


class SeenStages(BaseModel):
    by: Literal["motion", "vlm"]
    stages: list[SeenStage]
    candidates: list[int]
    exchanges: list[Exchange]
