"""Sets up a run that trains on a dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grape_app.datasets.arranging import groups_of
from grape_app.datasets.catalogue import episodes_query, find_dataset
from grape_app.datasets.matching import Match, Needs
from grape_app.datasets.scoring import plan
from grape_store.store import Store
from grape_store.tables import PolicyRow, RecordingRow, RunRow, Status, new_id
from grape_vla.config import Config
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective
from grape_vla.objectives.recorded import BY_OUTCOME
from grape_vla.seeds import derive_seed

MAX_TASKS, MAX_GROUPS = 1000, 5000

_TRAINING = {"beta": 0.1, "batch_groups": 24, "anchor": 0.7, "clip": None, "learning_rate": 8e-4}
"""There is no next iteration to make up for a noisy update, so it is a steadier one."""
_BY_OUTCOME = _TRAINING | {"anchor": 10, "max_batches": 300}
"""Outcomes alone make few pairs, which are soon learned by heart. Imitating the successes does the most."""

Group = list[RecordingRow]


@dataclass(frozen=True)
class Selection:
    match: Match
    groups: list[Group]
    left_out: dict[str, int]
    """How many episodes, for each reason."""


def select_groups(store: Store, config: Config, base: PolicyRow, watched_only: bool) -> Selection:
    """Those with something to compare, within `groups` and `group_size` if they were given."""
    dataset = find_dataset(store, config.dataset or "")
    match, rows = (
        Match(store.blobs, dataset, Needs.of(store.blobs, base)),
        store.all(episodes_query(dataset.id)),
    )
    usable, left_out = match.usable([row for group in groups_of(rows, config.tasks) for row in group])
    if watched_only and (unseen := sum(not row.seen for row in usable)):
        usable, left_out["nothing seen in their video"] = [row for row in usable if row.seen], unseen
    every, taken, groups = groups_of(usable), Counter[str](), []
    if alone := sum(len(group) == 1 for group in every):
        left_out["no other in their group"] = alone
    most = config.groups if "groups" in config.model_fields_set else MAX_GROUPS
    for group in (group for group in every if len(group) > 1):
        taken[group[0].task] += 1
        if taken[group[0].task] <= most:
            groups.append(group[: config.group_size] if "group_size" in config.model_fields_set else group)
    if beyond := len(usable) - alone - sum(map(len, groups)):
        left_out["no room in `groups` and `group_size`"] = beyond
    if not groups:
        raise GrapeError(
            f"Every episode of {dataset.name} is alone in its group, so there is nothing to compare. Group "
            "attempts at the same scene with `grape datasets label`, or imitate them with `grape sft`."
        )
    return Selection(match, groups, left_out)


def held_out(groups: Sequence[Group], share: float, seed: int) -> set[int]:
    """Places in `groups`, spread over the tasks.

    Groups whose outcomes differ teach the most and measure the most, so each side gets its share of those.
    """
    keys = [(group[0].task, derive_seed(seed, group[0].episode)) for group in groups]
    mixed, apart = [{True, False} <= {row.success for row in group} for group in groups], set[int]()
    for kind in (True, False):
        order = sorted((at for at, each in enumerate(mixed) if each is kind), key=keys.__getitem__)
        count = max(round(share * len(order)), 1) if share and len(order) > 1 else 0
        apart |= {order[int((each + 0.5) * len(order) / count)] for each in range(count)}
    return apart


def new_offline_run(
    store: Store, config: Config, objective: Objective, base: PolicyRow
) -> tuple[RunRow, Objective]:
    """And the objective as it applies to the dataset. `config` says which of its keys a user set."""
    if config.suite not in ("", Config.model_fields["suite"].default) or config.preflight:
        raise GrapeError("A run trains on a suite or on a dataset, and not on both.")
    selected = select_groups(store, config, base, watched_only=False)
    dataset = selected.match.dataset
    if len(tasks := dict.fromkeys(group[0].task for group in selected.groups)) > MAX_TASKS:
        raise GrapeError(
            f"That is {len(tasks):,} tasks, and a run takes {MAX_TASKS:,}. Pick some with --task."
        )
    # An objective may name the dataset's other tasks too.
    others = [row for row in store.all(episodes_query(dataset.id)) if row.task not in tasks]
    others *= len({row.task for row in others}) + len(tasks) <= MAX_TASKS
    planned = plan(
        dataset, [*(row for group in selected.groups for row in group), *others], objective, [*tasks]
    )
    if planned.watched_only:
        selected = select_groups(store, config, base, watched_only=True)
    if not (groups := [group for group in selected.groups if group[0].task in planned.plans]):
        raise GrapeError(f"No group of {dataset.name} has two episodes that the objective can score.")
    by_outcome = planned.objective == BY_OUTCOME and groups[0][0].chosen is None
    training = (_BY_OUTCOME if by_outcome else _TRAINING) | config.training.model_dump(exclude_unset=True)
    settled = {
        "dataset": dataset.id,
        "suite": "",
        "objective": planned.objective.name,
        "policy": base.id,
        "preflight": False,
        "training": config.training.model_dump() | training,
        "tasks": list(dict.fromkeys(group[0].task for group in groups)),
        "groups": max(Counter(group[0].task for group in groups).values()),
        "group_size": max(map(len, groups)),
        "iterations": config.iterations if "iterations" in config.model_fields_set else 1,
    }
    run = RunRow(
        id=new_id("run"),
        status=Status.QUEUED,
        config=config.model_dump(mode="json") | settled,
        keypoints=planned.keypoints,
        objective_version=planned.objective.version,
        base_id=base.id,
        head_id=base.id,
    )
    return run, planned.objective
