import sqlite3
from dataclasses import asdict, replace

import numpy as np
import pytest
from alembic import command
from alembic.config import Config
from drill import fingerprint
from made_up import align_rover, pick_place
from sqlalchemy import create_engine

from grape_store.store import Store
from grape_store.trajectories import get_trajectory, put_trajectory
from grape_vla.errors import GrapeError


def test_a_store_with_the_first_tables_opens_with_its_rewards_and_totals(home, tmp_path):
    run_id, old = align_rover()["run"], tmp_path / "old"
    old.mkdir()
    with create_engine(f"sqlite:///{old / 'grape.db'}").begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "grape_store:migrations")
        command.upgrade(config, "0001")
    with sqlite3.connect(old / "grape.db") as connection:
        connection.execute("attach ? as new", [str(home / "grape.db")])
        for table in (
            "objective_versions",
            "policy_versions",
            "runs",
            "steps",
            "trajectories",
            "scores",
            "pairs",
        ):
            columns = ", ".join(row[1] for row in connection.execute(f"pragma main.table_info({table})"))
            connection.execute(f"insert into main.{table} select {columns} from new.{table}")
        connection.execute("update main.runs set config = json_remove(config, '$.training.clip')")
    opened, made = Store(old, blobs=Store(home).blobs), Store(home)
    settings = made.runs()[0].config
    assert opened.runs()[0].config == settings | {"training": settings["training"] | {"clip": None}}
    assert fingerprint(opened, run_id) == fingerprint(made, run_id)
    assert [pair.margin for pair in opened.pairs(run_id, 1)] == [
        pair.margin for pair in made.pairs(run_id, 1)
    ]


def test_a_store_from_a_newer_version_is_refused(home):
    Store(home)
    with sqlite3.connect(home / "grape.db") as connection:
        connection.execute("update alembic_version set version_num = '9999'")
    with pytest.raises(GrapeError, match="newer GRAPE"):
        Store(home)


def test_a_home_may_have_any_name(tmp_path):
    odd = tmp_path / "100% ré?sumé #1"
    assert Store(odd).runs() == []
    assert (odd / "grape.db").exists()


@pytest.mark.parametrize("contacts", ["as made", {}, None])
def test_a_trajectory_comes_back_exactly(home, contacts):
    blobs, made = Store(home).blobs, pick_place(hit=0.5)
    if contacts != "as made":
        made = replace(made, tracks=replace(made.tracks, contacts=contacts))
    made = replace(
        made, frames={"a/b": np.random.default_rng(0).integers(256, size=(40, 8, 8, 3), dtype=np.uint8)}
    )
    stored = put_trajectory(blobs, made, "run-1")
    np.testing.assert_equal(asdict(get_trajectory(blobs, stored, with_frames=True)), asdict(made))
    assert get_trajectory(blobs, stored).frames is None


def test_a_damaged_or_lost_blob_is_reported(home):
    blobs = Store(home).blobs
    key = blobs.put(b"weights")
    (path,) = blobs.root.glob("*/*")
    path.write_bytes(b"weighty")
    with pytest.raises(GrapeError, match="damaged"):
        blobs.get(key)
    path.unlink()
    with pytest.raises(GrapeError, match="lost"):
        blobs.get(key)
