"""What every request passes first: the Host header, the token and the size of the body."""

import hmac
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tepal.serve.bodies import Bodies, limited, too_large
from tepal.serve.limits import Limits

_OPEN_PATHS = ("/", "/docs", "/health")  # like /static, they say nothing of the model
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_SAFE_HEADERS = {
    b"content-security-policy": _POLICY,
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
    b"cache-control": b"no-store",
}


@dataclass(frozen=True)
class Access:
    hosts: Collection[str] | None  # the names to answer to; None for any
    token: str | None = None

    def key_for(self, path: str) -> str:
        """Lets a link, which cannot send the token, read that one path."""
        return hmac.new(
            (self.token or "").encode(), path.encode(errors="replace"), "sha256"
        ).hexdigest()


def refusal(error: HTTPException) -> Response:
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


class Guard:
    """Plain ASGI, since Starlette's base class for middleware costs more than a prediction."""

    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app, self._access, self._limits = app, access, limits
        self._bodies = Bodies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_upload, headers = scope["path"].endswith("/file"), Headers(scope=scope)
        most = self._limits.upload_bytes if is_upload else self._limits.body_bytes

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*(_SAFE_HEADERS | dict(message["headers"])).items()]
            await send(message)

        size = most if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        fault = self._fault(scope, headers, size, most) or await self._bodies.admit(size)
        if fault:
            await refusal(fault)(scope, receive, send_with_headers)
            return
        try:
            await self._app(scope, limited(receive, most), send_with_headers)
        finally:
            self._bodies.release(size)

    def _answers_to(self, host: str) -> bool:
        """A name given with a port must come with that port, unless it is the usual one."""
        name = re.sub(r":\d*$", "", host)
        spellings = {host, name} | ({f"{name}:80", f"{name}:443"} if name == host else set())
        return self._access.hosts is None or not spellings.isdisjoint(self._access.hosts)

    def _fault(self, scope: Scope, headers: Headers, size: int, most: int) -> HTTPException | None:
        # Otherwise a web site could point a name of its own at this machine and read the answers.
        if not self._answers_to(headers.get("host", "").lower()):
            advice = "Use the address that it printed, or start it with --allow-host."
            return HTTPException(400, f"The server does not answer to this Host. {advice}")
        is_open = scope["path"] in _OPEN_PATHS or scope["path"].startswith("/static/")
        if not (is_open or self._has_token(headers) or self._has_key(scope)):
            advice = "Send it in the header `Authorization: Bearer TOKEN`."
            challenge = {"WWW-Authenticate": "Bearer"}
            return HTTPException(401, f"The token is missing or wrong. {advice}", challenge)
        return too_large(most) if size > most else None

    def _has_key(self, scope: Scope) -> bool:
        wanted = f"key={self._access.key_for(scope['path'])}".encode()
        return scope["method"] == "GET" and secrets.compare_digest(scope["query_string"], wanted)

    def _has_token(self, headers: Headers) -> bool:
        if self._access.token is None:
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = secrets.compare_digest(given.strip().encode(), self._access.token.encode())
        return is_right and scheme.lower() == "bearer"
