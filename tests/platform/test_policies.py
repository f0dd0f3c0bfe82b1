import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import msgpack
import numpy as np
import own_environment as rover
import pytest
from harness import wait_for
from made_up import rover_policy
from prometheus_client.parser import text_string_to_metric_families

from grape_app.policies import add_policy
from grape_app.web.client import MSGPACK, Client
from grape_app.web.policy import RemoteActor, pack
from grape_vla.policies import BASE
from grape_vla.policies.policy import Observations


def seen(*seeds):
    scenes = [rover.RoverEnv().reset(seed=seed)[0] for seed in seeds]
    images, proprio = np.stack([s["images"]["top"] for s in scenes]), np.stack([s["proprio"] for s in scenes])
    return Observations({"top": images}, proprio, ["drive"] * len(seeds))


def query(policy, *seeds, **more):
    return {
        "policy": policy,
        "observations": [each.model_dump(mode="json") for each in pack(seen(*seeds))],
    } | more


def leaning(platform, amount):
    """A version that can be told from others by its actions."""
    policy = rover_policy()
    policy.correction[-1].bias.data[1] = amount
    return add_policy(platform.store, policy, "python").id, policy


def metric(service, name):
    families = text_string_to_metric_families(service.get("/metrics").text)
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


@pytest.fixture
def service(platform):
    with platform.client("policy") as client:
        yield client


def test_a_served_policy_draws_exactly_what_a_local_one_does(platform, service):
    policy_id, local = leaning(platform, 0.1)
    remote = RemoteActor(Client("policy", platform.urls["policy"], platform.token), policy_id, rover.ACTIONS)
    ours, theirs = ([np.random.default_rng(seed) for seed in (1, 2)] for _ in range(2))
    for _ in range(3):
        wanted, got = local.act(seen(3, 4), ours), remote.act(seen(3, 4), theirs)
        for name, array in vars(wanted).items():
            np.testing.assert_array_equal(getattr(got, name), array, strict=True)
    again = service.post("/v1/log-probs", json=query(policy_id, 3, 4, sampled=got.sampled.tolist())).json()
    assert again == {"policy": policy_id, "log_probs": pytest.approx(got.log_probs.tolist(), abs=1e-5)}


def test_concurrent_requests_share_passes_and_each_gets_its_own_answer(platform, service):
    policy_id, local = leaning(platform, 0.1)
    bodies = [query(policy_id, seed, seeds=[seed]) for seed in range(64)]
    for body in bodies[::8]:  # Black, so that the rover's policy divides by zero.
        body["observations"][0]["images"]["top"]["rgb"] = "A" * 4096

    def joined():
        before = [metric(service, f"grape_policy_batch_requests_{name}") for name in ("sum", "count")]
        with ThreadPoolExecutor(32) as threads:
            replies = list(threads.map(lambda body: service.post("/v1/actions", json=body), bodies))
        for seed, reply in enumerate(replies):
            assert reply.status_code == (200 if seed % 8 else 422)
            if seed % 8:
                wanted = local.act(seen(seed), [np.random.default_rng(seed)]).actions[0]
                assert reply.json()["decisions"][0]["action"] == pytest.approx(wanted, abs=1e-5)
        after = [metric(service, f"grape_policy_batch_requests_{name}") for name in ("sum", "count")]
        return after[0] - before[0] > after[1] - before[1]

    wait_for(joined, 60)


def test_deploys_and_rollbacks_drop_no_request_and_every_reply_names_its_version(platform, service):
    versions = dict(leaning(platform, amount) for amount in (0.2, 0.3, 0.4))
    actions = {name: policy.act(seen(0), None).actions[0] for name, policy in versions.items()}
    (first, second, third), stop, body = versions, threading.Event(), query("fleet", 0)
    platform.ask("PUT", "/aliases/fleet", {"policy": first})
    episode = service.post("/v1/episodes", json={"policy": "fleet"}).json()

    def robot():
        replies = []
        while not stop.is_set():
            replies.append(service.post("/v1/actions", json=body))
        return replies

    def serves(policy_id):
        for _ in range(10):
            wait_for(lambda: service.post("/v1/actions", json=body).json()["policy"] == policy_id, 30)

    with ThreadPoolExecutor(4) as threads:
        robots = [threads.submit(robot) for _ in range(4)]
        try:
            for policy_id in (first, second, second, third):
                platform.ask("PUT", "/aliases/fleet", {"policy": policy_id})
                serves(policy_id)
            assert service.post("/v1/actions", json=query(episode["policy"], 0)).json()["policy"] == first
            for policy_id in (second, first):
                assert platform.ask("POST", "/aliases/fleet/rollback")["policy"] == policy_id
                serves(policy_id)
        finally:
            stop.set()
    replies = [reply.raise_for_status().json() for each in robots for reply in each.result()]
    assert {reply["policy"] for reply in replies} == set(versions)
    for reply in replies:
        assert reply["decisions"][0]["action"] == pytest.approx(actions[reply["policy"]], abs=1e-5)
    assert platform.api.post("/aliases/fleet/rollback").status_code == 409
    assert platform.api.put("/aliases/fleet", json={"policy": "base"}).status_code == 409

    service.put(f"/v1/episodes/{episode['id']}", json={"success": True}).raise_for_status()
    reported = {"id": episode["id"], "success": True, "collided": None, "steps": None}
    assert platform.ask("GET", f"/policies/{first}/episodes")["items"] == [reported]


