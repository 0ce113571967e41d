import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.base.threads import map_blocks, slices


@given(st.integers(0, 100), st.integers(1, 30))
def test_slices_cover_a_range_once(count, size):
    assert [index for part in slices(count, size) for index in range(part.start, part.stop)] == [
        *range(count)
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_progress_rises_in_the_callers_thread(threads):
    calls = []
    squares = map_blocks(
        lambda n: n * n, range(4), threads, lambda *step: calls.append((*step, threading.get_ident()))
    )
    assert squares == [0, 1, 4, 9]
    assert calls == [(done, 4, threading.get_ident()) for done in (1, 2, 3, 4)]


def test_an_interruption_drops_the_blocks_that_have_not_begun():
    begun = []

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        map_blocks(lambda n: (begun.append(n), time.sleep(0.005)), range(1000), 2, interrupt)
    assert len(begun) < 500
