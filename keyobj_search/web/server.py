"""Listens, says where, and serves until interrupted."""

import ipaddress
import re
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from platformdirs import user_cache_path

from indexer.errors import InputError
from indexer.features.runtimes import Device
from keyobj_search.cli.output import say, warn
from keyobj_search.web.app import create_app
from keyobj_search.web.workspace import Workspace

TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)
"""Too long to guess, and the same in an address, a header and a cookie."""


class Server(uvicorn.Server):
    def __init__(self, workspace: Workspace, token: str | None) -> None:
        super().__init__(uvicorn.Config(create_app(workspace, token), log_config=None, proxy_headers=False))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """A paused video keeps its download open, and uvicorn would wait for it."""
        for listener in self.servers:
            listener.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def token_for(address: str, given: str | None) -> str | None:
    if given is not None and not TOKEN.fullmatch(given):
        raise InputError("A token is 16 to 200 letters, digits or any of . _ ~ -. Choose another.")
    return given or (None if ipaddress.ip_address(address).is_loopback else secrets.token_urlsafe(24))


def run(
    folders: Sequence[Path], host: str, port: int, token: str | None, browser: bool, device: Device
) -> None:
    workspace = Workspace(folders, user_cache_path("keyobj") / "pictures", device)
    workspace.opened()  # A library that is there and cannot be used is refused now.
    try:
        family, *_, where = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        token = token_for(str(where[0]), token)
        listener = socket.create_server(where, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error}. Give another --port or --host."
        ) from None
    # Without this, which connections inherit, a small answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    name = socket.gethostname() if bound.is_unspecified else f"[{bound}]" if bound.version == 6 else address
    page = f"http://{name}:{port}/" + (f"?token={token}" if token else "")
    say(f"keyobj is at {page} (Ctrl-C stops it)")
    sys.stdout.flush()
    if not bound.is_loopback:
        warn("That address lets anyone use the library and index this machine's videos. It is not encrypted.")
    if browser and sys.stdout.isatty():
        threading.Thread(target=_open_page, args=[page], daemon=True).start()
    threading.Thread(target=workspace.warm).start()
    try:
        Server(workspace, token).run([listener])
    except KeyboardInterrupt:
        pass
    finally:
        listener.close()


def _open_page(page: str) -> None:
    if "?" not in page:  # A browser's command line would show the token to the machine's other users.
        webbrowser.open(page)
