import asyncio
import shutil
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import openvla_shaped
import own_environment as rover
import pytest
import tiny_vlms
import torch
from fake_vllm import KEY, serve_vllm
from made_up import rover_policy
from safetensors.torch import load, save
from starlette.testclient import TestClient

from grape_app.policies import add_policy
from grape_app.settings import read_settings
from grape_app.web.client import Client
from grape_app.web.policy import RemoteActor, pack
from grape_policy.app import make_app
from grape_policy.drop_in.desk import Desk
from grape_policy.drop_in.keys import Keys
from grape_policy.versions import loader
from grape_policy.vllm import turns, weights
from grape_policy.vllm.shelf import Shelf
from grape_store.checkpoints import put_policy
from grape_store.store import Store
from grape_vla.config import Training
from grape_vla.errors import GrapeError, Unavailable
from grape_vla.losses import Group
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla import adapters
from grape_vla.policies.vla.bases import open_base
from grape_vla.policies.vla.describing import Choices, describe
from grape_vla.policies.vla.policy import ADAPTER, VlaPolicy
from grape_vla.rollout import Attempt, roll_out
from grape_vla.training import train
from grape_vla.trajectory import Start

GENERATE, RELOAD = "/inference/v1/generate", "/collective_rpc"
FRAMES = np.random.default_rng(0).integers(256, size=(2, 32, 32, 3), dtype=np.uint8)
SEEN = Observations({"top": FRAMES}, np.zeros((2, 2)), ["drive to the dock", "Drive"])
EDGE = {"longest_edge": 16}
ONE_TILE = {"do_image_splitting": False, "size": EDGE, "max_image_size": EDGE, "image_seq_len": 1}


def adapted(manifest, seed, size=0.3):
    policy, generator = VlaPolicy(manifest), torch.Generator().manual_seed(seed)
    for parameter in list(policy.trainable())[1::2]:
        parameter.data.normal_(std=size, generator=generator)
    return policy


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    """For each, a base and two versions of it."""
    folder, part = tmp_path_factory.mktemp("openvla"), (16, 2, 32)
    torch.manual_seed(0)
    size = openvla_shaped.Size(part, part, part, heads=2, image=28)
    model = openvla_shaped.build(folder, size, "rover", 2, ["drive to the dock"])
    model.language_model.lm_head.weight.data *= 20  # So that its probabilities are far from even.
    openvla_shaped.save(model, folder, torch.bfloat16)
    manifests = {"openvla": (openvla := describe(str(folder), Choices(rank=4), rover.ACTIONS))}
    for name, side in (("idefics3", 16), ("llava", None)):
        base, family, _ = open_base(str(tiny_vlms.write(name, tmp_path_factory.mktemp(name))))
        behaviour = openvla.behaviour.model_copy(update={"image_size": side})
        manifests[name] = openvla.model_copy(update={"base": base, "family": family, "behaviour": behaviour})
    return {name: [VlaPolicy(each), adapted(each, 1), adapted(each, 2)] for name, each in manifests.items()}


class Bench:
    def __init__(self, versions, vllm, store):
        self.versions, self.vllm, self.store = versions, vllm, store

    def served(self, *policies):
        """By one new process."""
        load = loader(read_settings(), self.store.blobs)
        return [load(put_policy(self.store.blobs, each)) for each in policies or self.versions]

    def service(self):
        client = Client("policy", "http://localhost", "mine")
        client._http = TestClient(make_app(read_settings()), client.url, headers=client._http.headers)
        return client

    def kept(self):
        return sorted(path.name for path in (self.store.home / "vllm").iterdir())


@pytest.fixture
def start(families, home, monkeypatch):
    def start(family="openvla", **flags):
        versions, options = families[family], ONE_TILE if family == "idefics3" else {}
        vllm = running.enter_context(serve_vllm(versions[0].folder, mm_processor_kwargs=options, **flags))
        for name, value in (("VLLM_URL", f"{vllm.url}/v1"), ("VLLM_KEY", KEY), ("TOKEN", "mine")):
            monkeypatch.setenv(f"GRAPE_{name}", value)
        bench = Bench(versions, vllm, Store(home))
        bench.stop = running.close
        return bench

    monkeypatch.setattr(turns, "LINGER", 0)
    with ExitStack() as running:
        yield start


