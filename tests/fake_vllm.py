"""A server on loopback with the routes and replies of vLLM 0.33.0. It computes with the weights it is given.

vLLM drops a field that it doesn't know. Here that is an error, so that a misspelt one can't pass.
"""

import io
import json
import threading
from base64 import b64decode
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file

from grape_vla.policies.vla.openvla.model import OpenVla

KEY = "vllm-key"
_MEAN = np.float32([0.484375, 0.455078125, 0.40625, 0.5, 0.5, 0.5])
_STD = np.float32([0.228515625, 0.2236328125, 0.224609375, 0.5, 0.5, 0.5])
_SAMPLING = {
    "temperature": 1.0,
    "seed": None,
    "max_tokens": 16,
    "logprobs": None,
    "allowed_token_ids": None,
    "trace_decode_token_ids": None,
    "ignore_eos": False,
    "detokenize": True,
    "watermarking": None,
}


@dataclass(frozen=True)
class Flags:
    dtype: torch.dtype = torch.float32
    logprobs_mode: str = "processed_logprobs"
    enable_scale_out: bool = True
    enable_trace_replay: bool = True
    dev_mode: bool = True
    runtime_lora: bool = True
    max_lora_rank: int = 32
    served_model_name: str | None = None
    mm_processor_kwargs: dict = field(default_factory=dict)
    deaf: bool = False
    """No flag of vLLM's: it takes new weights or an adapter, and goes on as it was."""


class Refusal(Exception):
    def __init__(self, status, message, kind="BadRequestError"):
        self.reply = status, {"error": {"message": message, "type": kind, "param": None, "code": status}}


class _OpenVla:
    def __init__(self, folder):
        self.module = OpenVla.load(folder, torch.float32, torch.device("cpu"))
        self.side = json.loads((folder / "config.json").read_bytes())["image_sizes"][0]

    def read(self, ids, pictures, _):
        if not pictures:
            return ids, None
        rgb = np.float32(pictures[0].resize((self.side,) * 2, Image.Resampling.BICUBIC)) / 255
        pixels = torch.from_numpy((np.tile(rgb, 2) - _MEAN) / _STD).permute(2, 0, 1)[None]
        patches = self.module.project(self.module.features(pixels))[0]
        assert ids[0] == 1
        return [1, *[32000] * len(patches), *ids[1:]], patches

    def logits(self, module, ids, patches):
        words = module.language_model.model.embed_tokens(ids)
        if patches is not None:
            words[ids == 32000] = patches
        return module.language_model(inputs_embeds=words, logits_to_keep=1).logits[0, -1]


class _ImageText:
    def __init__(self, folder):
        self.module = transformers.AutoModelForImageTextToText.from_pretrained(folder)
        self.processor = transformers.AutoProcessor.from_pretrained(folder)

    def read(self, ids, pictures, options):
        if not pictures:
            return ids, {}
        options, processor = dict(options), copy(self.processor)
        if "image_seq_len" in options:
            processor.image_seq_len = options.pop("image_seq_len")
        made = processor(
            text=["<image>"], images=[pictures], add_special_tokens=False, return_tensors="pt", **options
        )
        at = ids.index(processor.image_token_id)
        pixels = {name: each for name, each in made.items() if name.startswith("pixel_")}
        return [*ids[:at], *made["input_ids"][0].tolist(), *ids[at + 1 :]], pixels

    def logits(self, module, ids, pixels):
        return module(input_ids=ids, **pixels).logits[0, -1]


