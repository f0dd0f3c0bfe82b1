from dataclasses import replace

import own_environment as rover
from made_up import rover_policy

FAST = replace(rover.SUITE, action_spec=replace(rover.ACTIONS, rate=50))


def test_it_lists_its_checks_and_fails_with_them(grape, tmp_path, monkeypatch):
    rover_policy().save(tmp_path)
    found = grape("preflight", "--suite", "own_environment:SUITE", "--policy", tmp_path, "--json")
    assert (found["ok"], found["suite"], len(found["checks"])) == (True, "rover", 5)
    monkeypatch.setattr(rover, "SUITE", FAST)
    grape("preflight", "--suite", "own_environment:SUITE", "--policy", tmp_path, fails=True)
    assert "Did you mean 'tabletop'" in grape("preflight", "--suite", "tabeltop", fails=True)
