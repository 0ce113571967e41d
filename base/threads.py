"""Running blocks of array work on every core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeAlias, TypeVar

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")
Progress: TypeAlias = Callable[[int, int], None]
"""Told how much of some work is done, and how much there is."""

_BLOCKS_AT_ONCE = 8
# Memory bandwidth is spent by then, and each further thread would hold one more block.
_MAX_THREADS = 4


def map_blocks(
    work: Callable[[Block], Outcome], blocks: Sequence[Block], threads: int | None = None
) -> list[Outcome]:
    """`work` for each block, in order. A single block runs in the caller's thread, at no extra cost."""
    threads = min(threads or min(os.cpu_count() or 1, _MAX_THREADS), len(blocks))
    if threads <= 1:
        return [work(block) for block in blocks]
    # Blocks are too small for the linear-algebra library to share out, and its threads would fight ours.
    with _thread_pools().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))


def no_progress(done: int, total: int) -> None:
    """For callers who do not ask."""


def stream_blocks(
    work: Callable[[Block], Outcome], blocks: Sequence[Block], progress: Progress = no_progress
) -> Iterator[Outcome]:
    """As `map_blocks`, but a few blocks at a time, so that their outcomes need not all be held."""
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        yield from map_blocks(work, blocks[start : start + _BLOCKS_AT_ONCE])
        progress(min(start + _BLOCKS_AT_ONCE, len(blocks)), len(blocks))


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
