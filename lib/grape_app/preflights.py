"""The preflight, by itself or as a run's first step."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from grape_app.context import Done
from grape_app.policies import resolve_policy
from grape_app.retrying import retried
from grape_app.settings import open_store
from grape_app.suites import resolve_suite
from grape_store.checkpoints import get_policy
from grape_store.tables import Json
from grape_vla import preflight as checking
from grape_vla.errors import GrapeError
from grape_vla.suites.suite import Suite


def _summary(checks: Sequence[checking.Check]) -> Json:
    return {"ok": all(check.ok for check in checks), "checks": [asdict(check) for check in checks]}


def preflight(
    policy: str | Path = "base", suite: str | Suite = "tabletop", *, tasks: Sequence[str] = ()
) -> Json:
    """Whether a run could learn anything, with each check's `name`, `ok` and `detail`."""
    store, tested = open_store(), suite if isinstance(suite, Suite) else resolve_suite(suite)
    row = resolve_policy(store, policy)
    loaded = get_policy(store.blobs, row.files)
    checks = retried(checking.preflight)(loaded, loaded.action_spec, tested, tasks)
    return {"policy": row.id, "suite": tested.name} | _summary(checks)


def passed(checks: Sequence[checking.Check]) -> Done:
    """The step's result. A failed check fails the run."""
    if failed := "".join(f"\n  {check.name}: no. {check.detail}" for check in checks if check.ok is False):
        raise GrapeError(f"The preflight failed:{failed}\nTo run all the same, set `preflight: false`.")
    return Done(_summary(checks))
