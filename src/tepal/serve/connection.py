"""Time-outs and a cap for connections, which uvicorn keeps for as long as a client likes."""

import asyncio
import sys
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tepal.serve.limits import PATIENCE_SECONDS

_MOST_CONNECTIONS = 512
_MOST_HEADER_BYTES = 2**16


def _descriptors() -> int:
    """As many open files as the system allows us, which may be only 256 at first."""
    if sys.platform == "win32":
        return 4 * _MOST_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * _MOST_CONNECTIONS if hard < 0 else min(4 * _MOST_CONNECTIONS, hard)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def connection_limits() -> tuple[type[Connection], int]:
    """The protocol, and a backlog. Up to three backlogs are accepted before any is counted."""
    most = min(_MOST_CONNECTIONS, _descriptors() // 4)
    return type("Capped", (Connection,), {"most": most, "waiting": {}}), most // 2


class Connection(HttpToolsProtocol):
    """Closed if it keeps us waiting for a request, or does not read its answer."""

    most: int
    waiting: dict[Connection, asyncio.TimerHandle]  # the longest first
    _is_in_header, _header_bytes = False, 0
    _unsent = 0

    def _wait(self) -> None:
        self._stop_waiting()
        self._unsent = self.transport.get_write_buffer_size()
        self.waiting[self] = self.loop.call_later(PATIENCE_SECONDS, self._time_out)

    def _time_out(self) -> None:
        """A slow reader is let be, while it gets on."""
        self._wait() if self.transport.get_write_buffer_size() < self._unsent else self._drop()

    def _stop_waiting(self) -> None:
        if timer := self.waiting.pop(self, None):
            timer.cancel()

    def _drop(self) -> None:
        self._stop_waiting()
        self.connections.discard(self)
        self.transport.abort()

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._wait()
        if len(self.connections) > self.most:  # so that silent ones cannot keep others out
            next(iter(self.waiting))._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._header_bytes += len(data) * self._is_in_header
        super().data_received(data)
        if self._is_in_header and self._header_bytes > _MOST_HEADER_BYTES:
            self._drop()

    def on_message_begin(self) -> None:
        self._is_in_header, self._header_bytes = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._is_in_header = False
        self._stop_waiting()
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self._is_idle:
            self._wait()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._wait()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._wait() if self._is_idle else self._stop_waiting()
