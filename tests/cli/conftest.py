import json
import sys

import pytest

from grape_cli.main import main


@pytest.fixture
def grape(monkeypatch, capsys):
    monkeypatch.setenv("GRAPE_WORKERS", "1")

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["grape", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert bool(ended.value.code) == fails, err
        return err if fails else json.loads(out) if "--json" in arguments else out

    return run
