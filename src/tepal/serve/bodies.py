"""How much of requests' bodies may be in memory, and how slowly they may arrive."""

import asyncio
import time

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from tepal.serve.limits import PATIENCE_SECONDS, in_megabytes

_MOST_BYTES = 110 * 2**20  # two of the largest uploads, and one of the largest JSON bodies
_SMALL_BYTES = 2**16  # these always pass, so that large ones cannot hold them up
_QUEUE_SECONDS = 60
_LEAST_BYTES_A_SECOND = 20_000
_CLOSING = {"Connection": "close"}


def too_large(most: int) -> HTTPException:
    advice = "Send it in parts, or use `tepal predict`."
    return HTTPException(413, f"The body is over the limit of {in_megabytes(most)}. {advice}")


class Bodies:
    """A body is counted, by its stated size, before any of it is read."""

    def __init__(self) -> None:
        self._held = 0

    async def admit(self, size: int) -> HTTPException | None:
        if size <= _SMALL_BYTES:
            return None
        deadline = time.monotonic() + _QUEUE_SECONDS
        while self._held + size > _MOST_BYTES:
            if time.monotonic() > deadline:
                message = "The server is busy with other large requests. Try again shortly."
                return HTTPException(503, message, _CLOSING | {"Retry-After": "10"})
            await asyncio.sleep(0.05)
        self._held += size
        return None

    def release(self, size: int) -> None:
        self._held -= size if size > _SMALL_BYTES else 0


def limited(receive: Receive, most: int) -> Receive:
    received, is_whole, started = 0, False, time.monotonic()

    async def within_limits() -> Message:
        nonlocal received, is_whole
        earned = started + received / _LEAST_BYTES_A_SECOND - time.monotonic()
        try:
            # After the body, a response listens here for the client going away.
            async with asyncio.timeout(None if is_whole else PATIENCE_SECONDS + min(earned, 0)):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The body came too slowly. Send it again.", _CLOSING) from None
        received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
        if received > most:
            raise too_large(most)
        return message

    return within_limits
