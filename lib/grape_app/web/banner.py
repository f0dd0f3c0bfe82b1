"""What a platform prints once it is up."""

from collections.abc import Mapping
from pathlib import Path
from shlex import quote

from grape_app.credentials import Secret
from grape_app.settings import Settings
from grape_app.web.guard import sign_in_link


def banner(settings: Settings, urls: Mapping[str, str], logs: Path, **more: str) -> str:
    token = (
        "$GRAPE_TOKEN" if settings.token else f"$(cat {quote(str(settings.secrets_folder / Secret.TOKEN))})"
    )
    lines = {
        "Open": sign_in_link(urls["api"], settings.secret(Secret.TOKEN)),
        "API": urls["api"],
        "Robots": urls["policy"],
        "Logs": str(logs),
        "Try": f'curl -H "Authorization: Bearer {token}" {urls["api"]}/api/runs',
        **more,
    }
    listed = "".join(f"{name + ':':<8}{text}\n" for name, text in lines.items())
    return f"{listed}Ctrl-C stops it. Unfinished runs go on at the next start."
