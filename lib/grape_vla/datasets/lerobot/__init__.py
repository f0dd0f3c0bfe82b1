"""LeRobot datasets: 2.0, 2.1 and 3.0 are read, and 3.0 is written."""

from grape_vla.datasets.lerobot.hub import download
from grape_vla.datasets.lerobot.reader import read, recognises
from grape_vla.datasets.lerobot.writer import write

__all__ = ["download", "read", "recognises", "write"]
