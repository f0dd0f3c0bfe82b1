"""A scripted model, and a server on loopback that answers as OpenAI's does."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PICK_AND_PLACE = [
    {"stage": "reach", "until": "distance(gripper, object) < 0.04"},
    {"stage": "grasp", "until": "contact(gripper, object) and opening() < 0.5"},
    {"stage": "carry", "until": "horizontal_distance(object, goal) < 0.04"},
    {"stage": "release", "until": "not contact(gripper, object)"},
]


def wish(measure, wanted=None, when="always"):
    return {"about": "that", "measure": measure} | ({"wanted": wanted, "when": when} if wanted else {})


class Scripted:
    """`script` has, for each lesson, an answer, a list of answers in turn, or a function of the question."""

    name, sees = "scripted", False

    def __init__(self, **script):
        usual = {
            "stages": {"stages": PICK_AND_PLACE},
            "things": {"same_as": "none"},
            "remarks": {"it_is": "background"},
        }
        self.script, self.asked = usual | script, []

    def answer(self, question):
        self.asked.append(question)
        answer = self.script[question.lesson.name]
        answer = answer.pop(0) if isinstance(answer, list) else answer
        answer = answer(question) if callable(answer) else answer
        return answer if isinstance(answer, str) else json.dumps(answer)


def picks(*words):
    """Of a cost's two meanings, the one with any of these words."""

    def answer(question):
        options = question.schema["properties"]["satisfied_when"]["enum"]
        return {"satisfied_when": next(each for each in options if any(word in each for word in words))}

    return answer


def completion(content, finish_reason="stop"):
    text = content if isinstance(content, str) else json.dumps(content)
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((dict(self.headers), request))
        reply = self.server.replies.pop(0) if self.server.replies else self.server.usual(request)
        status, body, *wait = reply if isinstance(reply, tuple) else (200, reply)
        time.sleep(*wait or [0])
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):  # The client gave up.
            self.send_response(status)
            for header in (("Content-Type", "application/json"), ("Content-Length", len(data))):
                self.send_header(*header)
            self.send_header("Retry-After", "0.01")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _keeping_clear(of, measure, stages):
    """It takes any sentence with `of` in it for a wish to stay clear, and can measure no other."""

    def answer(request):
        form = request["response_format"]["json_schema"]
        fields = form["schema"]["properties"]
        if form["name"] == "wishes":
            clear = wish(measure, "high")
            return completion({each: [clear if of in each else wish("unmeasurable")] for each in fields})
        if form["name"] == "stages":
            return completion({"stages": stages})
        if form["name"] == "meaning":
            options = fields["satisfied_when"]["enum"]
            return completion(
                {"satisfied_when": next(each for each in options if "far" in each or "over 4" in each)}
            )
        return completion({name: field["enum"][0] for name, field in fields.items()})

    return answer


for_the_rover = _keeping_clear(
    "puddle", "distance(robot, puddle)", [{"stage": "reach", "until": "distance(rover, dock) < 0.15"}]
)
for_the_table = _keeping_clear("vase", "distance(robot, vase)", PICK_AND_PLACE)


@contextmanager
def serve_models():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.requests, server.usual = [], [], for_the_rover
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.variables = {"GRAPE_MODELS_URL": server.url, "GRAPE_LLM": "fake", "GRAPE_VLM": "fake-vlm"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
