import os
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spectrarig.storage.disk import PAGE_BYTES, BackgroundWriter

CUTS = st.sets(st.integers(0, 5 * PAGE_BYTES) | st.integers(0, 5).map(PAGE_BYTES.__mul__), max_size=5)


@settings(max_examples=25)
@given(CUTS, st.randoms(), st.booleans())
def test_parts_written_in_any_order_make_the_whole(tmp_path_factory, cuts, random, system_can_bypass):
    whole = np.random.default_rng(0).integers(1, 256, 5 * PAGE_BYTES + 7, np.uint8)
    parts = list(zip([0, *sorted(cuts)], np.split(whole, sorted(cuts)), strict=True))
    random.shuffle(parts)
    path = tmp_path_factory.mktemp("disk") / "parts"
    path.touch()
    with pytest.MonkeyPatch.context() as patch:
        if not system_can_bypass:
            patch.delattr(os, "O_DIRECT", raising=False)
        with BackgroundWriter(path) as disk:
            for offset, part in parts:
                disk.write(offset, part, bypass_cache=random.random() < 0.8)
    assert path.read_bytes() == whole.tobytes()


def test_values_may_change_as_soon_as_they_are_handed_over(tmp_path):
    (tmp_path / "f").touch()
    values = np.empty(5_000_000, np.uint8)
    with BackgroundWriter(tmp_path / "f") as disk:
        for number in range(4):
            values[:] = number
            disk.write(number * len(values), values, bypass_cache=True)
    written = np.fromfile(tmp_path / "f", np.uint8).reshape(4, -1)
    assert (written == np.arange(4)[:, None]).all()


def test_a_failure_of_the_last_write_is_not_lost(tmp_path):
    (tmp_path / "f").touch()
    with pytest.raises(OSError), BackgroundWriter(tmp_path / "f") as disk:
        disk.write(-1, np.zeros(1))


@pytest.mark.parametrize("size", [100_000, 4_000_000])
def test_a_stalled_disk_holds_the_workers_back(tmp_path, monkeypatch, size):
    (tmp_path / "f").touch()
    disk_wakes, handed_over = threading.Event(), []
    monkeypatch.setattr(BackgroundWriter, "_write", lambda *_: disk_wakes.wait())
    values = np.zeros(size, np.uint8)
    with BackgroundWriter(tmp_path / "f") as disk:
        worker = threading.Thread(
            target=lambda: handed_over.extend(disk.write(0, values) for _ in range(80_000_000 // size))
        )
        worker.start()
        worker.join(0.2)
        waiting_bytes = size * len(handed_over)
        disk_wakes.set()
        worker.join()
    assert waiting_bytes < 40_000_000
