"""Hands reading to a second process, since threads would only take turns at it."""

import marshal
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

T = TypeVar("T")

MANY = 2000


@contextmanager
def meanwhile(work: Callable[[], T], *, worthwhile: bool) -> Iterator[Callable[[], T]]:
    """Gives a function to get the result by. `work` changes nothing and returns plain data, so it may be done twice."""
    # Forking is not safe beside other threads, which a notebook's kernel has.
    if not worthwhile or threading.active_count() > 1 or (os.cpu_count() or 1) < 2:
        yield work
        return
    reader, writer = os.pipe()
    child = None
    with suppress(OSError):
        child = os.fork()
    if child == 0:
        try:
            os.close(reader)
            with os.fdopen(writer, "wb") as stream:
                stream.write(marshal.dumps(cast(Any, work())))
        finally:
            os._exit(0)
    os.close(writer)

    def result() -> T:
        try:
            return cast(T, marshal.loads(source.read()))
        except (EOFError, ValueError):
            return work()

    with os.fdopen(reader, "rb") as source:
        try:
            yield result
        finally:
            if child:
                with suppress(OSError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def mapped(work: Callable[[str], T], names: Sequence[str]) -> list[T]:
    half = len(names) // 2
    with meanwhile(lambda: list(map(work, names[half:])), worthwhile=len(names) >= MANY) as rest:
        return list(map(work, names[:half])) + rest()
