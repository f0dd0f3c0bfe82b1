"""`grape align`, with no options, in an empty store."""

import json
import time
from pathlib import Path

import psutil

from grape_app.settings import open_store
from speeds import GRAPE, Result


def _resident(process: psutil.Process) -> int:
    """Bytes in the process and its workers. Libraries that they share count once for each."""
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.Error:  # One ended while we counted.
        return 0


def measure(folder: Path) -> Result:
    began, peak, output = time.monotonic(), 0, folder / "report.json"
    with output.open("w") as file, psutil.Popen([GRAPE, "align", "--json"], stdout=file) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process))
            time.sleep(0.5)
    minutes, report, store = (time.monotonic() - began) / 60, json.loads(output.read_text()), open_store()
    steps = store.steps(report["run"])
    return minutes, {
        "success": {side: report[side]["success_rate"] for side in ("before", "after")},
        "promoted": sum(each["promoted"] for each in report["iterations"]),
        "seconds": {
            step.kind: sum(each.seconds for each in steps if each.kind == step.kind) for step in steps
        },
        "peak_memory_gb": peak / 1e9,
        "disk_mb": sum(path.stat().st_blocks * 512 for path in store.home.rglob("*")) / 1e6,
    }
