"""Time and peak memory of the commands for paintings, on a small and a large simulated scan. Needs 20 GB of disk.

Usage: python scale.py [small|large]. commands.py does the same for coatings.
"""

import tomllib
from pathlib import Path

import numpy as np
import tifffile
import tomli_w
from commands import print_columns
from common import painting_plan

from spectrarig import acquisition, processing
from spectrarig.simulators import PAINTS
from spectrarig.spectra import Spectra, write_spectra
from spectrarig.storage import Role, open_result, open_scan

FEW_REFERENCES = {"dark_frames": 1, "flat_frames": 1}
WHEEL_SIZES = {"small": ("3072 × 2060, 5 bands", 3072, 2060), "large": ("9600 × 6400, 5 bands", 9600, 6400)}
RIG_SIZES = {
    "small": (
        "LED 0.4 MP, dual-RGB 0.4 MP, 9 tiles of 0.15 MP",
        (768, 515),
        (768, 514),
        (480, 320),
        [300, 200],
    ),
    "large": (
        "LED 6 MP, dual-RGB 24 MP, 25 tiles of 0.6 MP",
        (3072, 2060),
        (6000, 4000),
        (960, 640),
        [500, 330],
    ),
}


def write_frames_list():
    lines = ["file,role,band,exposure_s"]
    with open_scan("scan.h5") as scan:
        for reading in scan.current(Role.OBJECT):
            band = reading.position.setup
            tifffile.imwrite(f"out.{band}.tif", scan.read(reading))
            lines.append(f"out.{band}.tif,object,{band},{reading.exposure_s}")
    Path("frames.csv").write_text("\n".join(lines))


def write_spot_spectra():
    """The result's own spectra stand in for a probe's, since only the time is of interest."""
    spots = processing.read_spots("spots.csv")
    with open_result("result.h5") as result:
        values = np.array([result.reflectance[round(spot.y), round(spot.x)] for spot in spots], float)
        write_spectra("probe.csv", Spectra(tuple(spot.name for spot in spots), result.wavelengths_nm, values))


def remove_outputs():
    for path in Path().glob("out.*"):
        path.unlink()


def measure_wheel(run, width_px, height_px):
    def run_and_remove(name, line):
        run(name, line)
        remove_outputs()

    painting_plan(Path(), width_px, height_px, references=FEW_REFERENCES)
    write_spectra("paints.csv", PAINTS)
    run("`capture`, simulated, with its verdict", "capture plan.toml -o scan.h5")
    write_frames_list()
    run_and_remove("`import` of the object's frames", "import frames.csv --bit-depth 14 -o out.h5")
    run("`info --verify`", "info scan.h5 --verify")
    run("`calibrate`", "calibrate scan.h5 -o model.h5")
    run("`verify` of the scan", "verify scan.h5 --model model.h5")
    run_and_remove("`process --bands-only`", "process scan.h5 --bands-only -o out.h5")
    run("`process --model`", "process scan.h5 --model model.h5 -o result.h5")
    run("`verify` of the result", "verify result.h5")
    run_and_remove("`report`", "report result.h5 -o out.html")
    for suffix in ("png", "tif", "hdr"):
        run_and_remove(f"`export` to .{suffix}", f"export result.h5 -o out.{suffix}")
    run_and_remove("`relight`", "relight result.h5 -o out.png")
    run("`spectrum --pigments`", "spectrum result.h5 --region 900,900,50,50 --pigments paints.csv")
    run("`spots`", "spots result.h5 -o spots.csv")
    write_spot_spectra()
    run_and_remove("`analyse pigments`", "analyse pigments result.h5 --palette paints.csv -o out.h5")
    run_and_remove("`analyse components`", "analyse components result.h5 -o out.h5")
    run_and_remove("`analyse similar`", "analyse similar result.h5 --region 900,900,50,50 -o out.h5")
    run_and_remove("`analyse change`, against itself", "analyse change result.h5 result.h5 -o out.h5")
    Path("result.h5").unlink()
    run(
        "`process --spots`, calibrating itself",
        "process scan.h5 --spots spots.csv --spot-spectra probe.csv -o out.h5",
    )


def edit(path, change):
    settings = tomllib.loads(Path(path).read_text("utf-8"))
    change(settings)
    Path(path).write_text(tomli_w.dumps(settings), "utf-8")
    return settings


def measure_rig(run, title, plan, frame_px, **plan_keys):
    """One of the example plans, with another size of camera."""
    rig = edit(plan, lambda settings: settings.update(plan_keys, references=FEW_REFERENCES))["rig"]
    edit(rig, lambda settings: settings["camera"].update(width_px=frame_px[0], height_px=frame_px[1]))
    run(f"{title}: `capture`, simulated, with its verdict", f"capture {plan} -o out.scan.h5")
    run(f"{title}: `process`, calibrating itself", "process out.scan.h5 -o out.h5")
    run(f"{title}: `report`", "report out.h5 -o out.html")
    remove_outputs()


def measure_rigs(run, led_px, dual_rgb_px, tile_px, painting_mm):
    acquisition.init(".")
    measure_rig(run, "LED", "led-painting.toml", led_px)
    measure_rig(run, "Dual-RGB", "dual-rgb-painting.toml", dual_rgb_px)
    measure_rig(
        run, "Mosaic", "large-painting.toml", tile_px, objects=[{"name": "canvas", "size_mm": painting_mm}]
    )


if __name__ == "__main__":
    print_columns(measure_wheel, WHEEL_SIZES)
    print_columns(measure_rigs, RIG_SIZES)
