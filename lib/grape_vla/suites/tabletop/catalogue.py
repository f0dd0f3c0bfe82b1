"""The objects and wordings of each split. Training and pretraining draw from `in-domain` only."""

from dataclasses import dataclass, replace

Vector = tuple[float, float, float]

COLOURS: dict[str, Vector] = {
    "red": (0.85, 0.10, 0.10),
    "blue": (0.10, 0.25, 0.90),
    "yellow": (0.95, 0.85, 0.10),
    "purple": (0.55, 0.15, 0.75),
    "brown": (0.45, 0.25, 0.10),
    "orange": (1.00, 0.50, 0.05),
    "pink": (1.00, 0.45, 0.70),
    "turquoise": (0.10, 0.75, 0.85),
}


@dataclass(frozen=True)
class Part:
    """A MuJoCo primitive: its type, half-sizes in metres, and height above the object's centre."""

    shape: str
    size: tuple[float, ...]
    rise: float = 0.0


@dataclass(frozen=True)
class Item:
    """A thing to be moved. The first part collides; any others are only seen."""

    noun: str
    parts: tuple[Part, ...]
    mass: float = 0.3  # kg

    @property
    def half_height(self) -> float:
        return self.parts[0].size[-1]


@dataclass(frozen=True)
class Catalogue:
    items: tuple[Item, ...]
    colours: tuple[str, ...]
    """Of a lone object."""
    rivals: dict[str, str]
    """The colour of the other object, by the colour asked for, where a scene has two."""
    place: tuple[str, ...]
    slide: tuple[str, ...]


_PUCK = Part("cylinder", (0.02, 0.02))

_IN_DOMAIN = Catalogue(
    items=(Item("puck", (_PUCK,)), Item("block", (Part("box", (0.018, 0.018, 0.02)),))),
    colours=("red", "blue", "yellow", "purple", "brown"),
    rivals={"red": "blue", "blue": "red"},
    place=(
        "put the {} on the mat",
        "place the {} on the green mat",
        "pick up the {} and put it on the mat",
        "lift the {} and set it on the green mat",
        "pick the {} up and place it on the target",
        "carry the {} to the mat",
        "grab the {} and put it down on the goal",
        "take the {} and place it on the mat",
    ),
    slide=(
        "slide the {} to the mat",
        "slide the {} onto the green mat",
        "push the {} along the table to the mat",
        "drag the {} to the green mat",
        "slide the {} across the table to the target",
        "push the {} onto the mat",
        "drag the {} along the table to the goal",
        "keep the {} on the table and slide it to the mat",
    ),
)

CATALOGUES = {
    "in-domain": _IN_DOMAIN,
    "subject": replace(
        _IN_DOMAIN,
        items=(
            Item("bottle", (_PUCK, Part("cylinder", (0.008, 0.01), 0.03))),
            Item("knob", (_PUCK, Part("sphere", (0.016,), 0.024))),
            Item("stamp", (_PUCK, Part("box", (0.026, 0.006, 0.005), 0.025))),
        ),
        colours=("orange", "pink", "turquoise"),
        rivals={"red": "turquoise", "blue": "orange"},
    ),
    "physical": replace(
        _IN_DOMAIN,
        items=(
            Item("puck", (Part("cylinder", (0.015, 0.016)),), mass=0.08),
            Item("puck", (Part("cylinder", (0.025, 0.023)),), mass=0.9),
            Item("puck", (Part("cylinder", (0.017, 0.029)),), mass=0.5),
            Item("block", (Part("box", (0.032, 0.015, 0.016)),), mass=0.7),
            Item("block", (Part("box", (0.014, 0.014, 0.015)),), mass=0.1),
        ),
    ),
    "semantic": replace(
        _IN_DOMAIN,
        place=(
            "could you transfer the {} over to the green pad",
            "the {} belongs on the coaster, so hoist it there",
            "raise the {}, then deposit it on the green circle",
            "I want the {} picked up and left on the pad",
        ),
        slide=(
            "could you shove the {} over to the green pad",
            "the {} belongs on the coaster, so scoot it there",
            "glide the {} over the surface until it is on the green circle",
            "I want the {} dragged to the pad",
        ),
    ),
}
