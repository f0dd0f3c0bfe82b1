"""The messages are written out as json-numpy 2.1 and openpi-client 0.1 make them."""

import asyncio
import json
import socket
from base64 import b64decode, b64encode
from dataclasses import dataclass, field, replace
from ipaddress import ip_network

import msgpack
import numpy as np
import pytest
from starlette.testclient import TestClient, WebSocketDenialResponse
from typer.testing import CliRunner

from grape_app.deployments import deploy
from grape_app.policies import add_policy
from grape_app.settings import read_settings
from grape_cli.main import app as command
from grape_policy.drop_in import desk, wire
from grape_policy.drop_in.access import Access
from grape_policy.drop_in.app import make_app
from grape_policy.drop_in.keys import Keys
from grape_store.store import Store
from grape_vla.errors import GrapeError, Unavailable
from grape_vla.policies import LOADERS
from grape_vla.policies.policy import Decisions
from grape_vla.trajectory import ActionSpec

SCENE = np.arange(4 * 5 * 3, dtype=np.uint8).reshape(4, 5, 3)
WRIST = SCENE + 100
URL = "ws://0.0.0.0:8000/"


@dataclass
class Plain:
    """Its nth action is (value, n)."""

    value: float = 1
    chunk: int = 1
    cameras: tuple = ()
    seen: list = field(default_factory=list)

    @property
    def action_spec(self):
        return ActionSpec(("x", "y"), ("m", "m"), 10, chunk=self.chunk)

    def act(self, observations, rngs):
        assert rngs is None
        self.seen.append(observations)
        rows = len(observations.instructions)
        actions = np.array([[(self.value, n) for n in range(self.chunk)]] * rows, float)
        return Decisions(actions if self.chunk > 1 else actions[:, 0], np.zeros(rows), np.zeros(rows))

    def save(self, folder):
        kept = {"kind": type(self).__name__, "fields": [self.value, self.chunk, self.cameras]}
        (folder / "policy.json").write_text(json.dumps(kept))


class WithViews(Plain):
    def as_published(self, unnorm_key):
        if unnorm_key not in (values := {None: 10, "bridge": 20}):
            raise GrapeError(f"No statistics for {unnorm_key}.")
        return replace(self, value=values[unnorm_key])

    def for_upright_images(self):
        return replace(self, value=30)


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("drop-in")


@pytest.fixture(autouse=True)
def store(home, shared_home, monkeypatch):
    monkeypatch.setenv("GRAPE_HOME", str(shared_home))
    for kind in (Plain, WithViews):
        monkeypatch.setitem(
            LOADERS,
            kind.__name__,
            lambda folder, kind=kind: kind(*json.loads((folder / "policy.json").read_text())["fields"]),
        )
    return Store(shared_home)


@pytest.fixture
def serve(store):
    def start(policy=None, keys=None, peer="127.0.0.1", allow=(), **options):
        name = policy if isinstance(policy, str) else add_policy(store, policy or Plain(), "python").id
        made = desk.Desk(read_settings(), name, keys or Keys(), **options)
        access = Access("robots", [ip_network(each) for each in allow], ["Arm.example"])
        client = TestClient(make_app(made, access), "http://0.0.0.0:8000", client=(peer, 50000))
        client.desk, client.seen = made, made.pinned.policy.seen
        return client

    return start


def in_json(array):
    return {"__numpy__": b64encode(array.tobytes()).decode(), "dtype": array.dtype.str, "shape": array.shape}


def in_msgpack(value):
    if isinstance(value, np.generic):
        return {b"__npgeneric__": True, b"data": value.item(), b"dtype": value.dtype.str}
    return {b"__ndarray__": True, b"data": value.tobytes(), b"dtype": value.dtype.str, b"shape": value.shape}


ACT = {"image": in_json(SCENE), "instruction": "wipe"}
LIBERO = {
    "observation/image": SCENE,
    "observation/wrist_image": WRIST,
    "observation/state": np.array([1.0, 2, 3]),
    "prompt": "wipe",
}
DROID = {
    "observation/wrist_image_left": WRIST,
    "observation/exterior_image_1_left": SCENE,
    "observation/gripper_position": np.float32(3),
    "observation/joint_position": np.array([1.0, 2]),
    "prompt": "wipe",
}
ALOHA = {
    "state": np.array([1.0, 2, 3]),
    "images": {"cam_left_wrist": WRIST.transpose(2, 0, 1), "cam_high": SCENE.transpose(2, 0, 1)},
}


def act(client, headers=None, **fields):
    return client.post("/act", content=json.dumps(ACT | fields, default=in_json), headers=headers)