def assert_acts_as(served, policy):
    theirs, ours = served.act(SEEN, None), policy.act(SEEN, None)
    assert np.array_equal(theirs.sampled, ours.sampled)
    assert np.array_equal(theirs.actions, ours.actions)
    assert theirs.log_probs == pytest.approx(ours.log_probs, abs=1e-4)


@pytest.mark.parametrize("family", ["openvla", "idefics3", "llava"])
def test_each_version_acts_and_scores_as_it_does_in_process(start, family, monkeypatch):
    bench = start(family)
    monkeypatch.setattr(adapters, "_loaded", None)  # Loading a network would fail.
    monkeypatch.setattr(weights, "_PIECE", 1 << 19)
    assert len({each.act(SEEN, None).log_probs[0] for each in bench.versions}) == 3
    for served, policy in zip(bench.served(), bench.versions, strict=True):
        assert_acts_as(served, policy)
        drawn = served.act(SEEN, [np.random.default_rng(row) for row in range(2)])
        for each in (policy, served):
            scored = each.log_likelihood(each.encode(SEEN), torch.from_numpy(drawn.sampled))
            assert scored.tolist() == pytest.approx(drawn.log_probs, abs=1e-4)


def test_a_seed_repeats_and_each_step_draws_afresh(start):
    served, rngs = start().served()[0], [np.random.default_rng(1), np.random.default_rng(2)]
    first, second = (served.act(SEEN, rngs).sampled for _ in range(2))
    assert not np.array_equal(first, second)
    assert np.array_equal(served.act(SEEN[1:], [np.random.default_rng(2)]).sampled, first[1:])


@pytest.mark.parametrize("wrong_weights", [False, True])
def test_training_stops_unless_the_rollouts_came_from_its_own_weights(start, wrong_weights):
    bench = start(deaf=wrong_weights)
    policy = adapted(bench.versions[0].manifest, 1)
    actor = RemoteActor(bench.service(), add_policy(bench.store, policy, "python").id, rover.ACTIONS)
    suite = replace(rover.SUITE, tasks=(replace(rover.DOCK, max_steps=3),))
    made = roll_out(actor, suite, [Attempt(Start("dock", 0), each, each) for each in range(2)], True)
    group = Group(
        [row for each in made for row in policy.encode(Observations.of(each))],
        torch.from_numpy(np.concatenate([each.sampled for each in made])),
        torch.from_numpy(np.concatenate([each.log_probs for each in made])),
        torch.tensor([3, 3]),
        pairs=[(0, 1)],
        anchors=[],
    )
    work = policy, [group], Training(max_batches=2), np.random.default_rng(0)
    if wrong_weights:
        with pytest.raises(GrapeError, match="differ from those at rollout"):
            train(*work)
    else:
        assert train(*work).margin > 0


def test_the_service_checks_and_scores_and_keeps_other_kinds_to_itself(start):
    bench = start()
    service, policy, blobs = bench.service(), bench.versions[1], bench.store.blobs

    def post(path, **body):
        return service.send("POST", path, json=body).json()

    files, rows = put_policy(blobs, policy), [each.model_dump(mode="json") for each in pack(SEEN)]
    assert post("/v1/checks", files=files)["action_spec"]["names"] == ["x", "y"]
    fewer = dict(list(load(blobs.get(files[ADAPTER])).items())[2:])
    with pytest.raises(GrapeError, match="aren't those of a LoRA of rank 4"):
        post("/v1/checks", files=files | {ADAPTER: blobs.put(save(fewer))})
    with pytest.raises(GrapeError, match="has lost its adapter"):
        post("/v1/checks", files={name: key for name, key in files.items() if name != ADAPTER})
    assert post("/v1/actions", policy=add_policy(bench.store, rover_policy(), "python").id, observations=rows)
    assert not bench.vllm.calls
    decided, name = policy.act(SEEN, None), add_policy(bench.store, policy, "python").id
    scored = post("/v1/log-probs", policy=name, observations=rows, sampled=decided.sampled.tolist())
    assert scored["log_probs"] == pytest.approx(decided.log_probs, abs=1e-4)
    with pytest.raises(GrapeError, match="2 ids from 31744 to 31999"):
        post("/v1/log-probs", policy=name, observations=rows, sampled=[[5, 6]] * 2)
    bench.vllm.restart(enable_trace_replay=False)
    with pytest.raises(GrapeError, match="--enable-trace-replay"):
        post("/v1/log-probs", policy=name, observations=rows, sampled=decided.sampled.tolist())


