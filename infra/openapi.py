"""Prints the API's OpenAPI description, from which the dashboard's client is generated."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from grape_api.app import make_app
from grape_app.settings import Settings

with TemporaryDirectory() as home:
    print(json.dumps(make_app(Settings.model_construct(home=Path(home))).openapi()))
