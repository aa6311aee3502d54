"""How slow work, deep inside a parser, tells whoever waits for it how far it has come."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[float], object]  # Is given the share that is done, from 0 to 1.

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(share: float) -> None:
    if tell := listener.get():
        tell(share)
