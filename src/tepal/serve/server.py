"""The socket, who may use it, and the server that runs on it."""

import errno
import ipaddress
import re
import secrets
import signal
import socket
from collections.abc import Sequence

import uvicorn
from starlette.types import ASGIApp

from tepal.errors import InputError
from tepal.serve.connection import connection_limits
from tepal.serve.guard import Access

_LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
_GRACE_SECONDS = 60


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4, where a name has both
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use. Give another with --port, or 0 for any free one."
        else:
            message = f"Cannot listen on {host!r}, port {port}: {error}. Check --host and --port."
        raise InputError(message) from error
    # Without it, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def as_host(address: str) -> str:
    """As it is written in a URL."""
    return f"[{address}]" if ":" in address else address


def access_for(address: str, token: str | None, more_hosts: Sequence[str] = ()) -> Access:
    """Wherever others can reach it there is a token, which alone decides unless hosts are named."""
    if token and not re.fullmatch("[!-~]+", token):
        raise InputError("A token may hold only ASCII letters, digits and signs, and no space.")
    hosts = {*_LOCAL_NAMES, as_host(address), *map(str.lower, more_hosts)}
    if ipaddress.ip_address(address).is_loopback and not more_hosts:
        return Access(hosts, token or None)
    return Access(hosts if more_hosts else None, token or secrets.token_urlsafe(24))


def prepare(app: ASGIApp) -> uvicorn.Server:
    """A server that, from now on, meets SIGTERM and Ctrl-C by finishing its running requests."""
    protocol, backlog = connection_limits()
    config = uvicorn.Config(
        app,
        http=protocol,
        backlog=backlog,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, which would end us with a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    return server
