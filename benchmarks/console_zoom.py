"""A 100-megapixel result in the console, from a cold disk, beside release 0.1.0. Linux only.

Usage: python console_zoom.py EARLIER_PYTHON [FOLDER]

EARLIER_PYTHON is that of an environment with release 0.1.0 and its `console` extra. Each release gets the same
picture in its own format, which takes 27 GB. Give a FOLDER to keep those files for the next run.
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

COPY_TO_EARLIER = """
import sys, h5py, numpy as np
from spectrarig.spectra import encode_srgb, rgb_weights
from spectrarig.storage import create_image_result

with h5py.File(sys.argv[1]) as small:
    planes, nm = np.moveaxis(small["reflectance"][()], -1, 0).copy(), small["wavelength_nm"][()]
shape = int(sys.argv[3]), int(sys.argv[4])
with create_image_result(sys.argv[2], shape, nm, simulated=True) as writer:
    uncertainty, mask = np.full(writer.tile, 0.01, np.float32), np.zeros(writer.tile, np.uint8)
    source = lambda start, axis: (start + np.arange(writer.tile[axis])) * planes.shape[1 + axis] // shape[axis]
    for top in range(0, shape[0], writer.tile[0]):
        rows = planes.take(source(top, 0), axis=1, mode="clip")
        for left in range(0, shape[1], writer.tile[1]):
            writer.write_tile(top, left, rows.take(source(left, 1), axis=2, mode="clip"), uncertainty, mask)
    writer.extras = {
        "preview": encode_srgb(np.moveaxis(planes, 0, -1) @ rgb_weights(nm)),
        "half_width_90": np.full(len(nm), 1.6),
        "overview": planes.astype(np.float16),
    }
    capture = {"drift": [], "unevenness": [], "alignment": None, "notes": []}
    writer.details = {"model": {"notes": []}, "capture": capture}
"""


def enlarge(small_path, path):
    with open_image_result(small_path) as small:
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


def make_results(earlier_python, earlier, now):
    """The example painting's result, enlarged, and a palette, in each release's folder."""
    for folder in (earlier, now):
        folder.mkdir(parents=True)
        paints = zip(PAINTS.names, *PAINTS.values.T, strict=True)
        write_csv(folder / "paints.csv", ["name", *PAINTS.wavelengths_nm], paints)
    with TemporaryDirectory() as scratch:
        init(scratch)
        small = Path(scratch, "small.h5")
        process(capture(Path(scratch, "painting.toml"), Path(scratch, "scan.h5")).path, small)
        enlarge(small, now / "result.h5")
        forget(now / "result.h5")
        command = [earlier_python, "-c", COPY_TO_EARLIER, small, earlier / "result.h5", *map(str, SHAPE)]
        subprocess.run(command, env=EARLIER_ENVIRONMENT, cwd=scratch, check=True)
        forget(earlier / "result.h5")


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
    if not now.exists():
        make_results(earlier_python, earlier, now)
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
