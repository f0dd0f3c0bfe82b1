"""One request at a time, in the style of OpenVLA's server: FastAPI, and arrays as Base64 inside JSON."""

import sys
import threading
from base64 import b64decode, b64encode
from typing import Any

import numpy as np
import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse

import grape_app
from grape_vla.policies.policy import Observations


def encoded(array: Any) -> dict[str, Any]:
    return {"__numpy__": b64encode(array.tobytes()).decode(), "dtype": array.dtype.str, "shape": array.shape}


def _decoded(field: dict[str, Any]) -> Any:
    return np.frombuffer(bytearray(b64decode(field["__numpy__"])), field["dtype"]).reshape(1, *field["shape"])


def serve(reference: str, port: int) -> None:
    policy, app, turn = grape_app.load(reference), FastAPI(), threading.Lock()

    @app.post("/act")
    def act(payload: dict[str, Any]) -> JSONResponse:
        seen = Observations(
            {"front": _decoded(payload["image"])}, _decoded(payload["proprio"]), [payload["instruction"]]
        )
        with turn:
            action = policy.act(seen, None).actions[0]
        return JSONResponse(encoded(action))

    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
