"""The frozen, pretrained text encoder."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import torch

from grape_vla.errors import GrapeError

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384

_IN_USE = threading.Lock()  # Neither loading nor the tokenizer is safe for threads.


@cache
def _encoder() -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()

    def load(offline: bool) -> tuple[Any, Any]:
        tokenizer = AutoTokenizer.from_pretrained(MODEL, local_files_only=offline)
        return tokenizer, AutoModel.from_pretrained(MODEL, local_files_only=offline, use_safetensors=True)

    try:
        return load(offline=True)  # Once it is cached, no run depends on the network.
    except OSError:
        try:
            return load(offline=False)
        except OSError as error:
            raise GrapeError(f"Couldn't download the text encoder {MODEL} (90 MB): {error}") from error


@lru_cache(maxsize=4096)
def _embed(text: str) -> torch.Tensor:
    with _IN_USE, torch.no_grad():
        tokenizer, model = _encoder()
        words = model(**tokenizer(text, truncation=True, return_tensors="pt")).last_hidden_state[0]
    return torch.nn.functional.normalize(words.mean(0), dim=0)


def embed(texts: Sequence[str]) -> torch.Tensor:
    """A unit vector for each text: (len(texts), WIDTH)."""
    return torch.stack([_embed(text) for text in texts])
