"""Compares the methods, and draws docs/results.md from the results: make bench

It skips the cells in benchmarks/cells whose configuration hasn't changed, and resumes stopped ones. Each core
takes a cell at a time, for 2 to 12 minutes. To repeat a cell, delete its file and benchmarks/scratch/study-*.
"""

import argparse
import os
from concurrent.futures import as_completed
from fnmatch import fnmatch

import loky
from study.cells import Cell, every_cell

from grape_app.processes import ONE_THREAD, exit_with
from grape_app.workers import default_count


def run_all(cells: list[Cell], jobs: int) -> None:
    from study.running import open_store, run

    open_store()  # Made once, before the processes could race to.
    pool = loky.ProcessPoolExecutor(jobs, env=ONE_THREAD, initializer=exit_with, initargs=(os.getpid(),))
    try:
        for count, done in enumerate(as_completed([pool.submit(run, cell) for cell in cells]), 1):
            print(f"[{count}/{len(cells)}] {done.result()}", flush=True)
    finally:
        pool.shutdown(kill_workers=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="*", default=["*"], help="Names or patterns, such as 'method-tpo-*'.")
    parser.add_argument("--jobs", type=int, default=default_count(), help="Cells at a time.")
    parser.add_argument("--list", action="store_true", help="Say which are finished, and stop.")
    parser.add_argument("--draw", action="store_true", help="Draw the page from those that are finished.")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    chosen: dict[str, Cell] = {}
    for pattern in options.cells:
        if not (matched := {cell.name: cell for cell in every_cell() if fnmatch(cell.name, pattern)}):
            parser.error(f"no cell is called {pattern!r}. --list names them.")
        chosen |= matched
    left = [cell for cell in chosen.values() if not cell.result()]
    if options.list:
        for cell in chosen.values():
            print(
                cell.name, "finished" if cell not in left else "outdated" if cell.path.exists() else "to run"
            )
        return
    print(f"{len(chosen) - len(left)} of {len(chosen)} cells are finished.", flush=True)
    if left and not options.draw:
        run_all(left, options.jobs)
    from study.page import draw

    print("Drew", *draw(), sep="\n  ")


if __name__ == "__main__":
    main()
