import drill
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from harness import wait_for
from made_up import align_rover
from sqlalchemy import make_url, text

from grape_app import deletion
from grape_app.credentials import Secret
from grape_app.reports import report
from grape_store import backups
from grape_store.bucket import BucketBlobs
from grape_store.store import Store
from grape_store.tables import Row, TrajectoryRow, Use
from grape_vla.errors import GrapeError


def empty_store(platform, folder):
    if platform.size == "embedded":
        return Store(folder)
    with platform.store.database.writer.execution_options(
        isolation_level="AUTOCOMMIT"
    ).connect() as connection:
        connection.execute(text("CREATE DATABASE restored"))
    url = make_url(platform.settings.with_password(platform.settings.database_url, Secret.POSTGRES))
    blobs = BucketBlobs(platform.store.blobs.url + "-restored")
    blobs.create()
    return Store(folder, url.set(database="restored"), blobs)


def test_a_backup_restores_whole_and_can_be_added_to(platform, tmp_path, home):
    run_id = align_rover()["run"]
    backups.back_up(Store(home), tmp_path / "laptop")
    moved = empty_store(platform, tmp_path / "moved")
    backups.restore(moved, tmp_path / "laptop")
    backups.back_up(moved, tmp_path / "again")
    for store in (moved, Store(tmp_path / "again")):
        assert drill.fingerprint(store, run_id) == drill.fingerprint(Store(home), run_id)
        assert report(store, store.runs()[0]) | {"video": None} == report(Store(home), store.runs()[0]) | {
            "video": None
        }
    with moved.transaction() as session:
        session.add(
            TrajectoryRow.of(
                (row := moved.trajectories(run_id, Use.TRAINING)[0]).stored,
                run_id,
                Use.TRAINING,
                9,
                row.policy_id,
            )
        )
    with pytest.raises(GrapeError, match="isn't empty"):
        backups.restore(moved, tmp_path / "laptop")


def test_the_migrations_make_the_tables_that_the_code_expects(platform):
    def comparable(ours, name, kind, reflected, theirs):
        """Alembic takes an index with NULLS FIRST for changed, so only its being there is checked."""
        return not (kind == "index" and theirs is not None and ours.dialect_options["postgresql"]["ops"])

    with platform.store.database.reader.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_object": comparable})
        assert compare_metadata(context, Row.metadata) == []


def test_only_one_claim_holds_a_run(platform):
    with platform.store.claim("run-1"):
        assert platform.store.is_claimed("run-1")
        with pytest.raises(GrapeError, match="another process"), platform.store.claim("run-1"):
            pass
    wait_for(lambda: not platform.store.is_claimed("run-1"), 10)


def test_garbage_is_only_what_no_run_can_still_name(platform, finished, paused):
    blobs, kept = platform.store.blobs, drill.fingerprint(platform.store, finished["id"])
    keys = [blobs.put(b"left over", owner) for owner in ("run-dead", finished["id"], None, paused["id"])]

    def left():
        deletion.collect_garbage(platform.store)
        stored = {blob.key for blob in blobs.list()}
        return [key for key in keys if key in stored]

    assert left() == keys[1:]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deletion, "_SETTLED", -60)
        assert left() == keys[3:]
    assert drill.fingerprint(platform.store, finished["id"]) == kept