def action_of(reply):
    sent = reply.json()
    return np.frombuffer(b64decode(sent["__numpy__"]), sent["dtype"]).reshape(sent["shape"]).tolist()


def cause_of(reply, status=200):
    assert (reply.status_code, reply.json()) == (status, "error")
    return reply.headers["Grape-Error"]


def infer(connection, message):
    connection.send_bytes(msgpack.packb(message, default=in_msgpack))
    sent = msgpack.unpackb(connection.receive_bytes())["actions"]
    assert sent[b"__ndarray__"] is True
    return np.ndarray(buffer=sent[b"data"], dtype=sent[b"dtype"], shape=sent[b"shape"]).tolist()


def infer_once(client, message):
    with client.websocket_connect(URL) as connection:
        connection.receive_bytes()
        return infer(connection, message)


def failure_of(client, frame):
    with client.websocket_connect(URL) as connection:
        connection.receive_bytes()
        if isinstance(frame, dict):
            frame = msgpack.packb(frame, default=in_msgpack)
        (connection.send_text if isinstance(frame, str) else connection.send_bytes)(frame)
        cause = connection.receive_text()
        assert connection.receive()["code"] == 1011
        return cause


def test_act_answers_with_a_bare_array_and_in_a_string_if_it_was_asked_in_one(serve):
    client = serve()
    array = {"__numpy__": "AAAAAAAA8D8AAAAAAAAAAA==", "dtype": "<f8", "shape": [2]}
    reply = act(client, unnorm_key=None)
    assert (reply.json(), reply.headers["Grape-Policy"]) == (array, client.desk.pinned.id)
    assert json.loads(client.post("/act", json={"encoded": json.dumps(ACT)}).json()) == array
    for seen in client.seen:
        assert (seen.images["image"].tolist(), seen.instructions) == ([SCENE.tolist()], ["wipe"])
        assert seen.proprio.shape == (1, 0)
    assert client.get("/healthz").text == "OK\n"


def test_images_and_states_come_in_the_forms_that_the_original_servers_take(serve):
    client = serve()
    for sent, meant in [
        (np.dstack([SCENE, WRIST[..., 0]]), SCENE),
        (SCENE[..., 0], SCENE[..., [0, 0, 0]]),
        (((SCENE + 0.75) / 255).astype("f4").transpose(2, 0, 1), SCENE),
        (SCENE[:3], SCENE[:3]),
    ]:
        act(client, image=sent)
        assert client.seen.pop().images["image"].tolist() == [meant.tolist()]
    for state in ({"proprio": [1, np.float32(2)]}, {"state": np.array([1, 2], ">i4")}):
        act(client, **state)
        assert client.seen.pop().proprio.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("message", "keys"),
    [
        (LIBERO, Keys(prompt="other")),
        (DROID, Keys()),
        (ALOHA, Keys({"wrist": "images/cam_left_wrist"}, (), "wipe")),
    ],
)
def test_the_keys_of_openpis_examples_reach_the_right_cameras(serve, message, keys):
    client = serve(Plain(cameras=("wrist", "front")), keys)
    assert infer_once(client, message) == [[1, 0]]
    (seen,) = client.seen
    assert {camera: each[0].tolist() for camera, each in seen.images.items()} == {
        "front": SCENE.tolist(),
        "wrist": WRIST.tolist(),
    }
    assert (seen.proprio.tolist(), seen.proprio.dtype, seen.instructions) == ([[1, 2, 3]], "f8", ["wipe"])


def test_two_cameras_never_share_an_image_by_a_guess(serve):
    client = serve(Plain(cameras=("left", "right")), Keys(state=["b", "a"]))
    assert "--camera right=KEY. The message has: observation/image" in failure_of(client, LIBERO)
    infer_once(client, {"images": {"left": SCENE, "right": WRIST}, "a": 1, "b": [2, 3], "prompt": ""})
    assert client.seen[0].images["right"].tolist() == [WRIST.tolist()]
    assert client.seen[0].proprio.tolist() == [[2, 3, 1]]


def test_openpi_gets_a_whole_chunk_and_act_its_first_action(serve):
    client = serve(Plain(chunk=3))
    assert infer_once(client, LIBERO) == [[1, 0], [1, 1], [1, 2]]
    assert action_of(act(client)) == [1, 0]