def test_no_more_versions_are_loaded_than_the_cap(platform, service):
    for amount in range(1, 8):
        service.post("/v1/actions", json=query(leaning(platform, amount)[0], 0)).raise_for_status()
    assert metric(service, "grape_policy_loaded_versions") == platform.settings.max_loaded == 4


def zipped(files):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return archive.getvalue()


def test_a_checkpoint_goes_up_and_comes_back_unchanged(platform, finished):
    download = platform.api.get(f"/policies/{finished['id']}/download").content
    with zipfile.ZipFile(io.BytesIO(download)) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    from_finder = {f"mine/{name}": data for name, data in files.items()} | {
        "__MACOSX/._mine": "",
        "mine/.DS_Store": "",
    }
    plain, nested = (
        platform.api.post("/policies/upload", content=body).json() for body in (download, zipped(from_finder))
    )
    assert plain == nested
    assert (plain["origin"], plain["action_spec"]["rate"]) == ("upload", 5)
    with zipfile.ZipFile(io.BytesIO(platform.api.get(f"/policies/{plain['id']}/download").content)) as packed:
        assert {name: packed.read(name) for name in packed.namelist()} == files


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"not a zip", "isn't a ZIP"),
        (zipped({"weights.bin": "x"}), "policy.json"),
        (zipped({"policy.json": "{}", "../out": "x"}), "not a plain path"),
        (zipped({"policy.json": '{"kind": "os:system"}'}), "Unknown kind of policy"),
        (zipped({"policy.json": '{"kind": "rover"}', "model.safetensors": "cut"}), "can't be loaded"),
        (zipped({"policy.json": "{}"} | {str(number): "" for number in range(1000)}), "1000 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_registers_nothing(platform, body, cause):
    before = platform.ask("GET", "/policies")["total"]
    assert cause in platform.api.post("/policies/upload", content=body).json()["error"]["message"]
    assert platform.ask("GET", "/policies")["total"] == before


def test_a_hub_model_is_registered_without_its_code_or_pickles(platform, hub):
    hub.models["lab/arm"] = {path.name: path.read_bytes() for path in BASE.iterdir()} | {
        "a.py": b"",
        "b.bin": b"",
    }
    hub.models["lab/text"] = {"config.json": b"{}"}
    hub.served.clear()
    assert (
        platform.ask("POST", "/policies", {"hub_id": "lab/arm"})["id"]
        == platform.ask("GET", "/policies/base")["id"]
    )
    assert set(hub.served) == {"policy.json", "model.safetensors"}
    for hub_id, cause in [
        ("lab/text", "has no policy.json"),
        ("lab/none", "won't give"),
        ("http://a/b", "hub_id"),
    ]:
        assert cause in platform.api.post("/policies", json={"hub_id": hub_id}).json()["error"]["message"]


@pytest.mark.parametrize(
    "body", [b"", b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff", b"\x81\x01\x02", b"\xd4\x01\x00"], ids=len
)
def test_bad_messagepack_is_refused(service, body):
    assert service.post("/v1/actions", content=body, headers={"Content-Type": MSGPACK}).status_code == 422


@pytest.mark.parametrize(
    "value", [float("nan"), b"\xff", msgpack.ExtType(1, b""), msgpack.Timestamp(0)], ids=repr
)
def test_what_only_messagepack_can_say_is_refused_too(finished, service, value):
    whole = query(finished["base"], 0, sampled=[[0.0, 0.0]])
    service.post(
        "/v1/log-probs", content=msgpack.packb(whole), headers={"Content-Type": MSGPACK}
    ).raise_for_status()
    for change in (
        {"sampled": [value]},
        {"policy": value},
        {"observations": [whole["observations"][0] | {"proprio": [value, 0]}]},
    ):
        reply = service.post(
            "/v1/log-probs", content=msgpack.packb(whole | change), headers={"Content-Type": MSGPACK}
        )
        assert reply.status_code == 422, change
