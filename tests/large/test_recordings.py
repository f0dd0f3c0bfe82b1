import math

import numpy as np
import pytest
from recordings import SPEC, episode, write

import grape_app
from grape_vla.policies.vla.conventions import commanded, modelled


def test_a_model_learns_to_act_in_chunks_from_recordings_and_is_aligned_on_them(grape, speck, tmp_path):
    episodes = [episode(n, n // 2, steps=5, success=n % 2 == 0) for n in range(6)]
    grape("import", write(tmp_path / "arm", episodes, SPEC))
    taught = grape(
        "sft", "--dataset", "arm", "--model", speck, "--chunk", 2, "--steps", 4, "--batch", 4, "--json"
    )
    assert (taught["episodes"], taught["held_out"]["pairs"], taught["clipped"]) == (2, 1, 0)
    report = grape_app.align(policy=taught["policy"], dataset="arm", training={"max_batches": 2})
    assert report["iterations"][0]["first_loss"] == pytest.approx(math.log(2))
    # Its scale is that of the two episodes that it imitated, so some of the others are beyond it.
    assert 1 / 6 <= report["clipped"] <= 4 / 6
    policy = grape_app.load(taught["policy"])
    ids = np.array([[policy.tokens[5], policy.tokens[-1], policy.tokens[100], policy.tokens[2]]])
    assert np.array_equal(policy.tokenize(policy.actions(ids))[0], ids)


def test_liberos_recorded_gripper_is_turned_into_the_models():
    recorded = np.array([[0.3, 1.0], [0.3, -1.0]])
    assert modelled(recorded, "libero")[:, 1].tolist() == [0, 1]
    assert np.array_equal(commanded(modelled(recorded, "libero"), "libero"), recorded)
