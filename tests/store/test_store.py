import sqlite3
from dataclasses import asdict, replace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from made_up import pick_place

from grape_store.store import Store
from grape_store.tables import Row
from grape_store.trajectories import get_trajectory, put_trajectory
from grape_vla.errors import GrapeError


def test_the_migrations_make_the_tables_that_the_code_expects(home):
    with Store(home).database.reader.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Row.metadata) == []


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


def test_only_one_claim_holds_a_run(home):
    store = Store(home)
    with store.claim("run-1"):
        assert store.is_claimed("run-1")
        with pytest.raises(GrapeError, match="another process"), Store(home).claim("run-1"):
            pass
    assert not store.is_claimed("run-1")
