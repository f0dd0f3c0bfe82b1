"""A model behind an OpenAI-compatible server: vLLM, OpenAI, Ollama or `transformers serve`."""

import base64
import io
import json
from typing import Any
from urllib.parse import urlsplit

import openai
from PIL.Image import Image

from grape_vla.models.chat import BadAnswer, ModelError, Question

RETRIES = 3
"""Of a time-out, a lost connection, a 429 or a 5xx. The client backs off, and obeys Retry-After."""


def _picture(image: Image) -> dict[str, Any]:
    image.save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


class EndpointModel:
    def __init__(self, model: str, url: str, key: str | None, timeout: float, sees: bool = False) -> None:
        parts = urlsplit(url)
        self.name = f"{model} at {parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        self.sees, self._model, self._key, self._timeout = sees, model, key, timeout
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",  # Left to itself, it would send $OPENAI_API_KEY to any server.
            timeout=timeout,
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(trust_env=parts.scheme == "https"),
        )

    def answer(self, question: Question) -> str:
        try:
            reply = json.loads(self._send(question))["choices"][0]
            text, ending = reply["message"].get("content") or "", reply.get("finish_reason")
            if not isinstance(text, str):
                raise TypeError
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(
                f"{self.name} didn't answer with a chat completion. Does its URL end in /v1?"
            ) from None
        if ending == "length":
            raise BadAnswer("The answer was cut off before its end.", text)
        return text

    def _send(self, question: Question) -> bytes:
        messages: list[Any] = question.messages
        if question.images:
            first = messages[-len(question.turns)]
            first["content"] = [*map(_picture, question.images), {"type": "text", "text": first["content"]}]
        form = {"name": question.lesson.name, "schema": question.schema, "strict": True}
        request: dict[str, Any] = {
            "model": self._model,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": form},
        }
        create = self._client.chat.completions.with_raw_response.create
        try:
            try:
                return bytes(create(**request, temperature=0, max_tokens=question.max_tokens).content)
            except openai.BadRequestError as error:
                if error.param not in ("temperature", "max_tokens"):
                    raise
                return bytes(create(**request).content)  # OpenAI's reasoning models take neither.
        except openai.APITimeoutError:
            fault = f"gave no answer in {self._timeout:g} s, {RETRIES + 1} times"
        except openai.APIConnectionError as error:
            fault = f"can't be reached: {error.__cause__}"
        except openai.APIStatusError as error:
            said = error.response.text.replace(self._key, "[the key]") if self._key else error.response.text
            fault = f"answered {error.status_code}: {said[:300]}"
        raise ModelError(f"The model {self.name} {fault}")
