"""Blobs in MinIO, or any S3."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from typing import ClassVar
from urllib.parse import unquote, urlsplit

import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import InvalidResponseError, S3Error, ServerError

from grape_store.blobs import Listed, checked, key_at, key_of, lost, place_of
from grape_vla.errors import DiskFull, GrapeError, Unavailable

_FULL = ("XMinioStorageFull", "XMinioAdminBucketQuotaExceeded")


@cache
def _client(url: str) -> Minio:
    parts = urlsplit(url)
    pool = urllib3.PoolManager(
        maxsize=16,
        timeout=urllib3.Timeout(connect=5, read=120),
        retries=urllib3.Retry(3, backoff_factor=0.2),
    )
    address = parts.netloc.rpartition("@")[2]
    return Minio(
        address,
        unquote(parts.username or ""),
        unquote(parts.password or ""),
        secure=parts.scheme == "https",
        http_client=pool,
    )


@dataclass(frozen=True)
class BucketBlobs:
    url: str = field(repr=False)
    """`http[s]://ACCESS_KEY:SECRET_KEY@HOST:PORT/BUCKET`"""
    readers: ClassVar[int] = 4

    @property
    def name(self) -> str:
        return urlsplit(self.url).path.strip("/")

    @contextmanager
    def _server(self) -> Iterator[Minio]:
        try:
            yield _client(self.url)
        except S3Error as error:
            if error.code in _FULL:
                raise DiskFull.under(f"the bucket {self.name!r}") from None
            kind = Unavailable if error.response.status >= 429 else GrapeError
            raise kind(f"The bucket {self.name!r} answered {error.code}: {error.message}") from None
        except (urllib3.exceptions.HTTPError, InvalidResponseError, ServerError) as error:
            raise Unavailable(f"Can't reach the bucket {self.name!r} ({type(error).__name__}).") from None

    def create(self) -> None:
        with self._server() as server:
            if not server.bucket_exists(self.name):
                server.make_bucket(self.name)

    def put(self, data: bytes, owner: str | None = None) -> str:
        key = key_of(data, owner)
        with self._server() as server:
            server.put_object(self.name, place_of(key), BytesIO(data), len(data))
        return key

    def get(self, key: str) -> bytes:
        with self._server() as server:
            try:
                reply = server.get_object(self.name, place_of(key))
            except S3Error as error:
                if error.code == "NoSuchKey":
                    raise lost(key) from None
                raise
            try:
                return checked(reply.read(), key)
            finally:
                reply.close()
                reply.release_conn()

    def list(self, owner: str | None = None) -> Iterator[Listed]:
        with self._server() as server:
            for each in server.list_objects(self.name, f"{owner}/" if owner else None, recursive=True):
                if (key := key_at(each.object_name or "")) and each.last_modified:
                    yield Listed(key, each.size or 0, each.last_modified.timestamp())

    def delete(self, keys: Iterable[str]) -> None:
        with self._server() as server:
            for fault in server.remove_objects(self.name, (DeleteObject(place_of(key)) for key in keys)):
                raise GrapeError(f"Can't delete {fault.name} from the bucket {self.name!r}: {fault.message}")
