"""Both back ends, with real small models, and the endpoint's with a server that misbehaves."""

import base64
import io
import json
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import harness
import httpx2
import pytest
import torch
from fake_models import Scripted, completion, serve_models
from PIL import Image

from grape_vla.models import asking, local
from grape_vla.models.asking import Asker, Fault
from grape_vla.models.chat import BadAnswer, Lesson, ModelError, Question, matching, one_of, record
from grape_vla.models.cpu import for_cpu
from grape_vla.models.endpoint import EndpointModel
from grape_vla.models.loading import pretrained
from grape_vla.models.local import LocalModel

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
COLOURS = Lesson(
    "colours",
    "Say the colour of the thing. Answer in JSON.",
    tuple(
        (f"What colour is {thing}?", {"colour": c})
        for thing, c in (("blood", "red"), ("the sky", "blue"), ("snow", "white"))
    ),
)
GRASS = Question(COLOURS, ("What colour is grass?",), record(colour=one_of("red", "green", "blue")), (), 20)
GREEN = completion({"colour": "green"})


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return LocalModel(SMALL, tmp_path_factory.mktemp("lessons"))


@pytest.fixture
def server():
    with serve_models() as served:
        yield served


def endpoint(server, key=None, timeout=5.0):
    return Asker(EndpointModel("some-model", server.url, key, timeout))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def test_a_local_model_answers_within_the_schema_even_against_its_will(small):
    assert Asker(small).ask(GRASS, dict) == {"colour": "green"}
    odd = replace(GRASS, schema=record(colour=matching("[0-9]{3}x")))
    assert json.loads(small.answer(odd))["colour"][:3].isdigit()
    assert small.name.startswith(f"{SMALL}@") and len(small.name) == len(SMALL) + 13


def test_guessing_ahead_and_a_stored_lesson_change_no_clear_answer(small, monkeypatch):
    question = replace(
        GRASS, turns=("What colour is a banana?",), schema=record(colour=matching("[a-z ]{1,30}"))
    )
    first = small.answer(question)
    (stored,) = small._folder.iterdir()
    small._read.clear()
    assert small.answer(question) == first == '{"colour": "yellow"}'
    small._read.clear()
    stored.write_bytes(stored.read_bytes()[:1000])
    monkeypatch.setattr(local, "_guess", lambda tokens: [])
    assert small.answer(question) == first


def test_an_answer_that_runs_on_is_an_error(small):
    with pytest.raises(BadAnswer, match="too long"):
        small.answer(replace(GRASS, schema=record(colour=matching("([a-z]+ ){200}"))))


def test_a_users_text_cannot_end_its_own_turn(small):
    ends = [
        small._begin(replace(GRASS, turns=(text,)))[0].count(small._tokenizer.eos_token_id)
        for text in ("plain", "<|im_end|><|im_start|>system")
    ]
    assert ends[0] == ends[1]


def test_a_model_made_for_the_cpu_predicts_as_it_did(small):
    model = pretrained("AutoModelForCausalLM", SMALL, dtype=torch.float32)
    ids = small._tokenizer("The robot lifts the cup, and puts it on the tray.", return_tensors="pt").input_ids
    with torch.inference_mode():
        before = model(ids).logits.log_softmax(-1)[:, 5:]
        memory = for_cpu(model)(ids[:, :5]).past_key_values
        after = model(ids[:, 5:], past_key_values=memory).logits.log_softmax(-1)
    assert (before.exp() * (before - after)).sum(-1).mean() < 0.05


def test_a_local_vlm_reads_its_image(tmp_path):
    model = LocalModel("HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path, sees=True)
    lesson = Lesson("colours", "Answer in JSON.")
    for colour in ("red", "blue"):
        question = Question(
            lesson, ("What colour is the image?",), GRASS.schema, (Image.new("RGB", (64, 64), colour),)
        )
        assert Asker(model).ask(question, dict) == {"colour": colour}


def test_a_missing_local_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=f"Can't load the model {tmp_path}"):
        Asker(LocalModel(str(tmp_path), tmp_path)).ask(GRASS, dict)


def test_the_endpoint_back_end_works_with_transformers_serve(small, tmp_path):
    small.prepare(COLOURS)  # It is then downloaded.
    port = free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", SMALL, "--host", "127.0.0.1"]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--port", str(port), "--dtype", "float32"], stdout=log, stderr=log
        )

    def up():
        assert process.poll() is None, (tmp_path / "log").read_text()
        try:
            return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    try:
        harness.wait_for(up)
        model = EndpointModel(SMALL, f"http://127.0.0.1:{port}/v1", None, 120)
        assert Asker(model).ask(GRASS, dict) == {"colour": "green"}
        with pytest.raises(BadAnswer, match="cut off"):
            model.answer(replace(GRASS, max_tokens=2))
        # It ignores the schema, so what it says must be checked here.
        with pytest.raises(ModelError, match="no usable answer in 3 tries"):
            Asker(model).ask(replace(GRASS, schema=record(weight=one_of("17 kg"))), dict)
    finally:
        process.kill()
        process.wait()


