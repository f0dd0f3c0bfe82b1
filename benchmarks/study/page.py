"""Puts the tables between their markers in docs/results.md, and leaves its prose alone."""

import re
from pathlib import Path

from study.plots import draw_plots
from study.tables import TABLES

PAGE = Path(__file__).parents[2] / "docs" / "results.md"

_MARKED = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def filled(text: str) -> str:
    return _MARKED.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}", text)


def draw() -> list[Path]:
    PAGE.write_text(filled(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    return [PAGE, *draw_plots(PAGE.parent / "plots")]
