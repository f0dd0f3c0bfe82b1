"""What the tabletop tasks offer, known without loading the simulator."""

from grape_vla.suites.tabletop.layout import RULES
from grape_vla.trajectory import ActionSpec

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
