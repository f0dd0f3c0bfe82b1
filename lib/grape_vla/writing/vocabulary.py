"""What a wish can ask of each function of the cost language. To add one, add it here and to the lesson."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from grape_vla.writing.quantities import Unit

ALWAYS = "always"
STAGE_WORDS = {
    kind: re.compile(rf"\b({words})", re.IGNORECASE)
    for kind, words in {
        "reach": r"reach(?!(es)? (at|a|\d))|approach|fetch|empty|to(wards?)? the"
        r"|go(ing)? (for|to)|get(ting)? to|up on|for the",
        "grasp": "grasp|grip(?!per)|grab|pick|clos(e|ing) (on|the)|pinch|take hold",
        "carry": "carr|transp|transit|transfer|ferr|haul|across|over to|to the"
        "|slid|push|drag|lift|hoist|loaded|hold",
        "place": r"plac|lower(?!est)|descen|land|deposit|drop"
        r"|(set|put|touch|come|bring)\w*[ -](\w+ ){0,3}down",
        "release": r"releas|let\w* (\w+ ){0,3}go|ungr|open|drop|retr",
    }.items()
}
"""For each kind of stage, how the words that can name it begin."""
TIMING = re.compile(
    r"\b(while|whilst|when|during|as (you|it|the)|once|until|before|after|phase|stage|step"
    r"|leg|segment|part of|on (the|your|its) way|en route)\b",
    re.IGNORECASE,
)
"""Words that can bring in any stage."""


class Scope(Enum):
    """Where a wish is charged when it names no stage."""

    EVERY = auto()
    TRAVEL = auto()
    """The stages in which its subject crosses the scene. Nothing can be fast or high as it is gripped."""
    LAST = auto()
    """The last stage, by a measure that covers the whole attempt."""


@dataclass(frozen=True)
class Want:
    low: bool
    """Whether less of the measure is better."""
    bound: str
    """The cost when the user gave a number, around the measure `{}`."""
    tendency: str | None = None
    """The cost when they gave none, if another."""
    scope: Scope = Scope.EVERY
    total: str | None = None
    """The cost for `Scope.LAST`, if another. `{a}` is the first keypoint."""
    cued: tuple[tuple[str, str], ...] = ()
    """Words that ask for another cost, each with that cost."""


@dataclass(frozen=True)
class Measure:
    things: int
    unit: Unit
    resolution: float
    """Differences smaller than this are noise."""
    wants: dict[str, Want]


_TRAVEL, _LAST = Scope.TRAVEL, Scope.LAST
_PEAK_OR_MEAN = ("average|mean|avg", "mean({})"), ("peak|top|apex|spike", "max({})")

MEASURES = {
    "distance": Measure(
        2,
        Unit.METRES,
        0.002,
        {
            "far": Want(False, "min({})"),
            "close": Want(
                True, "min({})", scope=_TRAVEL, cued=(("stay|keep|remain|always|never|stray", "max({})"),)
            ),
            "ends close": Want(True, "last({})", scope=_LAST),
            "ends far": Want(False, "last({})", scope=_LAST),
        },
    ),
    "contact": Measure(
        2,
        Unit.NONE,
        0.1,
        {
            "never": Want(True, "sum({})"),
            "once": Want(False, "any({})", scope=_LAST, total="last(ever({}))"),
            "held": Want(False, "mean({})", scope=_TRAVEL),
        },
    ),
    "speed": Measure(
        1,
        Unit.SPEED,
        0.01,
        {
            "slow": Want(True, "max({})", "mean({})", cued=_PEAK_OR_MEAN),
            "fast": Want(False, "mean({})", scope=_TRAVEL, cued=_PEAK_OR_MEAN),
        },
    ),
    "acceleration": Measure(
        1,
        Unit.ACCELERATION,
        0.05,
        {
            "smooth": Want(True, "max({})", "mean({})", cued=_PEAK_OR_MEAN),
            "sharp": Want(False, "max({})", scope=_TRAVEL),
        },
    ),
    "height": Measure(
        1,
        Unit.METRES,
        0.002,
        {
            "low": Want(True, "max({})", cued=_PEAK_OR_MEAN),
            "high": Want(False, "max({})", "mean({})", _TRAVEL, cued=_PEAK_OR_MEAN),
        },
    ),
    "tilt": Measure(
        1,
        Unit.DEGREES,
        0.5,
        {"level": Want(True, "max({})"), "tilted": Want(False, "max({})", scope=_TRAVEL)},
    ),
    "displacement": Measure(
        1,
        Unit.METRES,
        0.002,
        {"stays put": Want(True, "max({})"), "moves": Want(False, "last({})", scope=_LAST)},
    ),
    "path_length": Measure(
        1,
        Unit.METRES,
        0.01,
        {
            word: Want(word == "short", "{}", None, _LAST, "last(travelled({a}))")
            for word in ("short", "long")
        },
    ),
    "duration": Measure(
        0,
        Unit.SECONDS,
        0.02,
        {word: Want(word == "short", "{}", None, _LAST, "last(time())") for word in ("short", "long")},
    ),
    "opening": Measure(
        0, Unit.NONE, 0.02, {"closed": Want(True, "mean({})"), "open": Want(False, "mean({})")}
    ),
}
