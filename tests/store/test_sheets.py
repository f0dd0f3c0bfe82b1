from dataclasses import replace

import numpy as np
import pytest
from made_up import align_rover, pick_place, tracks, trajectory

import grape_app as grape
from grape_app import deletion
from grape_app.scoring import LocalScorer, Subject
from grape_store.blobs import FolderBlobs
from grape_store.sheets import put_sheets
from grape_store.store import Store
from grape_store.tables import Use
from grape_store.trajectories import put_trajectory
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective, load_objective, make_plans
from grape_vla.scoring import score
from grape_vla.suites.tabletop import TABLETOP

KEYPOINTS = {"pick-place": ("hand", "cup")}
COSTS = (
    "mean(speed(hand)) + max(acceleration(cup)) - min(tilt(cup)) + duration()",
    "sum(abs(height(hand) - mean(height(hand)))) + integral(contact(hand)) + path_length(cup)",
    "first(travelled(hand)) * last(peak(distance(hand, cup))) + any(x(cup) > 0) + all(y(cup) > -1)",
    "max(1 / (opening() > 0.1))",
)
EVERYTHING = Objective.model_validate(
    {
        "name": "everything",
        "prompt": "-",
        "stages": [
            {"name": "near", "until": "distance(hand, cup) < 1.5"},
            {"name": "shown", "until": "seen()"},
            {"name": "done", "until": "ever(contact(hand, cup)) and time() > 2"},
        ],
        "costs": [{"expression": each, "at_most": 0.5} for each in COSTS],
        "limits": [{"never": "height(cup) > 1.5"}],
    }
)


def wandering(rng):
    rows = rng.integers(2, 30)
    made = tracks(
        hand=rng.normal(size=(rows, 3)),
        cup=rng.normal(size=(rows, 3)),
        rotations={"cup": rng.normal(size=(rows, 4))},
        contacts={("cup", "hand"): rng.random(rows) < 0.2} if rng.random() < 0.7 else {},
        opening=rng.random(rows),
    )
    kind = np.float32 if rng.random() < 0.1 else float
    positions = {name: each.astype(kind) for name, each in made.positions.items()}
    made = replace(made, positions=positions, seen={"shown": rng.choice([None, 0, rows // 2, rows - 1])})
    return trajectory(made, rng.choice([True, False, None]), -rng.random())


def on_sheets(blobs, made):
    stored = [put_trajectory(blobs, each, "run-1") for each in made]
    return [
        replace(each, sheet_key=key)
        for each, key in zip(stored, put_sheets(blobs, stored, "run-1"), strict=True)
    ]


@pytest.mark.parametrize("cells", [200, 100_000])
def test_a_score_is_the_same_alone_and_on_any_sheet(tmp_path, monkeypatch, cells):
    monkeypatch.setattr("grape_vla.sheet._MAX_CELLS", cells)
    rng, blobs = np.random.default_rng(0), FolderBlobs(tmp_path)
    made = [wandering(rng) for _ in range(60)]
    stored, (plan,) = on_sheets(blobs, made), make_plans(EVERYTHING, KEYPOINTS, KEYPOINTS).values()
    ends = [{"near": 3} if at % 7 == 0 else {} for at in range(60)]
    alone = [score(each, plan, own) for each, own in zip(made, ends, strict=True)]
    assert {sum(stage.finished for stage in each.stages) for each in alone} == {0, 1, 2, 3}
    for order in (range(60), rng.integers(60, size=400)):
        asked = [
            Subject(stored[at] if at % 11 else replace(stored[at], sheet_key=None), ends[at]) for at in order
        ]
        assert list(LocalScorer(blobs).score(EVERYTHING, KEYPOINTS, asked)) == [alone[at] for at in order]


def test_only_the_sheet_is_read_and_only_for_its_own_trajectories(tmp_path):
    blobs, objective = FolderBlobs(tmp_path), load_objective("safety")
    (ours,), (theirs,) = (on_sheets(blobs, [pick_place(hit=hit)]) for hit in (0.5, None))
    blobs.delete([ours.arrays_key, ours.sheet_key.split()[1]])
    (scored,) = LocalScorer(blobs).score(objective, TABLETOP.keypoints, [Subject(ours)])
    assert scored.breach == 19
    for key in (theirs.sheet_key, theirs.arrays_key):
        with pytest.raises(GrapeError, match="not the sheet"):
            LocalScorer(blobs).score(objective, TABLETOP.keypoints, [Subject(replace(ours, sheet_key=key))])


def test_a_run_keeps_its_sheets_and_scores_alike_without_them(home, monkeypatch):
    run, store = align_rover(iterations=1)["run"], Store(home)
    monkeypatch.setattr(deletion, "_SETTLED", -60)
    deletion.collect_garbage(store)
    (key,) = {row.sheet_key for row in store.trajectories(run, Use.TRAINING)}
    assert set(key.split()) < {blob.key for blob in store.blobs.list()}
    listed = grape.score(run)
    with store.transaction() as session:
        for row in store.trajectories(run, Use.TRAINING):
            session.merge(row).sheet_key = None
    assert grape.score(run) == listed
