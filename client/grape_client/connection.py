"""JSON over one HTTP connection to the policy service. It follows no redirect and uses no proxy."""

from __future__ import annotations

import json
import os
import re
import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from grape_client.errors import ClientError, ConnectionLost, NotFound

TIMEOUT = 15.0
_MAX_REPLY = 16 << 20


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


class Connection:
    """For one thread."""

    def __init__(self, url: str | None, token: str | None) -> None:
        self.url = (url or os.environ.get("GRAPE_POLICY_URL") or "http://127.0.0.1:8001").strip().rstrip("/")
        self._token = (token or os.environ.get("GRAPE_ROBOT_TOKEN") or "").strip()
        if not re.fullmatch("[!-~]+", self._token):
            raise ClientError("Pass `token`, or set GRAPE_ROBOT_TOKEN, to what `grape token --robot` prints.")
        try:
            parts = urlsplit(self.url)
            kind = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            self._http, self._prefix = kind(parts.netloc), parts.path
        except (KeyError, ValueError, HTTPException):
            raise ClientError(f"The URL must be like http://127.0.0.1:8001, not {self.url!r}.") from None

    def send(self, method: str, path: str, body: Any, timeout: float = TIMEOUT) -> Any:
        """A request whose connection drops is sent once more, so it must be one that may come twice."""
        try:
            data = json.dumps(body, allow_nan=False, default=_plain).encode()
        except (TypeError, ValueError) as error:
            raise ClientError(f"Only finite numbers, text and lists can be sent: {error}") from None
        deadline, cause = time.monotonic() + timeout, "timed out"
        for _ in range(2):
            left = deadline - time.monotonic()
            if left <= 0:
                break
            try:
                return self._exchange(method, path, data, left)
            except (OSError, HTTPException) as error:
                self.close()  # Or its reply could pass for the next request's.
                cause = str(error) or type(error).__name__
        raise ConnectionLost(f"Can't reach GRAPE's policy service at {self.url}: {cause}")

    def _exchange(self, method: str, path: str, data: bytes, timeout: float) -> Any:
        self._http.timeout = timeout
        if self._http.sock:
            self._http.sock.settimeout(timeout)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        self._http.request(method, f"{self._prefix}/v1{path}", data, headers)
        with self._http.getresponse() as reply:
            status, text = reply.status, reply.read(_MAX_REPLY)
            if reply.length:
                raise HTTPException("the reply was cut short")
        try:
            content = json.loads(text or "null")
            if 200 <= status < 300:
                return content
            message = content["error"]["message"]
        except (ValueError, KeyError, TypeError):
            message = f"{self.url} answered {status}, and not as GRAPE's policy service does."
        if status == 429 or status >= 500:
            raise ConnectionLost(message)
        raise (NotFound if status == 404 else ClientError)(message)

    def close(self) -> None:
        self._http.close()
