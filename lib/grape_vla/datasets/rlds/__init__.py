"""RLDS, as Open X-Embodiment and the official GRAPE trainer use it, without TensorFlow."""

from grape_vla.datasets.rlds.layout import recognises
from grape_vla.datasets.rlds.pairs import find_pairs, read_pairs
from grape_vla.datasets.rlds.reading import read
from grape_vla.datasets.rlds.writing import write_pairs

__all__ = ["find_pairs", "read", "read_pairs", "recognises", "write_pairs"]
