"""Reading spectra and importing frames, beside what a competent user would write. Times are CPU time.

python benchmarks/files_in_and_out.py
"""

import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import tifffile
from common import print_table
from spectral.io import envi

from spectrarig.acquisition import import_scan
from spectrarig.spectra import read_spectra

RANDOM = np.random.default_rng(0)


def compare(label, ours, rival_name, rival, output=None):
    """The best of three turns each."""
    best_s = [np.inf, np.inf]
    for index in (0, 1) * 3:
        start = time.process_time()
        (ours, rival)[index]()
        best_s[index] = min(best_s[index], time.process_time() - start)
        if output:
            output.unlink()
    return [label, f"{best_s[0]:.2f} s", f"{best_s[1]:.2f} s, {rival_name}", f"{best_s[1] / best_s[0]:.1f} ×"]


def spectra_in_rows(folder):
    path = folder / "paints.csv"
    table = np.c_[np.arange(100_000), RANDOM.random((100_000, 31))]
    header = "name," + ",".join(map(str, range(400, 701, 10)))
    np.savetxt(path, table, ["paint %d"] + ["%.5f"] * 31, ",", header=header, comments="")
    np.testing.assert_allclose(read_spectra(path).values, pd.read_csv(path, index_col=0))
    label = "100,000 spectra of 31 values from CSV"
    return compare(
        label, lambda: read_spectra(path), "pandas", lambda: pd.read_csv(path, index_col=0).to_numpy()
    )


def spectra_in_columns(folder):
    path = folder / "spots.csv"
    header = "nm," + ",".join(f"spot {number}" for number in range(1000))
    np.savetxt(
        path,
        np.c_[np.arange(350, 2501), RANDOM.random((2151, 1000))],
        "%.5f",
        ",",
        header=header,
        comments="",
    )
    np.testing.assert_allclose(read_spectra(path).values.T, pd.read_csv(path, index_col=0))
    label = "1,000 spectra of 2,151 values, in columns"
    return compare(
        label, lambda: read_spectra(path), "pandas", lambda: pd.read_csv(path, index_col=0).to_numpy()
    )


def frames(folder):
    frame = RANDOM.integers(100, 3000, (2060, 3072), np.uint16)
    names = [f"{nm}nm" for nm in range(400, 720, 20)]
    for name in names:
        tifffile.imwrite(folder / f"{name}.tif", frame)
    (folder / "frames.csv").write_text("file,band\n" + "".join(f"{name}.tif,{name}\n" for name in names))
    output = folder / "scan.h5"

    def plain():
        with h5py.File(output, "w") as file:
            counts = file.create_dataset("counts", (len(names), *frame.shape), frame.dtype)
            for row, name in enumerate(names):
                counts[row] = tifffile.imread(folder / f"{name}.tif")

    label = "Importing 16 frames of 3072 × 2060"
    return compare(
        label, lambda: import_scan(folder / "frames.csv", output, 12), "tifffile and h5py", plain, output
    )


def cube(folder):
    path, output = folder / "cube.hdr", folder / "scan.h5"
    counts = RANDOM.integers(100, 3000, (512, 512, 204), np.uint16)
    envi.save_image(str(path), counts, interleave="bil", metadata={"wavelength": list(range(400, 1012, 3))})

    def plain():
        with h5py.File(output, "w") as file:
            file["counts"] = envi.open(str(path)).open_memmap(interleave="bsq")

    label = "Importing a cube of 512 × 512 × 204"
    return compare(label, lambda: import_scan(path, output, 12), "Spectral Python and h5py", plain, output)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [task(Path(scratch)) for task in (spectra_in_rows, spectra_in_columns, frames, cube)]
    print_table(["", "spectrarig", "A plain script", "Speed-up"], rows)
