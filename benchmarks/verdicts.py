"""Does a spoilt capture ever pass, or a clean one fail? Scored against the simulator's truth.

python benchmarks/verdicts.py spoilt|clean [wheel|LED|dual-RGB|mosaic ...]; --help lists the options.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import print_table, reference_data
from reflectance_paintings import FAMILIES, random_amounts, random_palette

from spectrarig.simulators import FINE_NM, Scene, painting
from spectrarig.simulators.scenes import on_wall

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.processing.spoilt_captures import BLIND_SPOTS, FAULTS, Fault
from tests.processing.studio import RIGS, Studio, true_error

WORST_PASS_DE00 = 3
KINDS = ("ordinary", "dark", "pale", "nearly monochrome")
OBJECTS_A_SCAN = 10


def brushwork(rig):
    """Which stroke each pixel shows, and where each stroke lies on a coarse grid."""
    camera = RIGS[rig]["camera"]
    shape = (480, 720) if rig == "mosaic" else (camera["height_px"], camera["width_px"])
    index = painting(shape, detail_px=camera["height_px"]).index
    _, first, index = np.unique(index, return_index=True, return_inverse=True)
    y, x = np.unravel_index(first, shape)
    return index.reshape(shape).astype(np.uint16), (48 * y // shape[0], 72 * x // shape[1])


def real_paints(strokes, kind, rng):
    """A painting in 3 to 12 real paints, white included, mixed by two-constant Kubelka-Munk."""
    index, places = strokes
    family = FAMILIES[rng.integers(len(FAMILIES))]
    palette = random_palette(reference_data(), family, rng.integers(2, 12), rng, FINE_NM)
    white = {"dark": -4.5, "pale": 3.0}.get(kind, 0.0)
    amounts = random_amounts(len(palette.names) - 1, (48, 72), rng, white=white)[places]
    if kind == "nearly monochrome":
        amounts[:, 0] = amounts[:, :-1].sum(axis=1)
        amounts[:, 1:-1] *= 0.02
    return Scene(index, palette.mixed(amounts * rng.lognormal(0, 0.3, amounts.shape)).astype(np.float32))


def paintings(rig, kinds, rng):
    strokes = brushwork(rig)
    scenes = [real_paints(strokes, kind, rng) for kind in kinds]
    return [on_wall(scene) for scene in scenes] if rig == "mosaic" else scenes


def spoilt(rig, folder, options):
    scenes = None
    if options.kind:
        scenes = {"painting": paintings(rig, [options.kind], np.random.default_rng(options.seed))[0]}
    studio = Studio(folder, rig, scenes=scenes, seed=options.seed, spots=options.spots, edge=options.edge)
    faults = {"none": Fault(saved_model=True)} | {
        name: each for name, each in (FAULTS | BLIND_SPOTS).items() if re.search(options.only, name)
    }
    wrong = []

    def rows():
        for name, fault in faults.items():
            status, causes, error_de00, _ = studio.trial(fault)
            if status == "pass" and error_de00 > WORST_PASS_DE00:
                wrong.append(name)
            yield (
                f"{name} (a stated blind spot)" if name in BLIND_SPOTS else name,
                status,
                f"{error_de00:.1f}",
                "; ".join(causes).replace(f"{folder}/", "")[:100],
            )

    print_table([f"Fault ({rig})", "Verdict", "True ΔE00", "What stopped it"], list(rows()))
    for kind, table in (("faults", FAULTS), ("stated blind spots", BLIND_SPOTS)):
        passed, tried = [name for name in wrong if name in table], len(table.keys() & faults.keys())
        print(
            f"{rig}: {len(passed)} of {tried} {kind} passed with a mean ΔE00 over {WORST_PASS_DE00}: {passed}"
        )
    print()


def clean(rig, folder, options):
    rng, outcomes = np.random.default_rng(options.seed), []
    for first in range(0, options.count, OBJECTS_A_SCAN):
        numbers = range(first, min(first + OBJECTS_A_SCAN, options.count))
        kinds = {f"{KINDS[number % len(KINDS)]} {number}": KINDS[number % len(KINDS)] for number in numbers}
        scenes = dict(zip(kinds, paintings(rig, kinds.values(), rng), strict=True))
        with tempfile.TemporaryDirectory(dir=folder) as day:
            studio = Studio(day, rig, scenes=scenes, seed=options.seed + first, spots=options.spots)
            scan = studio.without_chart(studio.scan) if options.spots else studio.scan
            for name, kind in kinds.items():
                outcome = studio.judge(scan, studio.model, name)
                outcomes.append((kind, outcome))
                if outcome.status == "pass" and outcome.error_de00 > WORST_PASS_DE00:
                    averaged = true_error(Path(day, "trial-result.h5"), scenes[name], box_px=5)
                    print(
                        f"{name} passed {outcome.error_de00:.1f} out, and {averaged:.1f} in means of 5 × 5 pixels"
                    )
                if outcome.status != "pass":
                    print(
                        name,
                        f"{outcome.error_de00:.1f}",
                        *(outcome.verdict.problems if outcome.verdict else outcome.causes),
                    )
    rows = []
    for kind in KINDS:
        errors = [
            each.error_de00 for its_kind, each in outcomes if its_kind == kind and each.status == "pass"
        ]
        count = sum(its_kind == kind for its_kind, _ in outcomes)
        rows.append(
            [kind, f"{len(errors)} of {count}", f"{np.mean(errors):.2f}", f"{max(errors, default=0):.2f}"]
        )
    print_table([f"Paintings ({rig})", "Passed", "Mean true ΔE00", "Worst"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("trial", choices=["spoilt", "clean"])
    parser.add_argument("rigs", nargs="*", default=list(RIGS))
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--only", default="", help="Only the faults whose names match this pattern.")
    parser.add_argument(
        "--kind", choices=KINDS, help="Spoil such a painting in real paints, not the simulator's."
    )
    parser.add_argument("--spots", type=int, default=0, help="So many spot spectra, in place of the chart.")
    parser.add_argument("--edge", action="store_true", help="Measure a slanted edge on the spoilt painting.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for rig_name in arguments.rigs:
        with tempfile.TemporaryDirectory() as scratch:
            {"spoilt": spoilt, "clean": clean}[arguments.trial](rig_name, Path(scratch), arguments)
