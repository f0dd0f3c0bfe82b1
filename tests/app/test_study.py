import numpy as np
import pytest
from study import cells, page, running, tables
from study.statistics import Runs, estimate

import grape_app as grape
from grape_vla.config import Config

TINY = {"tasks": ["place-red"], "iterations": 1, "groups": 2, "episodes": 6, "gate": {"starts": 2}}


@pytest.mark.parametrize(("of_seeds", "of_starts"), [(0, 1), (0.3, 1), (0.05, 0)])
def test_intervals_cover_the_truth_whether_luck_lies_in_seeds_or_starts(of_seeds, of_starts):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        grid = (
            of_seeds * rng.normal(size=(3, 1)) + of_starts * rng.normal(size=100) + rng.normal(size=(3, 100))
        )
        found = estimate(grid)
        covered += found.low < 0 < found.high
    assert 0.9 < covered / 300 < 1


def test_steps_are_compared_where_both_succeed_and_collisions_where_there_can_be_any():
    before = {"success": "1101", "collided": "11--", "steps": "40 30 60 50"}
    after = {"success": "1110", "collided": "01--", "steps": "20 22 10 60"}
    runs = Runs({0: {"before": {"in-domain": before}, "after": {"in-domain": after}}})
    assert (runs.gains().mean(), runs.cut("collided"), runs.cut("steps")) == (0, 50, 40)
    assert estimate(runs.gains("steps")).value == -14
    assert not runs.lead(Runs({1: runs.results[0]})).size


def test_a_cell_is_what_grape_align_gives_and_is_outdated_by_a_changed_setting(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "RESULTS", tmp_path / "cells")
    monkeypatch.setattr(running, "HOME", tmp_path / "store")
    monkeypatch.setenv("GRAPE_WORKERS", "1")
    cell = cells.Cell("tiny", TINY)
    assert cell.result() is None
    running.run(cell)
    result, report = cell.result(), grape.align(**TINY)
    assert result["iterations"][0]["kl"] == round(report["iterations"][0]["kl"], 3) > 0
    steps = np.array(result["after"]["in-domain"]["steps"].split(), int)
    assert steps.mean() == pytest.approx(report["after"]["mean_steps"])
    assert cells.Cell("tiny", TINY | {"training": {"anchor": 0}}).result() is None

    monkeypatch.setattr(running, "roll_out", None)  # So a second run can't simulate.
    cell.path.unlink()
    running.run(cell)
    assert cell.result() == result


def test_compared_cells_spend_equal_rollouts_and_only_rates_use_the_development_seed():
    every = list(cells.every_cell())
    assert len({cell.name for cell in every}) == len(every)
    for compared in (("rate", "method", "objective", "ablation"), ("default-completion", "whole")):
        configs = [cell.config for cell in every if cell.name.startswith(compared)]
        assert len({each.iterations * each.groups * each.group_size for each in configs}) == 1
    assert all(cell.name.startswith("rate") == (cell.config.evaluation_seed != 0) for cell in every)


@pytest.mark.parametrize("method", ["tpo", "rloo", "bc", "step-dpo"])
def test_each_default_learning_rate_is_the_best_on_the_development_seed(method):
    tried = {cell.config.training.learning_rate: Runs.of([cell]).grid() for cell in cells.rates(method)}
    default = Config(method=method).for_method({}).training.learning_rate
    assert tried[default].mean() == max(grid.mean() for grid in tried.values())


def test_the_page_shows_every_table_as_the_committed_cells_give_it():
    text = page.PAGE.read_text(encoding="utf-8")
    assert all(f"<!-- table: {name} -->" in text for name in tables.TABLES)
    assert page.filled(text) == text, "Run: make bench ARGS=--draw"


def test_the_page_can_be_drawn_before_any_cell_is_finished(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "RESULTS", tmp_path)
    (copy := tmp_path / "results.md").write_bytes(page.PAGE.read_bytes())
    monkeypatch.setattr(page, "PAGE", copy)
    assert all(path.stat().st_size for path in page.draw())
    assert tables.NOT_RUN in copy.read_text(encoding="utf-8")