class Vllm:
    def __init__(self, folder, **flags):
        self.folder, self.flags, self.lock = folder, Flags(), threading.RLock()
        openvla = json.loads((folder / "config.json").read_bytes())["model_type"] == "openvla"
        self.model = (_OpenVla if openvla else _ImageText)(folder)
        self.calls, self.before = [], {}
        """The paths asked for, and for a path something to do once before it is answered."""
        self.restart(**flags)

    def restart(self, **flags):
        self.flags, self.module = replace(self.flags, **flags), deepcopy(self.model.module)
        self.name = self.flags.served_model_name or str(self.folder)
        self.label, self.paused, self.dead, self.adapters = "default", False, False, {}
        self.merged, self.images_cached, self.images_lost = {}, False, False

    @torch.no_grad()
    def answer(self, method, url, key, body):
        path, flags = urlsplit(url).path, self.flags
        self.calls.append(path)
        self.before.pop(path, lambda: None)()
        if path.startswith(("/v1", "/inference")) and key != f"Bearer {KEY}":
            return 401, {"error": "Unauthorized"}
        routes = {
            "GET /health": lambda: (503 if self.dead else 200, ""),
            "GET /v1/models": self.models,
            "POST /inference/v1/generate": self.generate,
        }
        if flags.runtime_lora:
            routes |= {"POST /v1/load_lora_adapter": self.load, "POST /v1/unload_lora_adapter": self.unload}
        if flags.dev_mode:
            routes |= {
                "GET /server_info": self.info,
                "POST /pause": lambda: self.pause(**dict(parse_qsl(urlsplit(url).query))),
                "POST /resume": self.resume,
                "POST /update_weight_version": self.relabel,
                "POST /collective_rpc": self.call,
            }
        if f"{method} {path}" not in routes:
            return 404, {"detail": "Not Found"}
        try:
            return routes[f"{method} {path}"](**body)
        except Refusal as refusal:
            return refusal.reply
        except TypeError as error:
            return Refusal(400, str(error)).reply

    def models(self):
        cards = [(self.name, str(self.folder), None, 2048)]
        cards += [(name, str(path), self.name, None) for name, path in self.adapters.items()]
        usual = {"object": "model", "created": 0, "owned_by": "vllm", "permission": []}
        keys = ("id", "root", "parent", "max_model_len")
        return 200, {"object": "list", "data": [usual | dict(zip(keys, each, strict=True)) for each in cards]}

    def info(self):
        config = (
            f"model={str(self.folder)!r}, trust_remote_code=False, dtype={self.flags.dtype}, "
            "max_seq_len=2048, quantization=None, quantization_config=None, kv_cache_dtype=auto"
        )
        return 200, {"vllm_config": config, "vllm_env": {}, "system_env": {}}

    def pause(self, mode="abort", clear_cache="true"):
        assert mode in ("abort", "wait", "keep")
        self.paused = True
        if clear_cache == "true":
            self.images_cached = self.images_lost = False
        return 200, {"status": "paused"}

    def resume(self):
        self.paused = False
        return 200, {"status": "resumed"}

    def relabel(self, new_version):
        self.label = new_version
        return 200, {"success": True, "new_version": new_version}

    def call(self, method, kwargs):
        return {"reload_weights": self.reload}[method](**kwargs)

    def reload(self, weights_path):
        """The worker drops its image features, and the scheduler isn't told."""
        self.images_lost = self.images_cached
        files = [load_file(path) for path in Path(weights_path).glob("*.safetensors")]
        if not files:
            raise Refusal(500, f"Cannot find any model weights with `{weights_path}`", "InternalServerError")
        weights = {name: each.to(self.flags.dtype) for file in files for name, each in file.items()}
        if not self.flags.deaf:
            assert not self.module.load_state_dict(weights, strict=False).missing_keys
        return 200, {"results": [None]}

    def load(self, lora_name, lora_path):
        if lora_name in self.adapters:
            raise Refusal(400, f"The lora adapter '{lora_name}' has already been loaded.", "InvalidUserInput")
        rank = json.loads(Path(lora_path, "adapter_config.json").read_bytes())["r"]
        if rank > (most := self.flags.max_lora_rank):
            raise Refusal(500, f"LoRA rank {rank} is greater than max_lora_rank {most}.")
        self.adapters[lora_name] = Path(lora_path)
        return 200, f"Success: LoRA adapter '{lora_name}' added successfully."

    def unload(self, lora_name):
        if not self.adapters.pop(lora_name, None):
            raise Refusal(404, f"The lora adapter '{lora_name}' cannot be found.", "NotFoundError")
        return 200, f"Success: LoRA adapter '{lora_name}' removed successfully."

    def _adapted(self, folder):
        """Its files must be there each time, as after it has dropped out of vLLM's cache."""
        config = json.loads((folder / "adapter_config.json").read_bytes())
        if folder in self.merged:
            return self.merged[folder]
        module = self.merged[folder] = deepcopy(self.module)
        tensors = load_file(folder / "adapter_model.safetensors")
        for name, layer in module.named_modules():
            if (key := f"base_model.model.{name}.lora_A.weight") in tensors and not self.flags.deaf:
                up = tensors[key.replace("lora_A", "lora_B")]
                layer.weight += config["lora_alpha"] / config["r"] * up @ tensors[key]
        return module

    def generate(
        self, token_ids, sampling_params, model, content_parts=(), cache_salt=None, return_token_ids=None
    ):
        asked, flags = _SAMPLING | sampling_params, self.flags
        if not flags.enable_scale_out:
            raise Refusal(403, "Scale-out endpoints are disabled. Restart with --enable-scale-out.")
        if asked.keys() != _SAMPLING.keys():
            raise Refusal(400, f"Unknown fields: {asked.keys() - _SAMPLING.keys()}")
        if model != self.name and model not in self.adapters:
            raise Refusal(404, f"The model `{model}` does not exist.", "NotFoundError")
        if (trace := asked["trace_decode_token_ids"]) and not flags.enable_trace_replay:
            raise Refusal(400, "Trace replay is not enabled. Start the engine with --enable-trace-replay.")
        if self.paused:
            raise Refusal(503, "Generation is paused.", "ServiceUnavailableError")
        self.dead |= bool(content_parts) and self.images_lost
        if self.dead:
            raise Refusal(500, "EngineCore encountered an issue.", "InternalServerError")
        urls = [part["url"] for part in content_parts if part["type"] == "image_url"]
        pictures = [Image.open(io.BytesIO(b64decode(url.partition(";base64,")[2]))) for url in urls]
        self.images_cached |= bool(pictures)
        module = self._adapted(self.adapters[model]) if model in self.adapters else self.module
        prompt, seen = self.model.read(token_ids, pictures, flags.mm_processor_kwargs)
        rng, ids, content = np.random.default_rng(asked["seed"]), [], []
        for step in range(asked["max_tokens"]):
            raw = self.model.logits(module, torch.tensor([prompt + ids]), seen)
            masked, allowed = torch.full_like(raw, -torch.inf), asked["allowed_token_ids"] or slice(None)
            masked[allowed] = raw[allowed] / (asked["temperature"] or 1)
            noise = rng.gumbel(size=len(raw)) if asked["temperature"] else 0
            ids.append(token := trace[step] if trace else int(np.argmax(masked.numpy() + noise)))
            scores = masked if flags.logprobs_mode.startswith("processed") else raw
            scores = scores.log_softmax(0) if flags.logprobs_mode.endswith("logprobs") else scores
            value, rank = float(scores[token].nan_to_num(-9999)), int((scores >= scores[token]).sum())
            entry = {"token_id": token, "logprob": value, "rank": rank or None}
            content.append(entry | {"top_logprobs": [entry]})
        choice = dict.fromkeys(("stop_reason", "routed_experts", "sampling_mask")) | {
            "index": 0,
            "finish_reason": "length",
            "token_ids": ids,
            "weight_versions": [{"version": self.label, "start": 0, "end": len(ids)}],
            "logprobs": None if asked["logprobs"] is None else {"content": content},
        }
        counts = {"prompt_tokens": len(prompt), "completion_tokens": len(ids)}
        unused = ("prompt_logprobs", "prompt_token_id_logprobs", "mm_placeholders", "metrics")
        return 200, dict.fromkeys((*unused, "kv_transfer_params", "ec_transfer_params")) | {
            "request_id": f"generate-tokens-{len(self.calls)}",
            "model": model,
            "created": 0,
            "usage": counts | {"total_tokens": sum(counts.values())},
            "prompt_token_ids": prompt if return_token_ids else None,
            "output_mode": "tokens",
            "choices": [choice],
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or b"{}")
        with self.server.vllm.lock:
            status, reply = self.server.vllm.answer(
                self.command, self.path, self.headers["Authorization"], body
            )
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serve_vllm(folder, **flags):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.vllm = vllm = Vllm(folder, **flags)
        vllm.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield vllm
        finally:
            server.shutdown()
