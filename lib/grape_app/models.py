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
    return settings.home / "models" / "answers"


@cache
def _local(source: str, folder: Path, sees: bool) -> ChatModel:
    from grape_vla.models.local import LocalModel

    return LocalModel(source, folder, sees)


def _model(settings: Settings, variable: str, name: str | None, default: str, sees: bool) -> ChatModel:
    if not settings.models_url:
        source = Path(name or default).expanduser()
        return _local(
            str(source) if source.is_dir() else name or default, settings.home / "models" / "lessons", sees
        )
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
