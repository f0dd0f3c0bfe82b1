"""The 3.0 fixture is by lerobot 0.7.1, from `benchmarks/lerobot_check.py --they-write`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lerobot_check import CAMERA, LENGTHS, TASKS, number_in, numbered

from grape_vla.datasets import lerobot
from grape_vla.datasets.clips import Clip, png
from grape_vla.datasets.folder import Folder
from grape_vla.datasets.lerobot.filming import Film
from grape_vla.errors import GrapeError

DATA = "data/chunk-000/file-000.parquet"
ENTRIES = "meta/episodes/chunk-000/file-000.parquet"
VIDEO = f"videos/{CAMERA}/chunk-000/file-00{{}}.mp4".format
OWN_DATA = "data/chunk-000/episode_00000{}.parquet".format
OWN_VIDEO = f"videos/chunk-000/{CAMERA}/episode_00000{{}}.mp4".format
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def read(root):
    warnings = []
    return list(lerobot.read(Folder(root), warnings.append).episodes), warnings


def numbers(episode):
    return [number_in(frame) for frame in episode.cameras[CAMERA].frames()]


def aligned(episodes):
    return all(numbers(each) == each.columns["action"][:, 0].tolist() for each in episodes)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def state(root, **changes):
    put(path := root / "meta/info.json", json.dumps(json.loads(path.read_text()) | changes))


def change(path, **columns):
    old = pq.read_table(path)
    pq.write_table(pa.table(dict(zip(old.column_names, old.columns, strict=True)) | columns), path)


def film(root, name, numbers, fps=30, light=1):
    made = Film(root, "new", 64, 96, fps, exact=False)
    made.add(Clip.of_pictures((numbered(each) * light for each in numbers), ""))
    made.close()
    put(root / name, (root / "videos/new/chunk-000/file-000.mp4").read_bytes())
    shutil.rmtree(root / "videos/new")


@pytest.fixture
def v3(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures/lerobot-v3.0", tmp_path / "v3")


@pytest.fixture(scope="module")
def v2_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("v2")
    info = {"codebase_version": "v2.1", "fps": 30, "total_episodes": 4, "total_frames": 16, "total_videos": 4}
    info["data_path"] = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
    info["video_path"] = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
    info["features"] = {"action": {"names": {"motors": ["a", "b"]}}, CAMERA: {"dtype": "video"}}
    put(root / "meta/info.json", json.dumps(info))
    put(root / "meta/tasks.jsonl", '{"task_index": 0, "task": " Push. "}\n')
    entries = ({"episode_index": index, "tasks": ["listed"], "length": 4} for index in range(4))
    put(root / "meta/episodes.jsonl", "\n".join(map(json.dumps, entries)))
    for index in range(4):
        steps = range(4 * index, 4 * index + 4)
        rows = {"next.reward": [0, 0, 0, 1], "action": [[step, 0.5] for step in steps], "task_index": [0] * 4}
        put(root / OWN_DATA(index), b"")
        pq.write_table(pa.table(rows), root / OWN_DATA(index))
        film(root, OWN_VIDEO(index), steps)
    return root


@pytest.fixture
def v2(v2_once, tmp_path):
    return shutil.copytree(v2_once, tmp_path / "v2")


def test_what_lerobot_wrote_is_read_aligned(v3):
    episodes, warnings = read(v3)
    assert (tuple(each.steps for each in episodes), warnings) == (LENGTHS, [])
    assert aligned(episodes)
    assert [(each.instruction, each.success) for each in episodes[:2]] == [
        (TASKS[0], True),
        (TASKS[1], False),
    ]
    assert {key: each.dtype for key, each in episodes[0].columns.items()} == {
        "action": "f4",
        "next.success": "?",
    }
    assert [each.cameras for each in read(v3)[0]] == [each.cameras for each in episodes]


def test_version_2_is_read(v2):
    dataset = lerobot.read(Folder(v2), pytest.fail)
    assert (dataset.format, dataset.count, dataset.names) == ("lerobot-v2.1", 4, {"action": ("a", "b")})
    assert aligned(episodes := list(dataset.episodes))
    assert list(episodes[0].columns) == ["action", "next.reward"]
    assert (episodes[0].instruction, episodes[0].success) == (" Push. ", None)


def test_the_files_are_enough_without_the_info(v2):
    (v2 / "meta/info.json").unlink()
    assert lerobot.recognises(Folder(v2))
    episodes, (warning,) = read(v2)
    assert (len(episodes), warning.split()[0]) == (4, "meta/info.json")
    assert aligned(episodes)


def test_a_partial_download_gives_what_is_there(v2):
    for name in (OWN_DATA(1), OWN_DATA(2), OWN_VIDEO(3), "meta/tasks.jsonl"):
        (v2 / name).unlink()
    episodes, warnings = read(v2)
    assert [(each.index, len(each.cameras), each.instruction) for each in episodes] == [
        (0, 1, "listed"),
        (3, 0, "listed"),
    ]
    assert warnings == [
        "meta/tasks.jsonl is missing. The episodes are read without what it should say.",
        f"The camera {CAMERA} is missing from episode 3.",
        "No data file has episodes 1-2, which meta lists. Is the download partial?",
    ]


@pytest.mark.parametrize(
    "claim",
    [
        {"total_frames": 99},
        {"total_episodes": 10**12},
        {"splits": {"train": "0:50"}},
        {"data_path": "{episode_index.__class__}"},
        {"video_path": "{episode_index:09999999999d}"},
        {"video_path": None},
    ],
)
def test_a_wrong_claim_is_one_warning(v2, claim):
    state(v2, **claim)
    episodes, (warning,) = read(v2)
    assert len(episodes) == 4
    assert aligned(episodes)
    assert next(iter(claim)).rstrip("s") in warning


@pytest.mark.parametrize("junk", [None, -1, "x", [[]], {"action": 3}, float("inf"), "\ud800"])
def test_metadata_of_the_wrong_type_is_passed_over(v2, junk):
    state(
        v2, **dict.fromkeys([*json.loads((v2 / "meta/info.json").read_text()), "splits", "chunks_size"], junk)
    )
    row = dict.fromkeys(["tasks", "task", "length", "success", f"videos/{CAMERA}/from_timestamp"], junk)
    for name in ("episodes.jsonl", "tasks.jsonl", "grape.json"):
        put(v2 / "meta" / name, json.dumps(row | {"episode_index": 0, "action_spec": junk}) + "\n{")
    episodes, _ = read(v2)
    assert len(episodes) == 4
    assert aligned(episodes)


@pytest.mark.parametrize("key", ["data_path", "video_path", "link"])
def test_a_path_out_of_the_folder_stops_the_import(v2, key):
    state(v2, **{key: "../elsewhere/{episode_index}"})
    if key == "link":
        (v2 / OWN_VIDEO(3)).rename(v2.parent / "elsewhere.mp4")
        (v2 / OWN_VIDEO(3)).symlink_to(v2.parent / "elsewhere.mp4")
    with pytest.raises(GrapeError, match="leads out of the dataset's folder"):
        lerobot.read(Folder(v2), print)


@pytest.mark.parametrize("pointer", [True, False])
@pytest.mark.parametrize(
    ("version", "name", "left"),
    [
        ("v2", OWN_DATA(1), [0, 2, 3]),
        ("v2", OWN_VIDEO(1), [0, 2, 3]),
        ("v3", DATA, []),
        ("v3", VIDEO(0), [4]),
    ],
)
def test_a_bad_file_is_named_once_and_its_episodes_left_out(request, version, name, left, pointer):
    root = request.getfixturevalue(version)
    put(root / name, POINTER if pointer else (root / name).read_bytes()[:1000])
    episodes, (warning,) = read(root)
    assert [each.index for each in episodes] == left
    assert warning.startswith(f"{name} is {'a Git LFS pointer' if pointer else 'cut off'}")


def test_a_short_span_never_borrows_the_next_episodes_frame(v3):
    starts = pa.array(np.float32([0, 7, 18, 24, 0]) / 30)
    change(v3 / ENTRIES, **{f"videos/{CAMERA}/from_timestamp": starts})
    episodes, (warning,) = read(v3)
    assert [each.index for each in episodes] == [0, 2, 3, 4]
    assert "11 frames for the 12 rows of episode 1" in warning


def test_frames_must_match_rows(v2):
    film(v2, OWN_VIDEO(0), range(3))
    film(v2, OWN_VIDEO(1), range(4, 10))
    film(v2, OWN_VIDEO(2), range(8), fps=60)
    film(v2, OWN_VIDEO(3), range(4), light=0)
    (longer, black), warnings = read(v2)
    assert (numbers(longer), black.cameras) == ([4, 5, 6, 7], {})
    for said, warning in zip(
        ["3 frames for", "another rate", "more frames", "all black"], warnings, strict=True
    ):
        assert said in warning


def test_without_the_episodes_table_frames_are_placed_only_where_that_is_sure(v3):
    (v3 / ENTRIES).unlink()
    episodes, warnings = read(v3)
    assert ([each.cameras for each in episodes], len(warnings)) == ([{}] * 5, 2)
    pq.write_table(pq.read_table(v3 / DATA).slice(0, sum(LENGTHS[:4])), v3 / DATA, row_group_size=5)
    assert aligned(read(v3)[0])


def test_images_come_from_rows_or_from_files(v2):
    shutil.rmtree(v2 / "videos")
    state(v2, features={CAMERA: {"dtype": "image"}}, total_videos=0)
    for index in range(4):
        home = f"images/{CAMERA}/episode_00000{index}"
        pictures = {
            f"{home}/frame_{step}.png": png(numbered(step)) for step in range(4 * index, 4 * index + 4)
        }
        for name in pictures if index else ():
            put(v2 / name, pictures[name])
        cells = [{"bytes": None if index else data, "path": name} for name, data in pictures.items()]
        change(v2 / OWN_DATA(index), **[{CAMERA: cells}, {CAMERA: cells}, {CAMERA: [*pictures]}, {}][index])
    episodes, warnings = read(v2)
    assert (len(episodes), warnings) == (4, [])
    assert aligned(episodes)


def test_columns_are_flattened_and_nulls_are_nan(v2):
    odd = {"grid": [[[1, 2], [3, 4]]] * 3 + [None], "count": [1, None, 3, 4], "words": ["a"] * 4}
    change(v2 / OWN_DATA(0), **odd, wide=[[0] * 1025] * 4, ragged=[[1], [1, 2], [1], [1]])
    (first, *_), warnings = read(v2)
    assert list(first.columns) == ["action", "next.reward", "grid", "count"]
    np.testing.assert_equal(first.columns["grid"][2:], [[1, 2, 3, 4], [np.nan] * 4])
    np.testing.assert_equal(first.columns["count"][:2], [[1], [np.nan]])
    assert [each.split()[2] for each in warnings] == ["wide", "ragged"]


def test_success_is_only_what_is_said_outright(v2):
    put(v2 / "meta/episodes.jsonl", '{"episode_index": 0, "episode_success": "failure", "group": "theirs"}')
    for index, flags in enumerate([[1] * 4, [0, 1, 0, 0], [0] * 4, [-1] * 4]):
        change(v2 / OWN_DATA(index), is_success=flags)
    episodes, _ = read(v2)
    assert [each.success for each in episodes] == [False, True, False, None]
    assert episodes[0].group is None
