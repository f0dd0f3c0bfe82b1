from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from grape_vla.datasets import plain_videos
from grape_vla.datasets.cutting import SharedVideo, whole
from grape_vla.datasets.folder import BadFile, Folder

FASTSTART = {"movflags": "faststart"}
CODECS = {
    "b-frames": ("libx264", {"x264-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0"}),
    "open-gop": ("libx264", {"x264-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}),
    "hevc": (
        "libx265",
        {"x265-params": "keyint=8:bframes=3:b-adapt=0:log-level=none", "preset": "ultrafast"},
    ),
    "av1": ("libsvtav1", {"g": "8", "preset": "12"}),
}


def film(path, codec="libx264", options=None, frames=30, start=0, muxer=None, light=1, rotation=0):
    """Frame n has the brightness 8n, and a white corner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, 30, options or {}, width=96, height=64, pix_fmt="yuv420p")
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(frames):
            picture = np.full((64, 96, 3), 8 * number, np.uint8)
            picture[:16, :16] = 255
            frame = av.VideoFrame.from_ndarray(picture * light)
            frame.pts, frame.time_base = start + number, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def numbers(clip):
    return [round(frame[32:, 32:].mean() / 8) for frame in clip.frames()]


@pytest.mark.parametrize(("kind", "start"), [*((kind, 0) for kind in CODECS), ("b-frames", 45)])
def test_a_cut_has_exactly_its_own_frames(tmp_path, kind, start):
    film(tmp_path / "a.mp4", *CODECS[kind], start=start)
    with closing(SharedVideo(Folder(tmp_path), "a.mp4")) as video:
        for first in (25, 0, 6, 7, 8, 9, 14, 16, 23):
            assert video.frame_at(float(np.float32(first / 30))) == first
            clip = video.cut(first, 5)
            assert numbers(clip) == list(range(first, first + 5))
            assert clip.skip < 9
        assert video.cut(23, 5) == clip
        with pytest.raises(BadFile, match=r"a\.mp4 has 30 frames, where 31 are needed"):
            video.cut(26, 5)


@pytest.mark.parametrize(
    ("name", "muxer"), [("a.mp4", None), ("a.mp4", FASTSTART), ("a.mkv", None), ("a.avi", None)]
)
def test_a_cut_off_file_is_named(tmp_path, name, muxer):
    film(path := tmp_path / name, "mpeg4", {"g": "1"}, muxer=muxer)
    clip, times = whole(Folder(tmp_path), name)
    assert numbers(clip) == list(range(30))
    assert times == pytest.approx(np.arange(30) / 30, abs=1e-3)
    path.write_bytes(clip.data[: len(clip.data) * 3 // 4])
    with pytest.raises(BadFile, match=f"{name} is cut off"):
        whole(Folder(tmp_path), name)


def test_what_is_whole_in_a_cut_off_shared_file_can_be_cut(tmp_path):
    film(path := tmp_path / "a.mp4", *CODECS["b-frames"], muxer=FASTSTART)
    path.write_bytes(path.read_bytes()[:-100])
    with closing(SharedVideo(Folder(tmp_path), "a.mp4")) as video:
        assert numbers(video.cut(2, 6)) == list(range(2, 8))
        with pytest.raises(BadFile, match=r"a\.mp4 is cut off"):
            video.cut(20, 10)


def test_damage_in_the_middle_is_found(tmp_path):
    film(path := tmp_path / "a.mp4", muxer=FASTSTART)
    data = path.read_bytes()
    path.write_bytes(data[:-300] + bytes(100) + data[-200:])
    with pytest.raises(BadFile, match=r"a\.mp4 .*damaged"):
        whole(Folder(tmp_path), "a.mp4")


def test_a_playlist_is_not_followed(tmp_path):
    film(tmp_path / "real.mp4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with pytest.raises(BadFile, match=r"a\.mp4 .*no video"):
        whole(Folder(tmp_path), "a.mp4")


def test_black_is_blank(tmp_path):
    film(tmp_path / "a.mp4", light=0)
    film(tmp_path / "b.mp4", frames=1)
    assert [whole(Folder(tmp_path), name)[0].blank for name in ("a.mp4", "b.mp4")] == [True, False]


def test_a_phones_video_is_turned_upright(tmp_path):
    film(tmp_path / "a.mov", frames=2, rotation=-90)
    clip, _ = whole(Folder(tmp_path), "a.mov")
    assert clip.array().shape == (2, 96, 64, 3)
    assert clip.array()[0, :12, -12:].min() > 200


def test_a_folder_of_videos_comes_in_natural_order(tmp_path):
    folder, warnings = Folder(tmp_path), []
    for name in ("notes.txt", "._take 1.mp4"):
        (tmp_path / name).write_text("text")
    assert not plain_videos.recognises(folder)
    for frames, name in enumerate(["day 1/take 2.MOV", "day 1/Take 10.mp4", "z.mkv"], 2):
        film(tmp_path / name, frames=frames)
    (tmp_path / "empty.mp4").touch()
    found = [(each.file, len(each.times)) for each in plain_videos.read(folder, warnings.append).episodes]
    assert found == [("day 1/take 2.MOV", 2), ("day 1/Take 10.mp4", 3), ("z.mkv", 4)]
    assert [each.split()[0] for each in warnings] == ["empty.mp4"]
