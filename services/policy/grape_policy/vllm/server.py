"""vLLM's HTTP routes, and what its failures mean for a caller."""

import re
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import torch
from pydantic import BaseModel, Field, ValidationError

from grape_vla.errors import GrapeError, Unavailable

_GENERATE = "/inference/v1/generate"
_ENDS = ("length", "stop")
_NOT_FINITE = -9999.0  # What it sends for NaN and -inf.


class Interrupted(Unavailable):
    """It was restarted, paused or given other weights. Loading the version again may be all it takes."""


class Card(BaseModel):
    id: str
    root: str | None = None
    parent: str | None = None
    """Set for an adapter."""


class _Cards(BaseModel):
    data: list[Card]


class _Info(BaseModel):
    vllm_config: str


class _Token(BaseModel):
    token_id: int
    logprob: float


class _Tokens(BaseModel):
    content: list[_Token]


class _Span(BaseModel):
    version: str


class _Choice(BaseModel):
    finish_reason: str | None
    logprobs: _Tokens
    weight_versions: list[_Span] | None = None


class Generated(BaseModel):
    model: str
    prompt_token_ids: list[int]
    """With the images' tokens in place."""
    choices: list[_Choice] = Field(min_length=1, max_length=1)

    @property
    def ids(self) -> list[int]:
        return [each.token_id for each in self.choices[0].logprobs.content]

    @property
    def log_probs(self) -> list[float]:
        return [each.logprob for each in self.choices[0].logprobs.content]

    @property
    def labels(self) -> set[str]:
        """What the weights were called while the tokens were made."""
        return {span.version for span in self.choices[0].weight_versions or ()}


Reply = TypeVar("Reply", bound=BaseModel)


class Server:
    def __init__(self, url: str, key: str | None) -> None:
        parts = urlsplit(url)
        self.name, self._key = f"vLLM at {parts.netloc.rpartition('@')[2]}", key
        self._http = httpx2.Client(
            base_url=url.rstrip("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(600, connect=5),
            # Its server closes a connection that has been idle for 5 s.
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
            trust_env=parts.scheme == "https",  # A proxy would read the key.
        )

    def cards(self) -> list[Card]:
        return self._read(_Cards, self._send("GET", "/v1/models")).data

    def dtype(self) -> torch.dtype:
        """That of its weights."""
        config = self._read(_Info, self._send("GET", "/server_info")).vllm_config
        found = re.search(r"\bdtype=torch\.(bfloat16|float16|float32),", config)
        if not found or ", quantization=None," not in config:
            raise GrapeError(f"{self.name} must be started with --dtype float32, and no quantization.")
        dtype: torch.dtype = getattr(torch, found[1])
        return dtype

    def generate(self, request: dict[str, Any]) -> Generated:
        reply = self._read(Generated, self.post(_GENERATE, request | {"return_token_ids": True}))
        if reply.choices[0].finish_reason not in _ENDS:
            raise Interrupted(f"{self.name} gave up a request ({reply.choices[0].finish_reason}).")
        if _NOT_FINITE in reply.log_probs:
            raise GrapeError(f"The model's logits aren't finite in {self.name}.")
        return reply

    def post(self, path: str, body: dict[str, Any] | None = None) -> httpx2.Response:
        return self._send("POST", path, body)

    def _read(self, kind: type[Reply], reply: httpx2.Response) -> Reply:
        try:
            return kind.model_validate_json(reply.content)
        except ValidationError:
            raise GrapeError(f"{self.name} didn't answer {reply.url.path} as vLLM 0.33 does.") from None

    def _send(self, method: str, path: str, body: dict[str, Any] | None = None) -> httpx2.Response:
        try:
            reply = self._http.request(method, path, json=body)
            if reply.is_success:
                return reply
            # A fault that it survives, such as too high a rank, would come again for ever.
            dead = reply.status_code == 500 and not self._http.get("/health").is_success
        except httpx2.TransportError as error:
            raise Unavailable(f"Can't reach {self.name}: {error or type(error).__name__}") from None
        raise self._error(reply, dead)

    def _error(self, reply: httpx2.Response, dead: bool) -> GrapeError:
        status, path = reply.status_code, reply.url.path
        try:
            said = str(reply.json()["error"]["message"])
        except (ValueError, LookupError, TypeError):
            said = reply.text
        said = said.replace(self._key, "[the key]") if self._key else said
        message = f"{self.name} answered {path} with {status}: {said[:500]}"
        if status == 401:
            return GrapeError(f"{self.name} refused the key. Set GRAPE_VLLM_KEY to its VLLM_API_KEY.")
        if status == 503 or (status == 404 and path == _GENERATE and "does not exist" in said):
            return Interrupted(message)
        if dead or status in (429, 502, 504):
            return Unavailable(message)
        if status == 404 and "Not Found" in said:
            flag = "VLLM_ALLOW_RUNTIME_LORA_UPDATING" if "lora" in path else "VLLM_SERVER_DEV_MODE"
            return GrapeError(f"{self.name} has no {path}. Check GRAPE_VLLM_URL, and start it with {flag}=1.")
        if path == "/collective_rpc" or "No adapter found" in said:
            return GrapeError(f"{message} Does it see GRAPE_VLLM_FOLDER under the same path?")
        return GrapeError(message)
