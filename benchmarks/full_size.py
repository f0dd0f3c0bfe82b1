"""Trains, serves and exports a model of OpenVLA-7B's shape, with random weights, on a GPU.

It needs 60 GB of GPU memory and 50 GB of disk. `--tiny` runs the same steps anywhere, to try the script.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgpack
import numpy as np
import openvla_shaped
import torch
from starlette.testclient import TestClient

from grape_app.credentials import Secret
from grape_app.exports import export
from grape_app.policies import add_policy
from grape_app.settings import open_store, read_settings
from grape_app.web.client import MSGPACK
from grape_app.web.policy import ActRequest, pack
from grape_policy.app import make_app
from grape_vla.config import Training
from grape_vla.encodings import Encoder, Encodings
from grape_vla.gradients import Crew, Passes
from grape_vla.losses import Group
from grape_vla.policies.policy import Observations
from grape_vla.policies.vla.adapters import free_unused
from grape_vla.policies.vla.describing import describe
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.training import train

INSTRUCTION = "pick up the black bowl next to the plate and place it on the plate"
TINY = openvla_shaped.Size((32, 2, 64), (32, 2, 64), (32, 2, 64), heads=2, image=28)
GPU = torch.cuda.is_available()


@contextmanager
def measured(what: str, frames: int = 0) -> Iterator[dict[str, Any]]:
    facts: dict[str, Any] = {}
    if GPU:
        torch.cuda.reset_peak_memory_stats()
    began = time.perf_counter()
    yield facts
    if GPU:
        torch.cuda.synchronize()
        facts["peak_gb"] = torch.cuda.max_memory_allocated() / 1e9
    facts["seconds"] = seconds = time.perf_counter() - began
    print(
        json.dumps({"what": what} | facts | ({"frames_a_second": frames / seconds} if frames else {})),
        flush=True,
    )


def frames(count: int, seed: int) -> Observations:
    blocks = np.random.default_rng(seed).integers(256, size=(count, 16, 16, 3), dtype=np.uint8)
    return Observations(
        {"agentview": blocks.repeat(16, 1).repeat(16, 2)}, np.zeros((count, 0)), [INSTRUCTION] * count
    )


def pair(policy: VlaPolicy, steps: int, seed: int) -> Group:
    observations = frames(2 * steps, seed)
    decided = policy.act(observations, np.random.default_rng(seed).spawn(2 * steps))
    encoded = Encodings(Encoder(policy, 4 << 30), [lambda: observations], [2 * steps])
    sampled, log_probs = map(torch.from_numpy, (decided.sampled, decided.log_probs))
    return Group(encoded, sampled, log_probs, torch.tensor([steps, steps]), [(0, 1)], [0])


def measure_training(policy: VlaPolicy) -> None:
    groups = [pair(policy, 16, seed) for seed in range(2)]
    with measured("an update of 8 batches") as facts:
        settings = Training(learning_rate=2e-5, batch_groups=1, max_batches=8)
        facts |= asdict(train(policy, groups, settings, np.random.default_rng(0)))
    for steps, at_once, checkpointing in ((40, 16, True), (400, 16, True), (40, 4, False)):
        group = pair(policy, steps, seed=steps)
        passes = Passes(policy, [group], at_once, Crew())
        policy.set_gradient_checkpointing(checkpointing)
        with measured(f"reference, with vision, {steps} steps", 2 * steps) as facts:
            reference = passes.log_probs([0])
            facts["nats_from_rollout"] = float((reference - group.log_probs).abs().mean())
        with measured(
            f"gradient, {steps} steps, {at_once} at once, checkpointing {checkpointing}", 2 * steps
        ):
            passes.backward([0], reference, Training())


def measure_serving(policy_id: str) -> None:
    settings = read_settings()
    headers = {"Authorization": f"Bearer {settings.secret(Secret.TOKEN)}", "Content-Type": MSGPACK}
    with TestClient(make_app(settings), "http://127.0.0.1", headers=headers) as client:
        for rows, times in ((1, 20), (32, 4)):
            body = msgpack.packb(
                ActRequest(policy=policy_id, observations=pack(frames(rows, 0))).model_dump()
            )
            client.post("/v1/actions", content=body).raise_for_status()
            with measured(f"serving, {rows} a request", rows * times):
                for _ in range(times):
                    client.post("/v1/actions", content=body).raise_for_status()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    tiny = parser.parse_args().tiny
    if not (GPU or tiny):
        parser.error("there is no GPU")
    print(torch.cuda.get_device_name() if GPU else "CPU", "torch", torch.__version__)
    with TemporaryDirectory() as name:
        os.environ["GRAPE_HOME"], folder = f"{name}/home", Path(name, "base")
        with measured("making the checkpoint") as facts:
            torch.manual_seed(0)
            with torch.device("cuda" if GPU else "cpu"):
                size = TINY if tiny else openvla_shaped.FULL
                model = openvla_shaped.build(folder, size, "libero_spatial", 7, [INSTRUCTION])
            facts["parameters"] = sum(each.numel() for each in model.parameters())
            openvla_shaped.save(model, folder, torch.bfloat16)
            del model
            free_unused()
        with measured("hashing and loading"):
            policy = VlaPolicy(describe(str(folder)))
        measure_training(policy)
        version = add_policy(open_store(), policy, "python").id
        for parameter in policy.trainable():
            parameter.grad = None
        measure_serving(version)
        with measured("merged export") as facts:
            facts |= export(version, Path(name, "merged"), merge=True)


if __name__ == "__main__":
    main()
