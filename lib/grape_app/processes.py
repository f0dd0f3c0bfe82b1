"""What every process that another starts has in common."""

import os
import threading
import time
from collections.abc import Callable

ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # Otherwise glibc hands each batch's activations back to the system, and faults them in again.
    "MALLOC_TOP_PAD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
"""The environment of a process that shares the cores with others like it."""


def exit_with(parent: int, leave: Callable[[], object] = lambda: os._exit(1)) -> None:
    """Calls `leave` once `parent` is gone, however it died."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        leave()

    threading.Thread(target=watch, daemon=True).start()
