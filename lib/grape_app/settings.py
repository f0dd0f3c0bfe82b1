"""Settings from the environment."""

import os
from pathlib import Path

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from grape_vla.errors import GrapeError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GRAPE_", env_ignore_empty=True)

    home: Path = Path("~/.grape")
    workers: int | None = Field(default=None, ge=1, le=256)
    """Processes that run episodes. By default one for each core, up to four."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @property
    def objectives(self) -> Path:
        return self.home / "objectives"


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"GRAPE_{fault['loc'][0]}".upper()
        raise GrapeError(f"{name}={os.environ.get(name)} is not valid: {fault['msg']}.") from None
