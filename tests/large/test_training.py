from dataclasses import replace

import numpy as np
import own_environment as rover
import pytest
import torch
from safetensors.torch import load

from grape_app import updates
from grape_store.blobs import FolderBlobs, write_whole
from grape_store.checkpoints import put_policy
from grape_store.trajectories import put_trajectory
from grape_vla.config import Training
from grape_vla.gradients import Crew, Passes
from grape_vla.losses import LOSSES
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.policy import ADAPTER, VlaPolicy
from grape_vla.resuming import Bookmark
from grape_vla.rollout import Attempt, roll_out
from grape_vla.training import train
from grape_vla.trajectory import Start

SETTINGS = Training(batch_groups=2, max_batches=12, steps_at_once=7, learning_rate=1e-2)


@pytest.fixture
def fresh(speck):
    return lambda: VlaPolicy(describe(str(speck), None, rover.ACTIONS))


@pytest.fixture
def job(fresh, tmp_path):
    policy, blobs, groups = fresh(), FolderBlobs(tmp_path / "blobs"), []
    for scene in range(3):
        members = []
        for sample, steps in enumerate((3, 9, 6)):
            suite = replace(rover.SUITE, tasks=(replace(rover.DOCK, max_steps=steps),))
            (made,) = roll_out(
                policy, suite, [Attempt(Start("dock", scene), sample, 3 * scene + sample)], True
            )
            members.append(put_trajectory(blobs, made, "run-0"))
        groups.append(updates.Ranked(members, [(0, 1), (0, 2), (2, 1)], [0], [2, -1, 0]))
    return updates.Job(blobs, put_policy(blobs, policy), groups, SETTINGS, 0, "run-0", tmp_path / "bookmark")


def flat(tensors):
    return torch.cat([each.detach().flatten() for each in tensors])


@pytest.mark.parametrize(
    ("method", "at_once", "checkpointing", "spare", "decisions"),
    [
        ("tpo", 1, False, 1e9, 45),
        ("tpo", 7, True, 1e9, 45),
        ("tpo", 7, False, 0, 90),
        ("tpo", 1000, False, 0, 54),
        ("settling", 4, False, 1e9, 45),
        ("rloo", 4, False, 1e9, 54),
        ("step-dpo", 4, False, 1e9, 90),
        ("bc", 4, False, 1e9, 18),
    ],
)
def test_the_gradient_in_pieces_is_the_plain_one(
    fresh, job, monkeypatch, method, at_once, checkpointing, spare, decisions
):
    policy, (first, second, third) = fresh(), job.groups
    unequal = [first, replace(second, pairs=[(2, 0)], anchors=[]), replace(third, anchors=[1, 2])]
    unequal = [replace(each, weights=[0.5, 1, 0.1][: len(each.pairs)]) for each in unequal]
    groups = updates.read_groups(job.blobs, policy, unequal, SETTINGS)
    monkeypatch.setattr("grape_vla.gradients.SPARE_BYTES", spare)
    reference, parameters = torch.cat([group.log_probs for group in groups]), list(policy.trainable())
    torch.manual_seed(0)
    for parameter in parameters:
        torch.nn.init.normal_(parameter, std=0.3)
    policy.set_gradient_checkpointing(False)
    log_probs = torch.cat([policy.log_likelihood(group.encoded[0:18], group.sampled) for group in groups])
    moved = log_probs - reference
    settings = SETTINGS.model_copy(update={"beta": 1, "clip": moved.abs().median().item() + 1e-3})
    loss, by_group = LOSSES[method](groups, settings), zip(groups, moved.split(18), strict=True)
    plain = sum(loss.share(group, loss.credits(group, slice(None), own)) for group, own in by_group)
    wanted = flat(torch.autograd.grad(plain, parameters))
    policy.set_gradient_checkpointing(checkpointing)
    passed, sound = [], policy.log_likelihood
    monkeypatch.setattr(policy, "log_likelihood", lambda seen, ids: passed.extend(seen) or sound(seen, ids))
    Passes(policy, groups, at_once, Crew()).backward(range(3), reference, settings, method)
    assert len(passed) == decisions and wanted.abs().max() > 1e-2
    assert (flat(each.grad for each in parameters) - wanted).abs().max() < 1e-5 * wanted.abs().max()


def test_features_are_kept_up_to_the_cap_and_the_update_is_the_same(fresh, job, monkeypatch):
    results = []
    for cap in (1, 1.5e-5, 0):
        policy, encoded = fresh(), []
        encode = policy.encode
        monkeypatch.setattr(
            policy, "encode", lambda rows, e=encode, seen=encoded: seen.extend(made := e(rows)) or made
        )
        settings = SETTINGS.model_copy(update={"feature_cache_gb": cap, "max_batches": 2})
        train(
            policy,
            updates.read_groups(job.blobs, policy, job.groups, settings),
            settings,
            np.random.default_rng(0),
        )
        results.append((len(encoded), flat(policy.trainable())))
    assert 3 * 18 == results[0][0] < results[1][0] < results[2][0]
    assert all(torch.equal(weights, results[0][1]) for _, weights in results)


def test_an_update_goes_on_from_the_batch_where_it_stopped(fresh, job):
    def run(bookmark=None, stop=None):
        policy, batches = fresh(), []
        sound = Passes.backward

        def counted(*arguments):
            if len(batches) == stop:
                raise KeyboardInterrupt
            batches.append(sound(*arguments))

        groups = updates.read_groups(job.blobs, policy, job.groups, SETTINGS)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Passes, "backward", counted)
            update = train(policy, groups, SETTINGS, np.random.default_rng(0), bookmark=bookmark)
        return update, flat(policy.trainable()).tolist(), len(batches)

    with pytest.raises(KeyboardInterrupt):
        run(bookmark := Bookmark(job.bookmark, write_whole, every=0), stop=5)
    resumed, unbroken = run(bookmark), run()
    assert resumed[:2] == unbroken[:2]
    assert resumed[2] == unbroken[2] - 5 > 0


def test_two_processes_under_accelerate_make_the_update_of_one(job):
    shown = []
    (one, _, alone), (two, _, shared) = (
        updates.update(job, count, lambda: shown.append(1)) for count in (1, 2)
    )
    ours, theirs = (load(job.blobs.get(files[ADAPTER])) for files in (one, two))
    assert flat(each for name, each in ours.items() if "lora_B" in name).abs().max() > 1e-2
    assert (flat(ours.values()) - flat(theirs[name] for name in ours)).abs().max() < 1e-5
    assert vars(shared) == pytest.approx(vars(alone), rel=1e-3)
    assert len(shown) == 2 * alone.batches
