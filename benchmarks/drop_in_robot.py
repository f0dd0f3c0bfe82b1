"""Robot code as each project's own example has it. `drop_in.py` runs this in environments without GRAPE.

Each line in is an observation, and each line out an action, or what the client made of a failure.
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

Ask = Callable[[Any, Any, str], Any]


def openvla(port: int, encoded: bool) -> Ask:
    json_numpy, requests = import_module("json_numpy"), import_module("requests")
    if not encoded:
        json_numpy.patch()

    def ask(image: Any, state: Any, instruction: str) -> Any:
        payload = {"image": image, "instruction": instruction, "proprio": state}
        body = {"encoded": json_numpy.dumps(payload)} if encoded else payload
        reply = requests.post(f"http://0.0.0.0:{port}/act", json=body)
        if isinstance(action := reply.json(), str) and action == "error":
            raise RuntimeError(reply.headers["Grape-Error"])
        return json_numpy.loads(action) if encoded else action

    return ask


def openpi(port: int, aloha: bool) -> Ask:
    client = import_module("openpi_client.websocket_client_policy").WebsocketClientPolicy(port=port)
    broker = import_module("openpi_client.action_chunk_broker").ActionChunkBroker(client, action_horizon=1)

    def ask(image: Any, state: Any, instruction: str) -> Any:
        if aloha:
            seen = {"images": {"cam_high": image.transpose(2, 0, 1)}, "state": state}
            return broker.infer(seen | {"prompt": instruction})["actions"]
        seen = {"observation/image": image, "observation/wrist_image": 0 * image, "observation/state": state}
        return client.infer(seen | {"prompt": instruction})["actions"][0]

    return ask


def main(style: str, port: int) -> None:
    ask = (
        openvla(port, style == "encoded") if style in ("plain", "encoded") else openpi(port, style == "aloha")
    )
    for line in sys.stdin:
        image, state, dtype, instruction = json.loads(line)
        try:
            answer = ask(np.array(image, np.uint8), np.array(state, dtype), instruction).tolist()
        except RuntimeError as error:
            answer = str(error)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