def test_drop_in_clients_get_their_views_of_one_load(start):
    bench = start()
    manifest = bench.versions[0].manifest
    behaviour = manifest.behaviour.model_copy(update={"convention": "libero", "crop": True})
    policy = adapted(manifest.model_copy(update={"behaviour": behaviour}), 1)
    desk = Desk(read_settings(), add_policy(bench.store, policy, "python").id, Keys())
    for view in (lambda each: each.as_published(None), lambda each: each.for_upright_images()):
        assert_acts_as(view(desk.pinned.policy), view(policy))
    image = {"__numpy__": b64encode(FRAMES[1]).decode(), "dtype": "|u1", "shape": [32, 32, 3]}
    action = asyncio.run(desk.for_openvla({"image": image, "instruction": "Drive"}))
    assert np.array_equal(action, policy.as_published(None).act(SEEN, None).actions[1])
    assert bench.vllm.calls.count(RELOAD) == 1


@pytest.mark.parametrize(
    ("family", "flags", "error"),
    [
        ("openvla", {"logprobs_mode": "raw_logprobs"}, "--logprobs-mode processed_logprobs"),
        ("llava", {"logprobs_mode": "processed_logits"}, "--logprobs-mode processed_logprobs"),
        ("openvla", {"enable_scale_out": False}, "--enable-scale-out"),
        ("openvla", {"dev_mode": False}, "VLLM_SERVER_DEV_MODE=1"),
        ("llava", {"runtime_lora": False}, "VLLM_ALLOW_RUNTIME_LORA_UPDATING=1"),
        ("llava", {"max_lora_rank": 1}, "greater than max_lora_rank"),
        ("llava", {"deaf": True}, "changes nothing there"),
        ("idefics3", {"mm_processor_kwargs": {}}, "--mm-processor-kwargs"),
    ],
)
def test_a_server_restarted_with_the_wrong_flags_is_refused_for_good(start, family, flags, error):
    bench = start(family)
    served = bench.served()[1]
    served.act(SEEN[:1], None)
    bench.vllm.restart(**flags)
    for _ in range(2):
        with pytest.raises(GrapeError, match=error) as raised:
            served.act(SEEN[:1], None)
        assert not isinstance(raised.value, Unavailable)


def test_another_base_or_key_is_refused(start, families, monkeypatch):
    bench = start("llava")
    for other in bench.served(families["idefics3"][1], families["openvla"][1]):
        with pytest.raises(GrapeError, match="this policy's base is"):
            other.act(SEEN, None)
    monkeypatch.setenv("GRAPE_VLLM_KEY", "another")
    with pytest.raises(GrapeError, match="refused the key"):
        bench.served()[0].act(SEEN, None)


def test_a_checkpoint_whose_pixels_vllm_would_get_wrong_is_refused(start, tmp_path):
    bench = start()
    path = shutil.copytree(bench.versions[0].folder, tmp_path / "other") / "preprocessor_config.json"
    path.write_text(path.read_text().replace("0.484375", "0.485"))
    with pytest.raises(GrapeError, match="prepares images otherwise"):
        bench.served(VlaPolicy(describe(str(path.parent), None, rover.ACTIONS)))


def test_a_precision_that_rounds_the_update_away_is_refused(start):
    bench = start(dtype=torch.bfloat16)
    slight = adapted(bench.versions[0].manifest, 1, size=2e-5)
    small, large = bench.served(slight, bench.versions[1])
    with pytest.raises(GrapeError, match=r"error of \d\d% of this version's update.*--dtype float32"):
        small.act(SEEN, None)
    assert RELOAD not in bench.vllm.calls
    assert large.act(SEEN, None).log_probs == pytest.approx(bench.versions[1].act(SEEN, None).log_probs, 0.05)
    bench.vllm.restart(dtype=torch.float32)
    assert_acts_as(small, slight)


def test_a_folder_that_the_server_cannot_see_is_named_and_the_last_version_goes_on(start, home):
    bench = start()
    _, first, second = bench.served()
    first.act(SEEN[:1], None)
    bench.vllm.before[RELOAD] = lambda: shutil.rmtree(home / "vllm")
    with pytest.raises(GrapeError, match="GRAPE_VLLM_FOLDER"):
        second.act(SEEN, None)
    assert not bench.vllm.paused
    assert_acts_as(first, bench.versions[1])


