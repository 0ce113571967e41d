"""Running blocks of array work on every core, and reporting how far the work is."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")
Progress: TypeAlias = Callable[[int, int], None]
"""Called with the steps that are done, and the steps in all."""

_BLOCKS_AT_ONCE = 8
# Memory bandwidth is spent by then, and each further thread would hold one more block.
_MAX_THREADS = 4


def no_progress(done: int, total: int) -> None:
    """The default `Progress`, which reports to nobody."""


def slices(count: int, size: int) -> list[slice]:
    """`range(count)` cut into blocks of `size`. The last may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def map_blocks(
    work: Callable[[Block], Outcome],
    blocks: Sequence[Block],
    threads: int | None = None,
    progress: Progress = no_progress,
) -> list[Outcome]:
    """`work` for each block, in order. `progress`, and the work of a single block, run in the caller's thread."""

    def collect(outcomes: Iterable[Outcome]) -> list[Outcome]:
        collected = []
        for outcome in outcomes:
            collected.append(outcome)
            progress(len(collected), len(blocks))
        return collected

    threads = min(threads or min(os.cpu_count() or 1, _MAX_THREADS), len(blocks))
    if threads <= 1:
        return collect(map(work, blocks))
    with one_thread():
        pool = ThreadPoolExecutor(threads)
        try:
            return collect(pool.map(work, blocks))
        finally:
            pool.shutdown(cancel_futures=True)


def stream_blocks(
    work: Callable[[Block], Outcome], blocks: Sequence[Block], progress: Progress = no_progress
) -> Iterator[Outcome]:
    """As `map_blocks`, but a few blocks at a time, so that their outcomes need not all be held."""
    for few in slices(len(blocks), _BLOCKS_AT_ONCE):
        yield from map_blocks(work, blocks[few])
        progress(few.stop, len(blocks))


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep the linear-algebra libraries to one thread. On small matrices, more are several times slower."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the pools takes milliseconds, so it is repeated only after an import, which may bring another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
