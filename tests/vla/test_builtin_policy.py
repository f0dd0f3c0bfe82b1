from dataclasses import replace

import numpy as np
import pytest
import torch

from grape_app.updates import Ranked, read_groups
from grape_store.blobs import FolderBlobs
from grape_store.trajectories import put_trajectory
from grape_vla.config import Training
from grape_vla.errors import GrapeError
from grape_vla.evaluation import spread_starts
from grape_vla.policies import BASE, load_policy
from grape_vla.policies.builtin.head import BINS, LEVELS, tokenize
from grape_vla.policies.policy import Observations
from grape_vla.rollout import Attempt, roll_out
from grape_vla.seeds import Purpose
from grape_vla.suites import tabletop
from grape_vla.suites.tabletop import TABLETOP, make_env
from grape_vla.trajectory import Start


class Altered:
    def __init__(self, policy, alter):
        self.policy, self.alter = policy, alter

    def act(self, observations, rngs):
        return self.policy.act(self.alter(observations), rngs)


def success_rate(policy):
    starts = spread_starts(["place-red", "place-blue"], 40, Purpose.DEVELOPMENT, 1)
    return np.mean([each.success for each in roll_out(policy, TABLETOP, [Attempt(s) for s in starts], False)])


def blank(seen):
    return replace(seen, images={name: np.zeros_like(images) for name, images in seen.images.items()})


def other_colour(seen):
    swap = {"red": "blue", "blue": "red"}
    return replace(
        seen, instructions=[" ".join(swap.get(w, w) for w in text.split()) for text in seen.instructions]
    )


def test_a_blank_image_or_the_other_tasks_instruction_ruins_success(base):
    assert success_rate(base) >= 0.4
    assert success_rate(Altered(base, blank)) <= 0.05
    assert success_rate(Altered(base, other_colour)) <= 0.05


def test_the_shipped_checkpoint_is_small():
    assert sum(path.stat().st_size for path in BASE.iterdir()) < 10e6


def test_tokens_stand_for_the_nearest_level():
    assert tokenize(LEVELS).tolist() == list(range(BINS))
    assert LEVELS[tokenize(torch.tensor([-7, -0.04, 0.26, 7]))].tolist() == pytest.approx(
        [-1, 0, 0.3, 1], abs=1e-6
    )


def test_sampling_follows_the_probabilities_that_it_reports(base):
    observation, info = make_env("slide").reset(seed=0)
    count = 1000
    images = {"front": np.stack([observation["images"]["front"]] * count)}
    seen = Observations(images, np.stack([observation["proprio"]] * count), [info["instruction"]] * count)
    tokens = base.act(seen, np.random.default_rng(0).spawn(count)).sampled
    drawn = np.eye(BINS)[tokens].mean(0)
    assert np.abs(drawn - base.head(base.encode(seen)[:1])[0].exp().detach().numpy()).max() < 0.05


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", b"\x80\x04not weights", "can't be loaded"),
        ("policy.json", b"{", "not a checkpoint"),
        ("policy.json", b'{"kind": "os:system"}', "Unknown kind"),
    ],
)
def test_a_broken_checkpoint_is_refused(base, tmp_path, name, content, message):
    base.save(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GrapeError, match=message):
        load_policy(tmp_path)


def test_a_sampled_attempt_keeps_what_its_frames_encode_to_and_training_reads_only_that(tmp_path):
    policy, blobs, start = load_policy(BASE), FolderBlobs(tmp_path), Start("slide", 0)
    made = roll_out(policy, TABLETOP, [Attempt(start, at, at) for at in range(2)], True)
    stored = [put_trajectory(blobs, each, "run-0") for each in made]
    blobs.delete(each.frames_key for each in stored)
    (group,) = read_groups(blobs, policy, [Ranked(stored, [(0, 1)], [])], Training())
    wanted = torch.cat([policy.encode(Observations.of(each)) for each in made])
    torch.testing.assert_close(group.encoded[3:70], wanted[3:70], atol=1e-4, rtol=0)


def test_encodings_that_would_not_come_back_exactly_are_refused():
    class Careless(Altered):
        def act(self, observations, rngs):
            decided = self.policy.act(observations, rngs)
            return replace(decided, encoded=decided.encoded.astype(float))

    with pytest.raises(GrapeError, match="`encoded` must be float32s"):
        roll_out(Careless(load_policy(BASE), None), TABLETOP, [Attempt(Start("slide", 0), 0, 0)], False)


def test_vision_can_move_whole_to_another_device():
    inputs = torch.zeros(2, 96, 96, 3, dtype=torch.uint8), torch.zeros(2, 384), torch.zeros(2, 4)
    assert load_policy(BASE).vision.to("meta")(*(each.to("meta") for each in inputs)).places.shape == (
        2,
        3,
        3,
    )


@pytest.mark.parametrize(
    ("gpu", "libraries", "visible", "wanted"),
    [
        (True, ["EGL", "EGL_nvidia"], "0", "egl"),
        (True, ["EGL", "EGL_nvidia"], "", "osmesa"),
        (True, ["EGL"], "0", "osmesa"),
        (False, ["EGL", "EGL_nvidia"], "0", "osmesa"),
    ],
)
def test_a_gpu_renders_only_where_it_can(tmp_path, monkeypatch, gpu, libraries, visible, wanted):
    monkeypatch.setattr(tabletop, "find_library", libraries.__contains__)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert tabletop.back_end(tmp_path if gpu else tmp_path / "none") == wanted
