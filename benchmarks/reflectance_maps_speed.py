"""The analyses' speed beside Spectral Python, and their memory on a large picture.

`python reflectance_maps_speed.py [megapixels]`. The default, 100, needs 20 GB of free disk and several minutes.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import cv2
import h5py
import numpy as np
import spectral
from common import SPECTRARIG, measure_command, print_table, reference_data
from reflectance_paintings import GRID, Studio, random_amounts, random_palette

from spectrarig.processing.analysis.maps import map_components, map_similarity
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import open_result
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers


def enlarged(source, output, megapixels):
    """A copy of a result stretched to this size, with fine texture and noise."""
    shape = tuple(round(side * (megapixels / 6) ** 0.5) for side in (2000, 3000))
    layers, rng = [LayerSpec.reflectance(GRID), LayerSpec.uncertainty()], np.random.default_rng(0)
    with open_result(source) as small, create_layers(output, shape, layers, simulated=True) as writer:
        planes, (rows, columns) = small.reflectance.planes(), writer.tile
        noise = rng.normal(0, 0.003, (len(GRID), rows, columns)).astype(np.float32)
        for top in range(0, shape[0], rows):
            for left in range(0, shape[1], columns):
                y, x = np.mgrid[top : top + rows, left : left + columns].astype(np.float32) * (
                    small.shape[0] / shape[0]
                )
                tile = np.array(
                    [cv2.remap(plane, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for plane in planes]
                )
                tile = (
                    tile * cv2.GaussianBlur(rng.normal(1, 0.2, x.shape).astype(np.float32), (0, 0), 1.5)
                    + noise
                )
                flat = np.ones(x.shape, np.float32)
                writer.write(
                    top, left, reflectance=tile, uncertainty=0.01 * flat, mask=0 * flat.astype(np.uint8)
                )
        writer.details, writer.extras = small.details, small.extras
    return output


def cpu_s(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def beside_spectral_python(result, folder):
    """From a file to a file. Spectral Python is given ENVI, its own format."""
    with open_result(result) as opened:
        spectral.envi.save_image(str(folder / "cube.hdr"), opened.reflectance[:])

    def theirs(analyse):
        maps = analyse(spectral.open_image(str(folder / "cube.hdr")).load().view(np.ndarray))
        with h5py.File(folder / "theirs.h5", "w") as file:
            file["maps"] = maps.real.astype(np.float32)

    def mnf(cube):
        return spectral.mnf(spectral.calc_stats(cube), spectral.noise_from_diffs(cube)).reduce(cube, num=10)

    cases = {
        "PCA": (
            lambda cube: spectral.principal_components(cube).reduce(num=10).transform(cube),
            lambda out: map_components(result, out, layer="reflectance"),
        ),
        "MNF": (mnf, lambda out: map_components(result, out, layer="reflectance", method="mnf")),
        "Spectral angle": (
            lambda cube: spectral.spectral_angles(cube, cube[100, 100][None]),
            lambda out: map_similarity(result, out, (100, 100)),
        ),
    }
    rows = []
    for name, (rival, ours) in cases.items():
        times = [
            (cpu_s(lambda rival=rival: theirs(rival)), cpu_s(lambda ours=ours, out=out: ours(out)))
            for out in (folder / f"{name} {run}.h5" for run in range(2))
        ]
        their_s, our_s = np.min(times, axis=0)
        rows.append([name, f"{their_s:.2f}", f"{our_s:.2f}", f"{their_s / our_s:.1f}"])
    print("CPU seconds for 3 megapixels of 31 wavelengths, and ten components")
    print_table(["Analysis", "Spectral Python", "spectrarig", "Times as fast"], rows)


def whole_commands(result, palette, folder):
    commands = {
        "spots": ["spots", result],
        "analyse pigments": ["analyse", "pigments", result, "--palette", palette],
        "analyse components": ["analyse", "components", result, "--method", "mnf"],
        "analyse similar": ["analyse", "similar", result, "--region", "100,100,5,5"],
        "analyse change": ["analyse", "change", result, result],
    }
    rows = []
    for name, arguments in commands.items():
        output = folder / ("spots.csv" if name == "spots" else "maps.h5")
        before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        _, megabytes = measure_command(*SPECTRARIG, *arguments, "-o", output)
        rows.append(
            [
                name,
                f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s:.1f}",
                f"{megabytes:.0f}",
            ]
        )
        output.unlink()
    print_table(["Command", "CPU seconds", "Peak MB"], rows)


def main(megapixels=100):
    data, rng = reference_data(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder, palette = Path(name), random_palette(data, "gamblin", 8, rng)
        small = Studio(data, folder).result(palette.mixed(random_amounts(8, (128, 192), rng)))
        rows = [[paint, *values] for paint, values in zip(palette.names, palette.masstones, strict=True)]
        write_csv(folder / "palette.csv", ["name", *GRID], rows)
        beside_spectral_python(enlarged(small, folder / "medium.h5", 3), folder)
        print(f"{megapixels:g} megapixels")
        whole_commands(enlarged(small, folder / "large.h5", megapixels), folder / "palette.csv", folder)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
