"""Where an update has got to, so that a restart goes on from that batch and ends with the same weights."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor


class Bookmark:
    def __init__(self, path: Path, write: Callable[[Path, bytes], None], every: float = 60) -> None:
        """`write` leaves a whole file or none. `every` is in seconds."""
        self._path, self._write, self._every = path, write, every
        self._kept_at = time.monotonic()

    def keep(
        self,
        batches: int,
        reference: Tensor,
        parameters: Sequence[Tensor],
        before: Sequence[Tensor],
        optimizer: torch.optim.Optimizer,
    ) -> None:
        if time.monotonic() - self._kept_at < self._every:
            return
        state = {"batches": torch.tensor(batches), "reference": reference}
        for index, (parameter, old) in enumerate(zip(parameters, before, strict=True)):
            parts = {"now": parameter, "before": old, **optimizer.state.get(parameter, {})}
            state |= {f"{index}/{name}": part.detach().cpu().contiguous() for name, part in parts.items()}
        self._write(self._path, save(state))
        self._kept_at = time.monotonic()

    @torch.no_grad()
    def restore(
        self, parameters: Sequence[Tensor], before: Sequence[Tensor], optimizer: torch.optim.Optimizer
    ) -> tuple[int, Tensor] | None:
        """The batches done and the reference's log-probabilities, if any were kept."""
        if not self._path.exists():
            return None
        state = load(self._path.read_bytes())
        batches, reference = int(state.pop("batches")), state.pop("reference")
        parts: dict[int, dict[str, Tensor]] = {}
        for key, tensor in state.items():
            number, _, name = key.partition("/")
            parts.setdefault(int(number), {})[name] = tensor.clone()
        for index, (parameter, old) in enumerate(zip(parameters, before, strict=True)):
            parameter.copy_(parts[index].pop("now"))
            old.copy_(parts[index].pop("before"))
        optimizer.load_state_dict(optimizer.state_dict() | {"state": parts})
        return batches, reference