def test_logits_that_are_not_finite_are_an_error(start):
    bench = start()
    with pytest.raises(GrapeError, match="aren't finite"):
        bench.served(adapted(bench.versions[0].manifest, 1, size=1e30))[0].act(SEEN, None)


@pytest.mark.parametrize("family", ["openvla", "llava"])
def test_a_restart_is_survived_and_an_outage_is_unavailable(start, family):
    bench = start(family)
    served, vllm = bench.served()[1], bench.vllm
    assert_acts_as(served, bench.versions[1])
    vllm.before[GENERATE] = vllm.restart
    assert_acts_as(served, bench.versions[1])
    vllm.dead = True
    with pytest.raises(Unavailable, match="EngineCore"):
        served.act(SEEN, None)
    bench.stop()
    with pytest.raises(Unavailable, match="Can't reach vLLM"):
        served.act(SEEN, None)


@pytest.mark.parametrize("during", ["/update_weight_version", RELOAD, "/resume"])
def test_a_restart_in_mid_load_never_gives_the_base_for_the_version(start, during):
    bench = start()
    bench.vllm.before[during] = bench.vllm.restart
    assert_acts_as(bench.served()[1], bench.versions[1])


def test_another_process_that_loads_or_leaves_it_paused_is_noticed(start):
    bench = start()
    mine, theirs = bench.served()[1], bench.served()[2]
    for served, at in ((mine, 1), (theirs, 2), (mine, 1)):
        assert_acts_as(served, bench.versions[at])
    bench.vllm.pause()
    assert_acts_as(mine, bench.versions[1])


@pytest.mark.parametrize("family", ["openvla", "llava"])
def test_versions_asked_for_at_once_each_get_their_own_answers(start, family, monkeypatch):
    monkeypatch.setenv("GRAPE_VLLM_KEEP", "1")
    bench = start(family)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(assert_acts_as, bench.served() * 2, bench.versions * 2))


@pytest.mark.parametrize(("family", "kept"), [("openvla", 2), ("llava", 1)])
def test_the_folder_keeps_only_the_latest_versions(start, family, kept, monkeypatch):
    monkeypatch.setenv("GRAPE_VLLM_KEEP", str(kept))
    bench = start(family)
    served, listings = bench.served(), []
    for at in (1, 0, 1, 2, 1):
        served[at].act(SEEN[:1], None)
        listings.append(bench.kept())
    assert max(map(len, listings)) == kept
    assert set(listings[0]) <= set(listings[3] if kept == 2 else listings[4])
    assert list(bench.vllm.adapters) == (listings[0] if family == "llava" else [])


def test_the_folder_loses_nothing_in_use_or_foreign_and_keeps_no_half_version(tmp_path):
    shelf, (a, b, c) = Shelf(tmp_path, 1), (f"grape-{letter * 32}" for letter in "abc")
    (tmp_path / "grape-notes").mkdir()

    def fill(folder):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    with ExitStack() as using:
        with shelf.alone():
            shelf.pin(shelf.put(a, lambda _: None), using)
            shelf.put(b, lambda _: None)
        with pytest.raises(GrapeError, match="is full"), shelf.alone():
            shelf.put(c, fill)
    assert sorted(path.name for path in tmp_path.iterdir()) == [a, "grape-notes"]


def test_a_version_keeps_its_turn_between_steps_but_not_for_ever(monkeypatch):
    now, order, queue = [100.0], [], turns.Turns()
    monkeypatch.setattr(turns, "monotonic", lambda: now[0])

    def call(name):
        with queue.of(name):
            order.append(name)

    call("parent")
    (rival := threading.Thread(target=call, args=["candidate"], daemon=True)).start()
    while not queue._waiting and rival.is_alive():
        rival.join(0.001)
    for _ in range(int(turns.TENURE) - 1):
        now[0] += 1
        call("parent")
    with queue._changed:  # So that the parent asks again before its rival has woken.
        now[0] += 1
        assert not queue._admits("parent")
    rival.join(60)
    assert order == ["parent"] * int(turns.TENURE) + ["candidate"]
