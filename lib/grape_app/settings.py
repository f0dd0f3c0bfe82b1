"""Settings from the environment. They choose the size of the store; no other code does."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlsplit

from pydantic import (
    AnyHttpUrl,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import make_url

from grape_app.credentials import Secret, read_secret
from grape_store.blobs import Blobs, FolderBlobs
from grape_store.store import Store
from grape_vla.errors import GrapeError

_SCHEMES = {
    "database_url": ("postgresql",),
    "broker_url": ("redis", "rediss"),
    "blobs_url": ("http", "https"),
    "models_url": ("http", "https"),
    "vllm_url": ("http", "https"),
}

Words = Annotated[
    tuple[str, ...], NoDecode, BeforeValidator(lambda text: text and text.replace(",", " ").split())
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GRAPE_", env_ignore_empty=True, str_strip_whitespace=True)

    home: Path = Path("~/.grape")
    workers: int | None = Field(default=None, ge=1, le=256)
    """Processes that run episodes. By default one for each core, up to four."""
    suites: Words = ()
    """Users' own, as module:attribute. A request can name no other."""

    database_url: SecretStr | None = None
    blobs_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    policy_url: str = "http://127.0.0.1:8001"
    scorer_url: str = "http://127.0.0.1:8002"

    llm: str | None = None
    vlm: str | None = None
    models_url: SecretStr | None = None
    """An OpenAI-compatible server of both. Without it, they are transformers models, run here."""
    models_key: SecretStr | None = None
    models_timeout: float = Field(default=120, gt=0, le=3600)

    vllm_url: SecretStr | None = None
    """A vLLM server that computes large policies for the policy service. Without it, the service does."""
    vllm_key: SecretStr | None = None
    vllm_folder: Path | None = None
    """Where versions are written for it, which it must see under the same path. By default in `home`."""
    vllm_keep: int = Field(default=3, ge=1)
    """Versions kept there. A gate compares three."""

    secrets: Path | None = None
    token: SecretStr | None = None
    robot_token: SecretStr | None = None
    hosts: Words = ()
    """Names, other than loopback's, by which a service may be reached."""

    lease: float = Field(default=30, ge=2, le=3600)
    """Seconds of silence after which a worker loses its job, and a client its place."""
    max_loaded: int = Field(default=8, ge=1)
    """Versions that the policy service keeps in memory."""
    supervisor: int | None = None
    """A process to stop with."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator(*_SCHEMES)
    @classmethod
    def _known_scheme(cls, url: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        schemes = _SCHEMES[info.field_name or ""]
        if url and urlsplit(url.get_secret_value()).scheme not in schemes:
            raise ValueError(f"it must start with {' or '.join(f'{each}://' for each in schemes)}")
        return url

    @field_validator("models_url", "vllm_url")
    @classmethod
    def _has_a_host(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            if url:
                AnyHttpUrl(url.get_secret_value())
        except ValidationError:
            raise ValueError("it must be like http://localhost:11434/v1") from None
        return url

    @field_validator("token", "robot_token", "models_key", "vllm_key")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not re.fullmatch("[!-~]+", token.get_secret_value()):
            raise ValueError("it must be ASCII, with no spaces")
        return token

    @property
    def objectives(self) -> Path:
        return self.home / "objectives"

    @property
    def policy_url_file(self) -> Path:
        """Written by `grape up`, whose ports may be any."""
        return self.home / "locks" / "policy-url"

    @property
    def relay_url(self) -> str:
        """Where this process reaches the clients that have joined."""
        if "policy_url" not in self.model_fields_set:
            with suppress(FileNotFoundError):
                return self.policy_url_file.read_text()
        return self.policy_url

    @property
    def secrets_folder(self) -> Path:
        return self.secrets or self.home / "secrets"

    def secret(self, name: Secret) -> str:
        given = {Secret.TOKEN: self.token, Secret.ROBOT_TOKEN: self.robot_token}.get(name)
        return given.get_secret_value() if given else read_secret(self.secrets_folder, name)

    def with_password(self, url: SecretStr, name: Secret) -> str:
        """A URL with no password of its own takes the generated one."""
        parts = urlsplit(url.get_secret_value())
        if parts.password is None:
            login = f"{parts.username or ''}:{quote(self.secret(name), safe='')}"
            parts = parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}")
        return parts.geturl()

    def blobs(self) -> Blobs:
        if not self.blobs_url:
            return FolderBlobs(self.home / "blobs")
        from grape_store.bucket import BucketBlobs

        return BucketBlobs(self.with_password(self.blobs_url, Secret.MINIO))


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]  # Without its value, which may be a secret.
        raise GrapeError(f"GRAPE_{str(fault['loc'][0]).upper()} is not valid: {fault['msg']}.") from None


def open_store(settings: Settings | None = None) -> Store:
    settings = settings or read_settings()
    url = settings.database_url and make_url(settings.with_password(settings.database_url, Secret.POSTGRES))
    return Store(settings.home, url or None, settings.blobs())
