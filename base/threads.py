"""Running blocks of array work on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")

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


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
