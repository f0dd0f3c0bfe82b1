"""Who may ask for actions. Clients may have no token, so without one it goes by where a request is from."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from starlette.requests import HTTPConnection

from grape_app.web.client import LOOPBACK
from grape_app.web.guard import host_name

Network = IPv4Network | IPv6Network

_OWN_NAMES = (*LOOPBACK, "0.0.0.0")  # Both projects' examples call the last.
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@dataclass(frozen=True)
class Access:
    robot_token: str = field(repr=False)
    networks: Sequence[Network] = ()
    """Those, besides loopback, that need no token."""
    hosts: Sequence[str] = ()

    def refusal(self, request: HTTPConnection) -> str | None:
        headers = request.headers
        if "origin" in headers or headers.get("sec-fetch-site", "none") != "none":
            return "Web pages may not call this server."
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() in ("api-key", "bearer") and hmac.compare_digest(
            given.strip().encode(), self.robot_token.encode()
        ):
            return None
        token = "`grape token --robot` prints"
        if any(name.startswith(_PROXY_HEADERS) for name in headers):
            return f"A request through a proxy needs the key that {token}."
        peer = _address(request.client.host if request.client else "")
        if peer is None or not (peer.is_loopback or any(peer in network for network in self.networks)):
            return f"{peer} is not let in. Start with --allow {peer}, or send the key that {token}."
        # A page can point a name of its own at this machine, but not an address. And a local peer that asks
        # for another address is relaying for someone else.
        name = host_name(headers.get("host", ""))
        if name in (*_OWN_NAMES, *map(str.lower, self.hosts)) or (_address(name) and not peer.is_loopback):
            return None
        return f"This server doesn't answer to {name!r}. Add the name to GRAPE_HOSTS."
