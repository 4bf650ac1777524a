"""Bulk work as a pure function over chunks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

import loky

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_SIZE = 500


def core_count() -> int:
    """The cores that this process may really use, container limits included."""
    return int(loky.cpu_count())


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky neither forks a threaded process nor re-runs the caller's script.
    # The timeout lets workers end by themselves if their parent is killed.
    pool = loky.ProcessPoolExecutor(max_workers=workers, timeout=60)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def map_chunks(
    work: Callable[[list[Item]], Result], items: Iterable[Item], size: int = CHUNK_SIZE
) -> Iterator[Result]:
    """One result per chunk, in order. Only a few chunks are in memory at once, and a small job starts no process."""
    remaining = iter(items)
    chunks = iter(lambda: list(islice(remaining, size)), [])
    head = list(islice(chunks, 3))
    workers = core_count() if len(head) == 3 else 1
    if workers == 1:
        yield from map(work, chain(head, chunks))
        return
    with process_pool(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for chunk in chain(head, chunks):
            pending.append(pool.submit(work, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
