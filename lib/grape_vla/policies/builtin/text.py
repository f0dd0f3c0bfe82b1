"""The frozen, pretrained text encoder."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import torch

from grape_vla.models.loading import pretrained

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384

_IN_USE = threading.Lock()  # Neither loading nor the tokenizer is safe for threads.


@cache
def _encoder() -> tuple[Any, Any]:
    return pretrained("AutoTokenizer", MODEL), pretrained("AutoModel", MODEL)


@lru_cache(maxsize=4096)
def _embed(text: str) -> torch.Tensor:
    with _IN_USE, torch.no_grad():
        tokenizer, model = _encoder()
        words = model(**tokenizer(text, truncation=True, return_tensors="pt")).last_hidden_state[0]
    return torch.nn.functional.normalize(words.mean(0), dim=0)


def embed(texts: Sequence[str]) -> torch.Tensor:
    """A unit vector for each text: (len(texts), WIDTH)."""
    return torch.stack([_embed(text) for text in texts])
