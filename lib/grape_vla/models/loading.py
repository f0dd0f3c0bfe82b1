"""Gets a pretrained model from the hub or a folder."""

import threading
from typing import Any

from grape_vla.models.chat import ModelError

_ONE_AT_A_TIME = threading.Lock()  # transformers changes global state while it loads.


def pretrained(kind: str, name: str, **options: Any) -> Any:
    """`kind` is a class of transformers. No checkpoint's own code is run, and no pickle is read."""
    import transformers

    transformers.logging.set_verbosity_error()
    options |= {"trust_remote_code": False} | ({"use_safetensors": True} if "Model" in kind else {})
    cached: dict[str, Any] = {"local_files_only": True}
    if "Model" in kind:  # With peft installed, it would still ask the Hub whether this is an adapter.
        cached["adapter_kwargs"] = dict(cached)
    load = getattr(transformers, kind).from_pretrained
    with _ONE_AT_A_TIME:
        try:
            transformers.logging.disable_progress_bar()
            return load(name, **options, **cached)  # Once it is cached, nothing needs the network.
        except (OSError, ValueError):
            transformers.logging.enable_progress_bar()
            try:
                return load(name, **options)
            except (OSError, ValueError) as error:
                raise ModelError(f"Can't load the model {name}: {error}") from error
