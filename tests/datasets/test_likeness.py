from collections import Counter

import numpy as np
import pytest

from grape_vla.datasets.likeness import SIDE, groups, thumbnail


def scene(x, y=40, table=(200, 180, 150), exposure=1.0, noise=0):
    picture = np.full((96, 96, 3), table, float)
    picture[y : y + 6, x : x + 6] = (200, 20, 20)
    picture = picture * exposure + np.random.default_rng(noise).normal(0, noise, picture.shape)
    return thumbnail(picture.clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (360, 640)])
def test_thumbnails_have_one_shape(size):
    small = thumbnail(np.full((*size, 3), 9, np.uint8))
    assert (small.shape, small.dtype, set(small.flat)) == ((SIDE, SIDE, 3), np.uint8, {9})


def test_noise_and_exposure_keep_a_scene_and_a_moved_object_changes_it():
    seen = [scene(43), scene(40), scene(40, exposure=1.1, noise=5), scene(43, exposure=0.85, noise=4)]
    assert groups(seen) == [0, 1, 1, 0]


def test_large_groups_are_split_evenly_and_those_with_no_camera_keep_apart():
    assert groups([None, scene(40)] * 17) == [0, 1, 2, 3] * 8 + [0, 1]


def test_loners_join_the_most_alike_loners():
    left, right = [scene(10, y) for y in (10, 12, 14, 16)], [scene(70, y) for y in (10, 12, 14, 16)]
    mixed = [each for pair in zip(left, right, strict=True) for each in pair]
    assert groups([*mixed, scene(40), scene(40)]) == [0, 1] * 4 + [2, 2]
    assert sorted(Counter(groups([scene(x) for x in range(0, 50, 10)])).values()) == [2, 3]


def test_another_place_stays_alone():
    assert groups([scene(10), scene(10, table=(60, 120, 200)), scene(50)]) == [0, 1, 0]


def test_few_or_black_frames():
    assert groups([]) == []
    assert groups([None]) == groups([scene(0)]) == [0]
    assert groups([scene(0, exposure=0), scene(0), scene(0, exposure=0)]) == [0, 1, 0]
