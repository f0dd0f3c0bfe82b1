"""Answers on loopback as the Hugging Face Hub does, for what is put into `models` and `datasets`."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, models = self.path.partition("?")[0], self.server.models
        if path.startswith(("/api/datasets/", "/datasets/")):
            models = self.server.datasets
        info = re.fullmatch("/api/(?:models|datasets)/(.+)/revision/main", path)
        file = re.fullmatch(f"(?:/datasets)?/(.+)/resolve/{COMMIT}/(.+)", path)
        if info and info[1] in models:
            siblings = [{"rfilename": name, "size": len(data)} for name, data in models[info[1]].items()]
            self.answer(200, json.dumps({"id": info[1], "sha": COMMIT, "siblings": siblings}).encode())
        elif file and file[2] in models.get(file[1], {}):
            self.server.served.append(file[2])
            self.answer(200, models[file[1]][file[2]])
        else:
            self.answer(404, b"{}", {"X-Error-Code": "RepoNotFound"})

    do_HEAD = do_GET

    def answer(self, status, data, more=None):
        self.send_response(status)
        usual = {
            "Content-Length": len(data),
            "ETag": hashlib.sha256(data).hexdigest(),
            "X-Repo-Commit": COMMIT,
        }
        for name, value in (usual | (more or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@contextmanager
def serve_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.models, server.served, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        server.datasets = {}
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
