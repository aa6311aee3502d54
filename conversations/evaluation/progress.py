"""Progress bars, on stderr so that the report can be piped."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 2


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))


def work_through(
    description: str, work: Callable[[T], Awaitable[R]], items: Sequence[T], at_once: int = AT_ONCE
) -> list[R]:
    """A few at a time. The results are in the items' order."""
    places = asyncio.Semaphore(at_once)

    async def one(item: T) -> R:
        async with places:
            result = await work(item)
        advance()
        return result

    async def every() -> list[R]:
        return await asyncio.gather(*map(one, items))

    with progress_bar(description, len(items)) as advance:
        return asyncio.run(every())


def restore_cursor() -> None:
    """A process that is killed under its bar leaves the cursor hidden."""
    Console(stderr=True).show_cursor()
