"""The rover example, cut to too few steps to arrive in. Attempts are all as long, and the nearest is best."""

import sys
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from own_environment import DOCK, SUITE, RoverPolicy

DOCKING, TEACHER = SUITE, RoverPolicy
DASH = replace(DOCKING, name="dash", tasks=(replace(DOCK, max_steps=8),))
OBJECTIVE = {
    "name": "nearer",
    "prompt": "Get as near to the dock as you can.",
    "stages": [{"name": "drive", "until": "distance(rover, dock) < 0.15"}],
}