def test_each_client_gets_its_own_view_even_when_they_ask_at_once(serve):
    client = serve(WithViews())
    assert "No statistics for taco" in cause_of(act(client, unnorm_key="taco"))
    made, message = client.desk, json.loads(json.dumps(ACT))

    async def at_once():
        return await asyncio.gather(
            made.for_openvla(message),
            made.for_openvla(message | {"unnorm_key": "bridge"}),
            made.for_openpi(made.pinned, message),
        )

    assert [each.tolist() for each in asyncio.run(at_once())] == [[10, 0], [20, 0], [[30, 0]]]


def test_an_unnorm_key_that_cannot_apply_is_refused_unless_told_otherwise(serve):
    assert "--ignore-unnorm-key" in cause_of(act(serve(), unnorm_key="bridge"))
    assert action_of(act(serve(ignore_unnorm_key=True), unnorm_key="bridge")) == [1, 0]


def test_a_deploy_reaches_only_new_connections_even_if_the_store_then_goes_down(serve, store, monkeypatch):
    old, new = (add_policy(store, Plain(value), "python") for value in (1, 2))
    with pytest.raises(GrapeError, match="Nothing is deployed"):
        serve("production")
    deploy(store, "production", old)
    client = serve("production")
    with client.websocket_connect(URL) as connection:
        metadata = msgpack.unpackb(connection.receive_bytes())
        assert (metadata["policy"], metadata["action_spec"]["chunk"]) == (old.id, 1)
        deploy(store, "production", new)
        assert infer_once(client, LIBERO) == [[2, 0]]
        assert infer(connection, LIBERO) == [[1, 0]]
    assert action_of(act(client)) == [1, 0]

    def down(*_):
        raise Unavailable("The database is down.")

    monkeypatch.setattr(desk, "find_policy", down)
    assert infer_once(client, LIBERO) == [[2, 0]]


def test_a_checkpoints_folder_is_served(serve, tmp_path):
    Plain(7).save(tmp_path)
    assert infer_once(serve(str(tmp_path)), LIBERO) == [[7, 0]]


def test_a_bad_request_gets_openvlas_error_with_the_cause(serve, caplog, monkeypatch):
    client, image = serve(), ACT["image"]
    for fields, cause in [
        ({"image": image | {"dtype": "|O"}}, "plain numbers, not the dtype '|O'"),
        ({"image": image | {"dtype": [["a", "|O"]]}}, "plain numbers"),
        ({"image": image | {"shape": [30000, 30000, 3]}}, "doesn't fit its shape"),
        ({"image": image | {"shape": [-1, 5, 3]}}, "up to three sizes"),
        ({"image": image | {"__numpy__": "é"}}, "not Base64"),
        ({"image": SCENE.tolist()}, "must be a NumPy array"),
        ({"image": SCENE.astype("f4")}, "from 0 to 1"),
        ({"image": SCENE * np.nan}, "from 0 to 1"),
        ({"image": SCENE[..., :2]}, "not (4, 5, 2)"),
        ({"image": np.zeros((0, 5, 3))}, "not (0, 5, 3)"),
        ({"proprio": np.array([np.inf])}, "only finite"),
        ({"proprio": np.zeros(5000)}, "at most 4096"),
        ({"proprio": [[1]]}, "flat list"),
        ({"proprio": [10**400]}, "finite numbers"),
        ({"proprio": [np.nan]}, "not valid JSON"),
        ({"instruction": 5}, "instruction: Input should be a valid string"),
        ({"unnorm_key": ["a"]}, "a dataset's name"),
        ({"unnorm_key": "桥\r\n"}, "\\u6865"),
        ({"encoded": "{}"}, "the only key"),
        ({"more": [0] * 100_000}, "over 100,000 values"),
    ]:
        assert cause in cause_of(act(client, **fields))
    for body, cause in [
        (b"[]", "must be a map"),
        (b"[" * 1000, "recursion limit"),
        (b"{}", "--camera image="),
    ]:
        assert cause in cause_of(client.post("/act", content=body))
        assert cause in caplog.records[-1].error
    monkeypatch.setattr(wire, "MAX_BYTES", 100)
    assert "over the limit" in cause_of(act(client))
    assert not client.seen


def test_a_bad_frame_gets_the_cause_as_text_and_ends_the_connection(serve):
    client = serve()
    for frame, cause in [
        ("{}", "binary frame"),
        (b"\x80\x04K\x01.", "not openpi's MessagePack"),  # A pickle.
        (b"\x91" * 5000, "not openpi's MessagePack"),
        (b"\xdd\xff\xff\xff\xff", "max_array_len"),
        (LIBERO | {"more": [[]] * 300}, "over 256 lists and maps"),
        (LIBERO | {"more": msgpack.ExtType(1, b"")}, "extension type"),
        (LIBERO | {"observation/image": SCENE.astype(object)}, "plain numbers"),
        (LIBERO | {"observation/state": [np.nan]}, "finite"),
        (ALOHA, "--prompt"),
        ({key: DROID[key] for key in DROID if "gripper" not in key}, "gripper_position' is missing"),
    ]:
        assert cause in failure_of(client, frame)
    assert not client.seen


