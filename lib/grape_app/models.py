"""The language and vision-language models that the settings choose."""

from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from grape_app.credentials import Secret
from grape_app.settings import Settings
from grape_vla.errors import GrapeError
from grape_vla.models.chat import ChatModel

DEFAULT_LLM = "HuggingFaceTB/SmolLM3-3B"
DEFAULT_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


def answer_cache(settings: Settings) -> Path:
    return settings.home / "answers"


@cache
def _local(source: str, sees: bool) -> ChatModel:
    from huggingface_hub import cached_assets_path

    from grape_vla.models.local import LocalModel

    # Beside the weights, since it is made from them alone and every store can share it.
    return LocalModel(source, cached_assets_path("grape-vla", "lessons"), sees)


def _model(settings: Settings, variable: str, name: str | None, default: str, sees: bool) -> ChatModel:
    if not settings.models_url:
        folder = Path(name or default).expanduser()
        return _local(str(folder) if folder.is_dir() else name or default, sees)
    if not name:
        raise GrapeError(f"GRAPE_MODELS_URL is set, so {variable} must name a model that it serves.")
    from grape_vla.models.endpoint import EndpointModel

    url, key = (
        settings.models_url.get_secret_value(),
        settings.models_key and settings.models_key.get_secret_value(),
    )
    if not key and urlsplit(url).hostname == "vllm":  # The one in docker-compose.yml.
        key = settings.secret(Secret.VLLM)
    return EndpointModel(name, url, key or None, settings.models_timeout, sees)


def language_model(settings: Settings) -> ChatModel:
    """If it is the VLM too, it sees a task's first frame."""
    sees = settings.llm is not None and settings.llm == settings.vlm
    return _model(settings, "GRAPE_LLM", settings.llm, DEFAULT_LLM, sees)


def vision_model(settings: Settings) -> ChatModel:
    return _model(settings, "GRAPE_VLM", settings.vlm, DEFAULT_VLM, True)
