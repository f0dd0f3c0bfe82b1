"""`grape --help`, beside an interpreter that does nothing."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from speeds import GRAPE, Result, in_turns, medians, seconds


def measure(folder: Path) -> Result:
    commands = {"grape": [GRAPE, "--help"], "bare_python": [sys.executable, "-c", ""]}
    ways = {name: partial(seconds, partial(subprocess.check_output, each)) for name, each in commands.items()}
    took = medians(in_turns(ways, 11))
    return took["grape"], {"seconds": took}