def test_what_a_faulty_policy_gives_never_reaches_a_robot(serve, monkeypatch):
    client = serve(WithViews(np.nan))
    monkeypatch.setattr(WithViews, "as_published", lambda self, key: self)
    monkeypatch.setattr(WithViews, "for_upright_images", lambda self: 1 / 0)
    assert "aren't finite" in cause_of(act(client))
    assert "Its log has the cause" in failure_of(client, LIBERO)
    monkeypatch.setattr(Plain, "act", lambda *_: Decisions(np.zeros((1, 3)), np.zeros(1), np.zeros(1)))
    assert "shape (1, 3), and its spec says (1, 2)" in cause_of(act(client))


KEY = {"Authorization": "Api-Key robots"}


@pytest.mark.parametrize(
    ("peer", "headers", "refusal"),
    [
        ("::1", {"Host": "[::1]:8000"}, None),
        ("::ffff:127.0.0.1", {"Host": "arm.example"}, None),
        ("127.0.0.1", {"Authorization": "Api-Key of-the-old-server"}, None),
        ("127.0.0.1", {"Origin": "http://0.0.0.0:8000"}, "Web pages"),
        ("127.0.0.1", {"Origin": "null"} | KEY, "Web pages"),
        ("127.0.0.1", {"Sec-Fetch-Site": "cross-site"}, "Web pages"),
        ("127.0.0.1", {"Host": "page.example:8000"}, "GRAPE_HOSTS"),
        ("127.0.0.1", {"Host": "192.0.2.1:8000"}, "GRAPE_HOSTS"),
        ("127.0.0.1", {"X-Forwarded-For": "127.0.0.1"}, "proxy"),
        ("127.0.0.1", {"Forwarded": "for=198.51.100.7", "Authorization": "Bearer robots"}, None),
        ("192.0.2.7", {"Host": "192.0.2.1:8000"}, None),
        ("192.0.2.7", {"Host": "page.example"}, "GRAPE_HOSTS"),
        ("198.51.100.7", {}, "--allow 198.51.100.7"),
        ("198.51.100.7", {"Authorization": "Api-Key wrong"}, "--allow"),
        ("198.51.100.7", {"Host": "any.example"} | KEY, None),
    ],
)
def test_who_is_let_in(serve, peer, headers, refusal):
    client = serve(peer=peer, allow=["192.0.2.0/24"])
    reply = act(client, headers)
    try:
        with client.websocket_connect(URL, headers=dict(headers)) as connection:
            connection.receive_bytes()
    except WebSocketDenialResponse as denial:
        assert refusal in cause_of(reply, 403) and refusal in cause_of(denial, 403) and not client.seen
    else:
        assert (refusal, action_of(reply)) == (None, [1, 0])


def test_the_command_listens_on_loopback_and_refuses_options_that_cannot_work(store, monkeypatch):
    policy, started = add_policy(store, Plain(cameras=("front",)), "python").id, []
    monkeypatch.setattr("uvicorn.run", lambda app, **options: started.append((app, options)))
    monkeypatch.setattr("grape_app.web.observer.log_as_json", lambda service: None)

    def run(*options):
        return (
            CliRunner().invoke(command, ["drop-in", "--policy", policy, "--port", port, *options]).exception
        )

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "Can't listen on port" in str(run())
    assert "give --host" in str(run("--allow", "192.0.2.0/24"))
    assert "a network like" in str(run("--allow", "lab"))
    assert "NAME=KEY" in str(run("--camera", "front"))
    assert "Did you mean 'front'" in str(run("--camera", "frnt=image"))
    assert run("--camera", "front=rgb") is None
    ((app, options),) = started
    assert (options["host"], options["proxy_headers"]) == ("127.0.0.1", False)
    near, far = (TestClient(app, "http://localhost", client=(peer, 1)) for peer in ("127.0.0.1", "192.0.2.7"))
    assert "'rgb' is missing" in cause_of(act(near))
    assert "not let in" in cause_of(act(far), 403)
    key = {"Authorization": f"Api-Key {CliRunner().invoke(command, ['token', '--robot']).stdout.strip()}"}
    assert action_of(act(far, key, rgb=SCENE)) == [1, 0]
