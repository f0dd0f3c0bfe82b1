"""Makes a language model fit a laptop: a byte a weight, and several times the speed."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface

_BLOCK = 64
_ROWS = 128  # Converted at a time, so that they stay in the processor's cache.
_ROTATION = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)


def _rotated(rows: Tensor) -> Tensor:
    return (rows.float().reshape(-1, _BLOCK) @ _ROTATION).view(rows.shape)


class _Int8(nn.Module):
    """PyTorch's own dynamic quantisation ruins these models: a few huge activations set the scale for all.

    So each token gets a scale of its own, after a rotation that spreads those few over their neighbours.
    The weights are turned alike, which leaves the product unchanged.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        small = torch.empty(layer.weight.shape, dtype=torch.int8)
        scales = torch.empty(len(small))
        for at in range(0, len(small), _ROWS):
            rows = _rotated(layer.weight.detach()[at : at + _ROWS])
            scales[at : at + _ROWS] = scale = rows.abs().amax(1).clamp_min(1e-12) / 127
            small[at : at + _ROWS] = rows.div_(scale[:, None]).round_()
        small = torch._make_per_channel_quantized_tensor(small, scales, torch.zeros(len(small)).long(), 0)
        self.packed = torch.ops.quantized.linear_prepack(small, None)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = _rotated(inputs)
        scales = inputs.abs().amax(-1, keepdim=True).clamp_min(1e-12)
        # The last argument keeps to 7 bits, without which sums overflow on CPUs that have only AVX2.
        outputs: Tensor = torch.ops.quantized.linear_dynamic(inputs / scales, self.packed, True) * scales
        return outputs if self.bias is None else outputs + self.bias


_USUAL_ATTENTION = AttentionInterface()["sdpa"]


def _attention(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> Any:
    """Where heads share keys, transformers copies those for each head. This stacks the heads'
    queries instead."""
    batch, heads, length, width = query.shape
    if (sharing := heads // key.shape[1]) == 1 or (mask is None and length > 1):
        return _USUAL_ATTENTION(layer, query, key, value, mask, **options)
    stacked = query.reshape(batch, -1, sharing * length, width)
    mask = None if mask is None else mask.repeat(1, 1, sharing, 1)
    mixed = nn.functional.scaled_dot_product_attention(
        stacked, key, value, mask, scale=options.get("scaling")
    )
    return mixed.reshape(batch, heads, length, -1).transpose(1, 2).contiguous(), None


AttentionInterface.register("stacked", _attention)
AttentionMaskInterface.register("stacked", AttentionMaskInterface()["sdpa"])


def for_cpu(model: Any) -> Any:
    """What isn't quantised goes to 32 bits, since most CPUs are very slow at 16."""
    if "fbgemm" in torch.backends.quantized.supported_engines:
        layers = [
            name
            for name, layer in model.named_modules()
            if type(layer) is nn.Linear and layer.in_features % _BLOCK == 0
        ]
        # PyTorch warns that these kernels are deprecated, and has nothing as fast in their place.
        with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(torch.get_num_threads()) as threads:
            list(
                threads.map(lambda name: model.set_submodule(name, _Int8(model.get_submodule(name))), layers)
            )
    if model.config._attn_implementation == "sdpa":
        model.set_attn_implementation("stacked")
    return model.float()
