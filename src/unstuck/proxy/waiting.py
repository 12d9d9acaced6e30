"""Waiting for a condition that synchronous code brings about."""

from collections.abc import Callable

import anyio


class Signal:
    """Like a condition variable, but `fire` needs no lock and so no coroutine."""

    def __init__(self) -> None:
        self._event: anyio.Event | None = None

    def fire(self) -> None:
        if self._event:
            self._event.set()
            self._event = None

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._event = self._event or anyio.Event()
            await self._event.wait()


def first_of(error: Exception) -> Exception:
    """What went wrong first in a task group."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