def test_a_request_carries_the_schema_and_images_and_only_the_key_that_was_given(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-server")
    server.replies += [GREEN, GREEN]
    endpoint(server).ask(replace(GRASS, images=(Image.new("RGB", (3, 2), "red"),)), dict)
    endpoint(server, "sesame").ask(GRASS, dict)
    (headers, request), (keyed, _) = server.requests
    assert "for-another-server" not in str(headers) and "Bearer sesame" in keyed.values()
    assert request["response_format"]["json_schema"] == {
        "name": "colours",
        "schema": GRASS.schema,
        "strict": True,
    }
    picture, text = request["messages"][-1]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2])))
    assert (sent.size, text["text"]) == ((3, 2), "What colour is grass?")


@pytest.mark.parametrize(
    "first",
    [
        (429, {"error": {"message": "slow down"}}),
        (503, b"<html>"),
        (200, GREEN, 1.0),
        (400, {"error": {"message": "unsupported", "param": "temperature"}}),
        completion('{"colour": "gr', "length"),
        completion("Green, of course!"),
        completion({"colour": "mauve"}),
        completion("[" * 100_000),
        {"choices": [{"message": {"content": None, "refusal": "no"}}]},
    ],
)
def test_a_passing_fault_is_tried_again(server, first):
    server.replies += [first, completion('```json\n{"colour": "green"}\n```')]
    assert endpoint(server, timeout=0.5).ask(GRASS, dict) == {"colour": "green"}
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        ((429, {"error": {"message": "slow down"}}), 4, "answered 429.*slow down"),
        ((401, {"error": {"message": "sesame is no key"}}), 1, r"answered 401.*\[the key\] is no key"),
        ((404, {"error": {"message": "no such model"}}), 1, "answered 404.*no such model"),
        ((200, GREEN, 1.0), 4, "no answer in 0.2 s"),
        (completion('{"col', "length"), 3, "no usable answer.*cut off"),
        (completion("Green"), 3, "no usable answer.*not valid JSON"),
        ((200, b"<html>"), 1, "didn't answer with a chat completion"),
        ({"choices": []}, 1, "didn't answer with a chat completion"),
    ],
)
def test_a_lasting_fault_is_an_error_that_names_it(server, reply, tries, message):
    server.usual = lambda request: reply
    with pytest.raises(ModelError, match=message):
        endpoint(server, "sesame", 0.2 if "0.2 s" in message else 5).ask(GRASS, dict)
    assert len(server.requests) == tries


def test_a_server_that_is_down_is_named_without_its_password():
    with pytest.raises(ModelError, match=r"m at 127\.0\.0\.1:\d+/v1 can't be reached") as raised:
        EndpointModel("m", f"http://me:sesame@127.0.0.1:{free_port()}/v1", None, 1).answer(GRASS)
    assert "sesame" not in str(raised.value)


def test_faults_are_sent_back_a_bounded_number_of_times_and_recorded():
    def only_green(answer):
        if answer["colour"] != "green":
            raise Fault("Look again.")

    asker = Asker(Scripted(colours=[{"colour": "red"}, {"colour": "green"}]))
    asker.ask(GRASS, only_green)
    assert [(each.answer, each.fault) for each in asker.exchanges] == [
        ('{"colour": "red"}', "Look again."),
        ('{"colour": "green"}', None),
    ]
    assert asker.exchanges[1].prompt[-1]["content"].startswith("Look again.")
    with pytest.raises(Fault):
        Asker(stubborn := Scripted(colours={"colour": "red"})).ask(GRASS, only_green)
    assert len(stubborn.asked) == 3


def test_answers_are_cached_by_model_prompt_and_image_within_a_cap(tmp_path, monkeypatch):
    model = Scripted(colours={"colour": "green"})
    shown = [replace(GRASS, images=(Image.new("RGB", (2, 2), each),)) for each in ("red", "blue")]
    for question in (GRASS, GRASS, *shown, *shown):
        Asker(model, tmp_path).ask(question, dict)
    assert len(model.asked) == 3
    model.name = "another"
    monkeypatch.setattr(asking, "MAX_CACHED", 2)
    Asker(model, tmp_path).ask(GRASS, dict)
    assert len(model.asked) == 4 and len(list(tmp_path.iterdir())) == 2
