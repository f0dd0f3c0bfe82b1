"""DINOv2's features of each patch of a frame."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.models.loading import pretrained
from grape_vla.trajectory import Floats

MODEL = "facebook/dinov2-small"
PATCH = 14
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BATCH = 8


@cache
def _model() -> Any:
    return pretrained("AutoModel", MODEL)


def patch_features(images: NDArray[np.uint8], across: int) -> Floats:
    """Unit vectors (frames, rows, columns, 384), with `across` patches along the longer side."""
    import torch

    grid = [max(round(across * side / max(images.shape[1:3])), 1) for side in images.shape[1:3]]
    found = []
    with torch.inference_mode():
        for at in range(0, len(images), _BATCH):
            batch = torch.from_numpy(
                ((images[at : at + _BATCH] / 255 - _MEAN) / _DEVIATION).astype(np.float32)
            )
            batch = torch.nn.functional.interpolate(
                batch.permute(0, 3, 1, 2), [PATCH * n for n in grid], mode="bilinear"
            )
            patches = _model()(batch).last_hidden_state[:, 1:]
            found.append(torch.nn.functional.normalize(patches, dim=-1).unflatten(1, grid).numpy())
    return np.concatenate(found)
