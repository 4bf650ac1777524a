"""Bulk work as a pure function over chunks."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import loky

from .errors import InvalidError
from .garbage import collect_garbage_rarely

_CHUNK_SIZE = 500
WORKER_WAIT_SECONDS = 10  # for a cluster that is starting or replacing its workers
CLUSTER_VARIABLE = "CURLYARROW_CLUSTER"  # a Dask scheduler's address


def core_count() -> int:
    """The cores that this process may really use, container limits included."""
    return int(loky.cpu_count())


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky neither forks a threaded process nor re-runs the caller's script.
    # The timeout lets workers end by themselves if their parent is killed.
    warnings.filterwarnings("ignore", "A worker", module="loky")  # it was replaced, and no work was lost
    settings = {"OMP_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}
    pool = loky.ProcessPoolExecutor(workers, timeout=60, initializer=collect_garbage_rarely, env=settings)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@dataclass(frozen=True)
class _Workers:
    pool: Executor
    count: int
    require_any: Callable[[], None] = lambda: (
        None
    )  # a cluster's workers can all leave, and its tasks then wait for ever

    def result[Result](self, future: Future[Result]) -> Result:
        while not wait([future], timeout=WORKER_WAIT_SECONDS).done:
            self.require_any()
        return future.result()


@contextmanager
def _local() -> Iterator[_Workers]:
    with process_pool(core_count()) as pool:
        yield _Workers(pool, core_count())


@contextmanager
def _cluster(address: str) -> Iterator[_Workers]:
    try:
        from distributed import Client

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise InvalidError('A cluster needs Dask: install it with pip install ".[dask]".') from None
    except OSError, ValueError:
        raise InvalidError(f"No Dask scheduler answers at {address}: check the address.") from None

    def require_workers() -> None:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InvalidError(f"The Dask scheduler at {address} has no workers: start some.") from None

    with client:
        require_workers()
        yield _Workers(client.get_executor(pure=False), max(1, sum(client.nthreads().values())), require_workers)


def map_items[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], size: int = _CHUNK_SIZE
) -> Iterator[Result]:
    """`map`, on all cores if there are many items. Slow work wants a smaller `size` of chunk."""
    return chain.from_iterable(map_chunks(partial(_each, work), items, size, os.environ.get(CLUSTER_VARIABLE)))


def _each[Item, Result](work: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return list(map(work, items))


def map_chunks[Item, Result](
    work: Callable[[list[Item]], Result], items: Iterable[Item], size: int, address: str | None = None
) -> Iterator[Result]:
    """One result per chunk, in order. Only a few chunks are in memory at once, and a small job starts no process."""
    remaining = iter(items)
    chunks = iter(lambda: list(islice(remaining, size)), [])
    head = list(islice(chunks, 3))
    if not address and (len(head) < 3 or core_count() == 1):
        yield from map(work, chain(head, chunks))
        return
    with _cluster(address) if address else _local() as workers:
        pending: deque[Future[Result]] = deque()
        for chunk in chain(head, chunks):
            pending.append(workers.pool.submit(work, chunk))
            if len(pending) > 4 * workers.count:
                yield workers.result(pending.popleft())
        while pending:
            yield workers.result(pending.popleft())
