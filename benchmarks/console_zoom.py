"""A 100-megapixel result in the console, from a cold disk, beside release 0.1.0. Linux only.

Usage: python console_zoom.py EARLIER_PYTHON [FOLDER]

EARLIER_PYTHON is that of an environment with release 0.1.0 and its `console` extra. Each release makes the
same picture in its own format, which takes 27 GB. Give a FOLDER to keep those files for the next run.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import print_table
from console_driver import Server, median_click_s, new_picture, new_tab

from spectrarig.acquisition import capture, init
from spectrarig.processing import process
from spectrarig.simulators import PAINTS
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import open_image_result
from spectrarig.storage.painting_records import ImageRecord
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

SHAPE = (8660, 11548)
EARLIER_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

# `enlarged_example`, in the names of release 0.1.0.
EARLIER_ENLARGED_EXAMPLE = """
import sys, numpy as np
from spectrarig.acquisition import capture, init
from spectrarig.processing import process
from spectrarig.storage import create_image_result, open_image_result

init(".")
process(capture("painting.toml", "scan.h5").path, "small.h5")
with open_image_result("small.h5") as small:
    planes, nm = np.moveaxis(small.reflectance[:], -1, 0).copy(), small.wavelengths_nm
    details, extras = small.details, small.extras
shape = int(sys.argv[2]), int(sys.argv[3])
with create_image_result(sys.argv[1], shape, nm, simulated=True) as writer:
    uncertainty, mask = np.full(writer.tile, 0.01, np.float32), np.zeros(writer.tile, np.uint8)
    source = lambda start, axis: (start + np.arange(writer.tile[axis])) * planes.shape[1 + axis] // shape[axis]
    for top in range(0, shape[0], writer.tile[0]):
        rows = planes.take(source(top, 0), axis=1, mode="clip")
        for left in range(0, shape[1], writer.tile[1]):
            writer.write_tile(top, left, rows.take(source(left, 1), axis=2, mode="clip"), uncertainty, mask)
    writer.details, writer.extras = details, extras | {"overview": planes.astype(np.float16)}
"""


def enlarged_example(path, scratch):
    init(scratch)
    process(capture(scratch / "painting.toml", scratch / "scan.h5").path, scratch / "small.h5")
    with open_image_result(scratch / "small.h5") as small:
        planes, nm = small.reflectance.planes(), small.wavelengths_nm
        record, extras = small.record(ImageRecord), small.extras
    layers = [LayerSpec.reflectance(nm), LayerSpec.uncertainty()]
    with create_layers(path, SHAPE, layers, simulated=True) as writer:
        uncertainty, mask = np.full(writer.tile, 0.01, np.float32), np.zeros(writer.tile, np.uint8)

        def source(start, axis):
            return (start + np.arange(writer.tile[axis])) * planes.shape[1 + axis] // SHAPE[axis]

        for top in range(0, SHAPE[0], writer.tile[0]):
            rows = planes.take(source(top, 0), axis=1, mode="clip")
            for left in range(0, SHAPE[1], writer.tile[1]):
                tile = rows.take(source(left, 1), axis=2, mode="clip")
                writer.write(top, left, reflectance=tile, uncertainty=uncertainty, mask=mask)
        writer.details, writer.extras = record, extras


def make_folder(folder, earlier_python=None):
    """The example painting's result, enlarged, and a palette."""
    folder.mkdir(parents=True)
    paints = zip(PAINTS.names, *PAINTS.values.T, strict=True)
    write_csv(folder / "paints.csv", ["name", *PAINTS.wavelengths_nm], paints)
    with TemporaryDirectory() as scratch:
        if earlier_python:
            command = [earlier_python, "-c", EARLIER_ENLARGED_EXAMPLE, folder / "result.h5", *map(str, SHAPE)]
            subprocess.run(command, env=EARLIER_ENVIRONMENT, cwd=scratch, check=True)
        else:
            enlarged_example(folder / "result.h5", Path(scratch))
    forget(folder / "result.h5")


def forget(path):
    """Drop the file from the system's cache, so that the next read is from the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(python, folder, environment, palette_label):
    result, figures = folder / "result.h5", {}

    def time_picture(name, layer, action):
        forget(result)
        start = time.perf_counter()
        with new_picture(tab.page, layer):
            action()
        figures[name] = f"{time.perf_counter() - start:.2f} s"

    with Server(python, folder, environment) as server, new_tab(server) as tab:
        time_picture("First view, in a new browser", "whole", lambda: tab.page.goto(f"{server.home}painting"))
        tab.choose(palette_label, "paints.csv")
        figures["From a click to its spectrum and paints"] = f"{1000 * median_click_s(tab.page, 25):.0f} ms"
        time_picture("The whole picture under another lamp", "whole", lambda: tab.choose("Illuminant", "A"))
        tab.page.mouse.move(650, 450)
        time_picture("Zooming in with the wheel", "detail", lambda: tab.page.mouse.wheel(0, -600))
        figures["The server's peak memory"] = f"{server.peak_mb:.0f} MB"
    return figures


def main(earlier_python, folder):
    earlier, now = folder / "earlier", folder / "now"
    if not earlier.exists():
        make_folder(earlier, earlier_python)
    if not now.exists():
        make_folder(now)
    columns = {
        "0.1.0": measure(earlier_python, earlier, EARLIER_ENVIRONMENT, "Library of paints"),
        "Now": measure(sys.executable, now, None, "Palette"),
        "Now, on 0.1.0's file": measure(sys.executable, earlier, None, "Palette"),
    }
    print_table(
        ["", *columns], [[name, *(each[name] for each in columns.values())] for name in columns["Now"]]
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else scratch).resolve())
