"""Keypoints and stages from pixels, with the real DINOv2 and simulator."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from events import events
from fake_models import Scripted
from PIL import Image

from grape_vla.costs import Role, Span, compile_expression
from grape_vla.errors import GrapeError
from grape_vla.models.asking import Asker
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Start
from grape_vla.video import write_mp4
from grape_vla.vision import boundaries, naming
from grape_vla.vision.footage import Calibration, footage_of, read_video
from grape_vla.vision.proposal import propose
from grape_vla.vision.tracking import Track, track


@pytest.fixture(scope="module")
def attempts(base):
    starts = [Start("place-red", seed) for seed in scene_seeds(Purpose.DEVELOPMENT, 2, 5)]
    made = [each for each in roll_out(base, TABLETOP, list(map(Attempt, starts)), False) if each.success][:2]
    films = [footage_of(TABLETOP, each) for each in made]
    return [(each, film, propose(film.images[0])) for each, film in zip(made, films, strict=True)]


def true_names(attempt, tracks):
    places = np.array([each.positions[0] for each in tracks])
    return {
        n: int(np.linalg.norm(places - p[0], axis=1).argmin()) + 1
        for n, p in attempt.tracks.positions.items()
    }


def test_names_carry_over_to_another_start_where_tracks_follow_the_simulators(attempts):
    (named, footage, proposals), (other, other_footage, other_proposals) = attempts
    names = true_names(named, tracks := track(footage, proposals))
    offset = named.proprio[0, :3] - tracks[names["gripper"] - 1].positions[0]
    marks = naming.mark(proposals, names, {"gripper": tuple(offset)}, None)
    found = naming.recognise(marks, other_proposals)
    seen = naming.retracked(other.tracks, other_footage, other_proposals, found, marks.offsets)
    for name, true in other.tracks.positions.items():
        assert np.median(np.linalg.norm(seen.positions[name] - true, axis=1)) < 0.01, name
    with pytest.raises(GrapeError, match="Nothing in the first frame looks like"):
        naming.recognise(marks, other_proposals[:1])


def test_a_hidden_keypoint_is_found_again(attempts):
    attempt, footage, proposals = attempts[0]
    index = true_names(attempt, track(footage, proposals))["object"] - 1
    images, at = footage.images.copy(), events(attempt)["grasped"] + 2
    images[at : at + 3] = 0
    (found,) = track(replace(footage, images=images), proposals, [index])
    assert np.linalg.norm(found.positions[-1] - attempt.tracks.positions["object"][-1]) < 0.01


def test_plain_video_gives_stages_and_image_units_and_refuses_metres(attempts, tmp_path):
    attempt, footage, proposals = attempts[0]
    write_mp4(tmp_path / "plain.mp4", map(Image.fromarray, footage.images), 20)
    video = read_video(tmp_path / "plain.mp4")
    assert np.allclose(video.times, footage.times)
    tracks = track(video, propose(video.images[0]))
    first = track(footage, proposals)
    known = true_names(attempt, first)
    nearest = {
        n: min(tracks, key=lambda t: np.linalg.norm(t.pixels[0] - first[k - 1].pixels[0]))
        for n, k in known.items()
    }
    ends, true = boundaries.by_motion(video.times, tracks, 1, nearest["goal"]), events(attempt)
    assert (
        abs(ends["reach"] - true["grasped"]) <= 2
        and true["over the mat"] <= ends["carry"] <= true["set down"] + 2
    )
    seen = Span.whole(naming.named_tracks(video, nearest, {}))
    assert compile_expression("last(image_distance(object, goal))", nearest, Role.COST)(seen) < 0.06
    with pytest.raises(GrapeError, match="without depth"):
        compile_expression("max(speed(object))", nearest, Role.COST)(seen)


def moves(*knots):
    x = np.interp(np.arange(60), *zip(*knots, strict=True))
    return Track(np.column_stack([x, 0 * x + 0.5]), None, np.array([0.02, 0.0]))


ROBOT = moves((0, 0.5), (10, 0.1), (59, 0.9))


@pytest.mark.parametrize(
    ("things", "objects", "ends"),
    [
        ([moves((10, 0.1), (20, 0.5))], 1, [11, 20, 59]),
        ([moves((10, 0.1), (15, 0.3), (25, 0.3), (30, 0.5))], 1, [11, 30, 59]),
        ([moves((10, 0.1), (59, 0.9))], 1, [11, None, None]),
        ([moves((0, 0.1))], 1, [None, None, None]),
        ([moves((35, 0.9), (45, 0.5)), moves((10, 0.1), (20, 0.5))], 2, [11, 20, 36, 45, 59]),
        ([], 0, [59]),
    ],
    ids=["once", "grasped again", "never set down", "never grasped", "two in turn", "one stage"],
)
def test_stages_by_motion(things, objects, ends):
    assert list(boundaries.by_motion(np.arange(60) / 20, [ROBOT, *things], objects).values()) == ends


def test_the_vlm_picks_among_the_candidates_in_order(attempts):
    footage = attempts[0][1]
    among = sorted(boundaries.candidates(footage))
    assert 2 <= len(among) <= boundaries.CANDIDATES
    model = Scripted(keyframes=[{"a": "3", "b": "2", "c": "never"}, {"a": "2", "b": "3", "c": "never"}])
    ends = boundaries.by_vlm(Asker(model), footage, among, "abc", "do it")
    assert ends == {"a": among[0], "b": among[1], "c": None}
    assert np.array_equal(model.asked[0].images[1], footage.images[among[0]])


def test_the_vlm_gives_no_number_twice(attempts):
    _, footage, proposals = attempts[0]
    model = Scripted(naming=lambda question: {"number": question.schema["properties"]["number"]["enum"][0]})
    names = naming.ask_names(Asker(model), footage.images[0], proposals, {"b": "puck", "c": "mat"}, {"a": 2})
    assert names == {"a": 2, "b": 1, "c": 3}


def test_a_shrunk_frame_lifts_to_the_same_point():
    camera = Calibration(fx=500, fy=400, cx=319.5, cy=239.5, camera_to_world=np.eye(4).tolist())
    assert np.allclose(camera.lift(np.array([[419.5, 139.5]]), np.array([2.0])), [0.4, -0.5, 2])
    assert np.allclose(camera.scaled(0.5).lift(np.array([[209.5, 69.5]]), np.array([2.0])), [0.4, -0.5, 2])


def test_bad_recordings_are_named(tmp_path):
    write_mp4(video := tmp_path / "a.mp4", [Image.new("RGB", (32, 16))] * 3, 10)
    (camera := tmp_path / "camera.yaml").write_text(
        f"{{fx: 9, fy: 9, cx: 1, cy: 1, camera_to_world: {np.eye(4).tolist()}}}"
    )
    (tmp_path / "text.mp4").write_text("no video")
    np.save(tmp_path / "short.npy", np.ones((2, 16, 32)))
    np.save(tmp_path / "millimetres.npy", np.ones((3, 16, 32), np.uint16))
    np.save(tmp_path / "objects.npy", np.array([Path()]))
    for files, message in [
        ([tmp_path / "text.mp4"], "text.mp4 as a video"),
        ([tmp_path / "gone.mp4"], "gone.mp4 as a video: No such file"),
        ([video, tmp_path / "short.npy"], "both the depth and"),
        ([video, tmp_path / "short.npy", camera], r"needs \(3, 16, 32\)"),
        ([video, tmp_path / "millimetres.npy", camera], "floats, in metres"),
        ([video, tmp_path / "objects.npy", camera], "objects.npy as a NumPy"),
    ]:
        with pytest.raises(GrapeError, match=message):
            read_video(*files)
