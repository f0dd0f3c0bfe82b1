"""What the tabletop tasks offer, known without loading the simulator."""

from grape_vla.suites.tabletop.catalogue import CATALOGUES
from grape_vla.suites.tabletop.layout import RULES
from grape_vla.trajectory import IN_DOMAIN, ActionSpec

CAMERA = "front"
IMAGE_SIZE = 96
MAX_STEPS = 60
STRIDE = 0.04  # Metres that the hand's target moves in a full-scale step: Meta-World's top speed.

ACTION_SPEC = ActionSpec(
    names=("x", "y", "z", "grip"),
    units=(*[f"{STRIDE} m"] * 3, "effort"),
    rate=20,
    gripper="1 closes, -1 opens",
)


def keypoints_of(task: str) -> tuple[str, ...]:
    return ("gripper", "object", "goal", "distractor" if RULES[task].colour else "obstacle")


def nouns_of(task: str) -> dict[str, str]:
    usual = {"gripper": "gripper, hand", "goal": "mat, green mat, pad, target"}
    if not (colour := RULES[task].colour):
        return usual | {"object": "puck, block", "obstacle": "vase, white vase"}
    rival = CATALOGUES[IN_DOMAIN].rivals[colour]
    return usual | {
        "object": f"{colour} puck, {colour} block",
        "distractor": f"{rival} puck, {rival} block, other puck, other object, second puck",
    }
