"""Lets only the page itself, and programs that the user runs, reach the library."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        await (answer or self.app)(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        headers = request.headers
        host = headers.get("host", "")
        opening_page = (
            request.scope["path"] == "/" and headers.get("sec-fetch-mode", "navigate") == "navigate"
        )
        # Another site can point its own name at this machine. It cannot learn the token.
        if not self.token and not _is_loopback(host):
            return _refusal(403, "This server answers to localhost only. Use the address that it printed.")
        foreign_origin = headers.get("origin", f"//{host}").partition("//")[2] != host
        foreign_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign_origin or (foreign_site and not opening_page):
            return _refusal(403, "Another site may not use this library. Open keyobj's own page.")
        if not self.token:
            return None
        # Cookies do not tell ports apart, so two servers on one machine need two names.
        cookie = f"keyobj-{request.scope['server'][1]}"
        if opening_page and self._is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("./", 303)  # Takes the token out of the address bar and bookmarks.
            welcome.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return welcome
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            return None
        return _refusal(401, "This server needs its token. Open the whole address that it printed.")

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), str(self.token).encode())


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return "@" not in host and (name == "localhost" or ipaddress.ip_address(name).is_loopback)
    except ValueError:
        return False


def _refusal(status: int, message: str) -> Response:
    return JSONResponse(
        {"detail": message}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None
    )
