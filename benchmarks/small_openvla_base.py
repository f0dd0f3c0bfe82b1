"""Makes a small model of OpenVLA's shape that can do pick-place: small_openvla_base.py FOLDER

It stands for the checkpoint that a user brings. All its weights are trained, from nothing: on many frames
to say where things are, and on demonstrations to act. It has no proprioception.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import openvla_shaped
import torch
from PIL import Image
from torch import Tensor, nn

from grape_vla.policies.vla.manifest import Scale
from grape_vla.policies.vla.network import Seen
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.suites.tabletop.demonstrator import Demonstrator, Habits

TASK = "pick-place"
SIZE = openvla_shaped.Size((96, 4, 384), (96, 4, 384), (96, 2, 256), heads=4, image=98)
TOKENS = range(31744, 32000)
_BLUR = 10  # Bins over which a target is spread, so that what is learned of one carries to its neighbours.


def episode(scene: int) -> dict[str, Any]:
    env, rng = TABLETOP.task(TASK).make_env("in-domain"), np.random.default_rng([scene, 1])
    operator = Demonstrator(TASK, Habits.draw(rng), rng)
    observation, info = env.reset(seed=scene)
    instruction, rows, over = info["instruction"], [], False
    while not over:
        image = Image.fromarray(observation["images"]["front"]).resize(
            (SIZE.image,) * 2, Image.Resampling.BICUBIC
        )
        hand, thing, goal, vase = (pose[:3] for pose in info["keypoints"].values())
        far = np.concatenate([hand - (0, 0.65, 0.1), thing - hand, goal - thing, vase - thing])
        places = [*far / 0.1, *np.tanh(far[3:9] / 0.03), 4 * info["opening"] - 3]
        rows.append((np.asarray(image), np.array(places, np.float32), action := operator.act(info)))
        observation, _, ended, timed_out, info = env.step(action)
        over = ended or timed_out
    columns = zip(("images", "places", "actions"), map(np.stack, zip(*rows, strict=True)), strict=True)
    return {"instruction": instruction, "success": info["success"], **dict(columns)}


def train(folder: Path, episodes: list[dict[str, Any]], demonstrations: int, steps: int, batch: int) -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    episodes = sorted(episodes, key=lambda each: not each["success"])
    model = openvla_shaped.build(folder, SIZE, "tabletop", 4, {each["instruction"] for each in episodes})
    images, places, actions = (
        torch.from_numpy(np.concatenate([each[name] for each in episodes]))
        for name in ("images", "places", "actions")
    )
    ids = torch.from_numpy(
        Scale(q01=(-1,) * 4, q99=(1,) * 4, mask=(True,) * 4).encode(actions.numpy(), TOKENS)
    )
    prompts = [torch.tensor(model.inputs.prompt(each["instruction"])) for each in episodes]
    owner = np.repeat(np.arange(len(episodes)), [len(each["actions"]) for each in episodes])
    shown, bins = int((owner < demonstrations).sum()), torch.arange(TOKENS.start, TOKENS.stop)
    language = model.language_model
    waves = torch.cos(torch.linspace(0, torch.pi, len(bins))[:, None] * torch.arange(1, 9))
    for table in (language.lm_head.weight, language.model.embed_tokens.weight):
        table.data[max(int(prompt[:-1].max()) for prompt in prompts) + 1 :] = 0
        table.data[bins] = 0.03 * waves @ torch.randn(8, SIZE.llama[0])
    probes = nn.ModuleList(nn.Linear(width, places.shape[1]) for width in (2 * SIZE.dino[0], SIZE.llama[0]))
    hidden: list[Tensor] = []
    language.model.norm.register_forward_hook(lambda _, __, output: hidden.append(output))
    parameters = [*model.to(device).parameters(), *probes.to(device).parameters()]
    optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.95), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 2e-3, steps, pct_start=0.05, cycle_momentum=False
    )
    images, places, bins = images.to(device), places.to(device), bins.to(device)
    black, white = (
        model.inputs.pixels([Image.new("RGB", (8, 8), shade)])[..., :1, :1] for shade in ("black", "white")
    )
    floor, span = (torch.from_numpy(each).to(device) for each in (black, (white - black) / 255))
    acting, began = batch // 4, time.monotonic()
    for step in range(steps):
        rows = torch.cat([torch.randint(shown, (acting,)), torch.randint(len(images), (batch - acting,))])
        rgb = images[rows].permute(0, 3, 1, 2).float()
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            features = model.features(floor + span * (rgb + 3 * torch.randn_like(rgb)).repeat(1, 2, 1, 1))
            seen = [Seen(prompts[at], row, {}) for at, row in zip(owner[rows], features, strict=True)]
            logits = model.logits(seen, ids[rows], TOKENS)[:acting]
        summaries = (features.float().mean(1), hidden.pop()[:, -ids.shape[1]].float())
        errors = [
            (probe(each) - places[rows]).abs().mean() for probe, each in zip(probes, summaries, strict=True)
        ]
        targets = (-0.5 * ((bins - ids[rows[:acting], :, None].to(device)) / _BLUR) ** 2).softmax(-1)
        imitation = -(targets * logits.log_softmax(-1)).sum(-1).mean()
        optimizer.zero_grad()
        (4 * sum(errors) + imitation * min(2 * step / steps, 1)).backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        if (step + 1) % max(steps // 8, 1) == 0:
            losses = f"places off by {errors[1].item():.3f}, imitation {imitation.item():.3f}"
            print(f"{folder.name}: step {step + 1}, {losses}, {time.monotonic() - began:.0f} s", flush=True)
    openvla_shaped.save(model, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for name, usual in (("episodes", 4000), ("demonstrations", 1000), ("steps", 6000), ("batch", 512)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    options = parser.parse_args()
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn")) as pool:
        episodes = list(
            pool.map(episode, scene_seeds(Purpose.DEMONSTRATION, 0, options.episodes), chunksize=8)
        )
    print(f"The operator succeeded in {np.mean([each['success'] for each in episodes]):.0%}", flush=True)
    train(options.folder, episodes, options.demonstrations, options.steps, options.batch)


if __name__ == "__main__":
    main()
