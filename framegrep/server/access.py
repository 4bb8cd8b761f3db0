"""Who may ask. Without a token, only programs on this machine and the server's own page."""

import hashlib
import hmac
import ipaddress
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from framegrep.index.database import Transaction
from framegrep.server.routing import problem

OPEN = ("/", "/healthz", "/api/session")  # and the page's files, which hold nothing of the user's
PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")
COOKIE_SECONDS = 365 * 86400
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",  # an <img> on another site sends no Origin
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def made_token(txn: Transaction) -> str:
    """It is kept, so that clients go on working after a restart."""
    txn.set_setting("token", token := txn.setting("token") or secrets.token_urlsafe(24))
    return str(token)


class Access:
    def __init__(self, token: str | None, allowed_hosts: Sequence[str]) -> None:
        self._token, self._allowed = token, {host.lower() for host in allowed_hosts}
        # Browsers send a cookie to every port of a host, so it must not be the token, and its name must differ.
        self._pass = hashlib.sha256(b"cookie " + (token or "").encode()).hexdigest()
        self._cookie = f"framegrep-{hashlib.sha256(self._pass.encode()).hexdigest()[:8]}"

    def accepts(self, token: str) -> bool:
        return not self._token or _same(token.strip(), self._token)

    def remember(self, request: web.Request, response: web.StreamResponse) -> None:
        secure = request.headers.get("Origin", "").startswith("https:")
        response.set_cookie(
            self._cookie, self._pass, max_age=COOKIE_SECONDS, httponly=True, samesite="Strict", secure=secure or None
        )

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._token and (not is_loopback(host_name(host)) or any(h in request.headers for h in PROXY_HEADERS)):
            return problem(403, "Host: only loopback's is served; behind a proxy, start with --allow-host NAME")
        if origin is not None and not self._is_own(origin.partition("://")[2].lower(), host.lower()):
            return problem(403, "Origin: pages of other sites may not use this server")
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        known = self.accepts(token if scheme.lower() == "bearer" else "")
        if known or _same(request.cookies.get(self._cookie, ""), self._pass) or _is_open(request.path):
            return await handler(request)
        return problem(401, "Authorization: give the token, as `Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})

    def _is_own(self, site: str, host: str) -> bool:
        """A proxy may pass on its name without the port, or not at all. Another port of this host is another site."""
        behind_proxy = host_name(site) in self._allowed and (":" not in host or is_loopback(host_name(host)))
        return bool(site) and (site == host or site in self._allowed or behind_proxy)


def _is_open(path: str) -> bool:
    return path in OPEN or path.startswith("/static/")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    response.headers["Server"] = "framegrep"
