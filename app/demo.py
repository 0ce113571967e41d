"""The whole job on both simulated rigs, through the same calls that the commands make."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from .. import acquisition, processing, storage
from ..base import FilePath, InputError
from ..simulators import FINE_NM, PAINTS, EaselBench, GoniometerBench, Scene, coating_named, paint_chart
from ..spectra import Spectra, wavelength_grid
from ..spectra.formats import write_csv
from ..storage.coatings_records import AngleModelRecord
from .report.spots import write_spots_picture
from .report.write import write_report

Say = Callable[[str], None]

_SPOTS = 12
_MASTER = "metallic-17"
_BATCHES = {"master": 0.0, "batch-1": 1.0, "batch-2": 1.5, "batch-3": 12.0}
"""How far each panel strays from the master's recipe, in per cent."""


def run_demo(folder: FilePath, say: Say = lambda text: None) -> None:
    """Fill a new or empty folder with plans, scans, models, results and reports."""
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose another name.")
    acquisition.init(folder)
    say("Everything here is SIMULATED.")
    _painting(folder, say)
    _coatings(folder, say)


def _painting(folder: Path, say: Say) -> None:
    scan, model, result = (folder / f"painting-{kind}.h5" for kind in ("scan", "model", "result"))
    _write_table(folder / "paint-chart.csv", paint_chart())
    _write_table(folder / "paints.csv", PAINTS)
    plan = _edit_plan(folder / "painting.toml", verification={"reference": "paint-chart.csv"})
    session = acquisition.load_session(plan)
    bench = acquisition.make_bench(session)
    captured = acquisition.capture(session, scan, bench=bench)
    say(f"Painting: captured {captured.frames_done} frames through five filters.")
    processing.calibrate(scan, model)
    processing.process(scan, result, model=model)
    say(f"  {processing.verify(result).summary}")
    write_report(result, folder / "painting.html")

    spots = processing.suggest_spots(result, _SPOTS)
    processing.write_spots(folder / "spots.csv", spots)
    write_spots_picture(folder / "spots.png", result, spots)
    assert isinstance(bench, EaselBench)
    _write_table(folder / "spot-spectra.csv", _probe(bench.scene("object", session.samples[0].name), spots))
    guided, paint_map = folder / "painting-guided.h5", folder / "paint-map.h5"
    processing.process(
        scan, guided, model=model, spots=folder / "spots.csv", spot_spectra=folder / "spot-spectra.csv"
    )
    processing.map_pigments(guided, paint_map, folder / "paints.csv")
    write_report(paint_map, folder / "paint-map.html")
    say(f"  Refined the spectra by {len(spots)} spots, and mapped the palette's {len(PAINTS)} paints.")


def _probe(scene: Scene, spots: list[processing.Spot]) -> Spectra:
    """What a perfect spectrometer would read at each spot."""
    y, x = np.indices(scene.index.shape)
    discs = (np.hypot(x - spot.x, y - spot.y) <= spot.radius_px for spot in spots)
    values = np.array([scene.palette[scene.index[disc]].mean(axis=0) for disc in discs])
    return Spectra(tuple(spot.name for spot in spots), FINE_NM, values)


def _coatings(folder: Path, say: Say) -> None:
    dense, model, short, result = (
        folder / f"coatings-{kind}.h5" for kind in ("scan", "model", "short-scan", "result")
    )
    captured = acquisition.capture(folder / "coatings.toml", dense)
    selected = processing.select_angles([dense], folds=5)
    storage.write_model(model, selected)
    write_report(model, folder / "coatings-angles.html")

    record = selected.record(AngleModelRecord)
    plan = folder / "coatings-short.toml"
    acquisition.write_short_plan(plan, record.plan, record.scan_details, list(_BATCHES))
    bench, paint = GoniometerBench(), coating_named(_MASTER)
    bench.panels = {name: paint.batch(seed, amount) for seed, (name, amount) in enumerate(_BATCHES.items())}
    acquisition.capture(plan, short, bench=bench)
    batch = processing.verify_panels(short, "master", folder / "tolerances.toml", model=model)
    storage.write_angle_result(result, batch.result)
    write_report(result, folder / "coatings-batch.html")
    say(
        f"Coatings: captured {captured.frames_done} spectra of 30 panels.\n"
        f"  {', '.join(each.label for each in record.selected)} predict all 123 angles, with a mean "
        f"ΔE*ab of {record.accuracy.mean_de:.2f} on left-out panels.\n"
        f"  Against the master: {', '.join(f'{each.name} {each.status}' for each in batch.verdicts)}."
    )


def _edit_plan(path: Path, **changes: Any) -> Path:
    """A copy of a plan with some keys changed, leaving the commented example as it is."""
    copy = path.with_name(f"demo-{path.name}")
    copy.write_text(tomli_w.dumps(tomllib.loads(path.read_text("utf-8")) | changes), "utf-8")
    return copy


def _write_table(path: Path, spectra: Spectra) -> None:
    table = spectra.resampled(wavelength_grid(380, 780, 5))
    rows = [[name, *values] for name, values in zip(table.names, table.values.round(5).tolist(), strict=True)]
    write_csv(path, ["simulated paint", *table.wavelengths_nm.astype(int).tolist()], rows)
