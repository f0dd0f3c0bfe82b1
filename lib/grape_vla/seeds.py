"""Scene seeds. Each purpose owns a range, so no scene serves two of them."""

import hashlib
from enum import IntEnum

_RANGE = 2**29  # Eight ranges fill 32 bits, the most that some simulators take.
MAX_STARTS = 1_000_000


class Purpose(IntEnum):
    EVALUATION = 0
    PROMOTION = 1
    TRAINING = 2
    DEMONSTRATION = 3
    PRETRAINING = 4
    DEVELOPMENT = 5
    """For choosing checkpoints and settings."""


def derive_seed(*parts: object) -> int:
    """A 63-bit seed that depends on `parts` alone, on any machine."""
    digest = hashlib.sha256("\x1f".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


def scene_seeds(purpose: Purpose, seed: int, count: int, skip: int = 0) -> range:
    """`count` scene seeds from the stream that `seed` picks, after its first `skip`."""
    if skip + count > MAX_STARTS:
        raise ValueError(f"a stream holds {MAX_STARTS} seeds")
    first = purpose * _RANGE + derive_seed(purpose.name, seed) % (_RANGE - MAX_STARTS) + skip
    return range(first, first + count)
