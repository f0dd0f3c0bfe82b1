"""Requests of one observation each, to the policy service and to a plain server that has the same policy.

The clients share the machine, so they are as light as can be: bytes made beforehand, on kept connections.
"""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from socket import create_connection
from typing import cast

import msgpack
import numpy as np
import openvla_shaped
import uvloop
from harness import wait_for
from small_openvla_base import SIZE

import grape_app
from grape_app.policies import add_policy, resolve_policy
from grape_app.processes import ONE_THREAD
from grape_app.settings import open_store
from grape_app.supervisor import free_ports
from grape_app.web.client import MSGPACK
from grape_app.web.policy import ActRequest, pack
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.rollout import roll_out
from grape_vla.suites.tabletop import TABLETOP
from speeds import GRAPE, Result, attempts, in_turns, medians, ratio
from speeds.plain_server import encoded

_TOKEN = secrets.token_hex(24)


@dataclass(frozen=True)
class Target:
    port: int
    requests: Sequence[bytes]


def _request(path: str, kind: str, body: bytes) -> bytes:
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {_TOKEN}\r\nContent-Type: {kind}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


async def _client(target: Target, until: float) -> list[float]:
    reader, writer = await asyncio.open_connection("127.0.0.1", target.port)
    waits: list[float] = []
    while (began := time.perf_counter()) < until:
        writer.write(target.requests[len(waits) % len(target.requests)])
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(body)
        waits.append(time.perf_counter() - began)
    writer.close()
    return waits


async def _clients(target: Target, count: int, seconds: float) -> tuple[list[float], float]:
    began = time.perf_counter()
    each = await asyncio.gather(*(_client(target, began + seconds) for _ in range(count)))
    return [wait for own in each for wait in own], time.perf_counter() - began


def _rate(target: Target) -> float:
    waits, took = uvloop.run(_clients(target, 16, 1.5))
    return len(waits) / took


def _listens(port: int) -> bool:
    with suppress(OSError), create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def _server(command: list[str], port: int) -> Iterator[None]:
    environment = os.environ | ONE_THREAD | {"GRAPE_TOKEN": _TOKEN}
    with subprocess.Popen(command, env=environment, cwd=Path(__file__).parents[1]) as process:
        try:
            wait_for(lambda: _listens(port), 120)
            yield
        finally:
            process.terminate()


def _compare(policy_id: str, seen: Observations) -> dict[str, object]:
    ours, theirs = free_ports([0, 0])
    packed = [
        msgpack.packb(ActRequest(policy=policy_id, observations=[each]).model_dump()) for each in pack(seen)
    ]
    plain = [
        json.dumps(
            {"image": encoded(image), "proprio": encoded(proprio), "instruction": seen.instructions[0]}
        )
        for image, proprio in zip(seen.images["front"], seen.proprio, strict=True)
    ]
    targets = {
        "grape": Target(ours, [_request("/v1/actions", MSGPACK, each) for each in packed]),
        "plain": Target(theirs, [_request("/act", "application/json", each.encode()) for each in plain]),
    }
    with ExitStack() as servers:
        servers.enter_context(_server([GRAPE, "serve", "policy", "--port", str(ours)], ours))
        servers.enter_context(
            _server([sys.executable, "-m", "speeds.plain_server", policy_id, str(theirs)], theirs)
        )
        ways = {name: partial(_rate, target) for name, target in targets.items()}
        in_turns(ways, 2)  # The first loads the models.
        rates, waits = in_turns(ways, 5), {name: list[float]() for name in targets}
        for _ in range(40):
            for name, target in targets.items():
                waits[name] += uvloop.run(_clients(target, 1, 0.25))[0]
    return {
        "ratio": ratio(rates["grape"], rates["plain"]),
        "requests_a_second": medians(rates),
        "median_ms": {name: 1000 * float(np.median(each)) for name, each in waits.items()},
        "p99_ms": {name: 1000 * float(np.quantile(each, 0.99)) for name, each in waits.items()},
    }


def measure(folder: Path) -> Result:
    store = open_store()
    seen = Observations.of(roll_out(grape_app.load("base"), TABLETOP, attempts(1)[:1], True)[0])
    openvla_shaped.save(openvla_shaped.build(model := folder / "model", SIZE, "tabletop", 4, []), model)
    shaped = add_policy(store, VlaPolicy(describe(str(model), None, TABLETOP.action_spec)), "python")
    built_in = _compare(resolve_policy(store, "base").id, seen)
    return cast(float, built_in.pop("ratio")), built_in | {"openvla_shaped": _compare(shaped.id, seen)}
