"""How often a predicted verdict passes a bad batch, or fails to pass a good one.

python benchmarks/angles_verdicts.py [simulated] [incidences] [real]

No master is in the training set. Each batch is sized so that its worst figure uses a random share, from 0.5 to
1.5, of its limit. That share is worked out from the true spectra by colour-science.
"""

import sys
import tomllib

import numpy as np
from common import print_table, reference_data

from spectrarig.acquisition.config.examples import example_files
from spectrarig.processing import select_angles, verify_panels
from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.simulators.coatings import paper_panels
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.colorimetry import xyz_weights
from spectrarig.spectra.datasets import colour_science
from spectrarig.spectra.geometry import PAPER_VIEW_DEG, as_geometries, locate_geometries
from spectrarig.storage import AngleResult

NM = wavelength_grid(400, 700, 10)
SIX = as_geometries(tomllib.loads(example_files()["tolerances.toml"])["angles"])
EIGHT = (*SIX, *as_geometries(["15as-15", "15as15"]))
DENSE = as_geometries(PAPER_VIEW_DEG)
AT_15 = as_geometries([*range(15, 66, 5), *range(85, 96, 5), *range(115, 166, 5)], 15)
BATCHES = 10
# Of each band of each reading; the simulated goniometer's is about this.
NOISE = 0.0007
HEADER = [
    "Measured",
    "Judged at",
    "Bad batches",
    "of them passed",
    "Good batches",
    "passed",
    "undecided",
    "failed",
    "Under 0.8, passed",
]


def scan(values, geometries, random):
    values = values * random.normal(1, NOISE, values.shape)
    clean = np.zeros(values.shape, np.uint8)
    return AngleResult(
        tuple(map(str, range(len(values)))), tuple(geometries), NM, values, clean, clean[..., 0]
    )


def limits(judged):
    """ΔE*ab 3 at the highlight and 2 elsewhere, as in the example tolerances."""
    return np.array([3.0 if abs(each.aspecular_deg) <= 15 else 2.0 for each in judged])


def used(master, batch, judged):
    colour, weights = colour_science(), xyz_weights(NM, "D65", 10)
    labs = colour.XYZ_to_Lab(np.stack([master, batch]) @ weights, colour.XYZ_to_xy(weights.sum(axis=0)))
    return (colour.delta_E(*labs, "CIE 1976") / limits(judged)).max()


def near_limits(master, makers, columns, judged, random):
    """The master and its batches, with the share of the limit that each batch uses."""
    sizes = [random.uniform(0.5, 1.5) / used(master[columns], make(1)[columns], judged) for make in makers]
    batches = [np.maximum(make(size), 0) for make, size in zip(makers, sizes, strict=True)]
    return np.array([master, *batches]), [used(master[columns], each[columns], judged) for each in batches]


def trial(rounds, geometries, judged, counts):
    """`rounds` has (training values, [(master, its batch makers)])."""
    random = np.random.default_rng(0)
    columns = locate_geometries(judged, geometries)
    tolerances = Tolerances(
        at={each.label: {"delta_e": limit} for each, limit in zip(judged, limits(judged), strict=True)}
    )
    outcomes = {count: [] for count in counts}
    for training, masters in rounds:
        families = [near_limits(*each, columns, judged, random) for each in masters]
        for count in counts:
            model = select_angles(scan(training, geometries, random), count, folds=2)
            measured = as_geometries(model.details["selected"])
            for values, shares in families:
                short = scan(values[:, locate_geometries(measured, geometries)], measured, random)
                verdicts = verify_panels(short, "0", tolerances, model=model).verdicts
                outcomes[count] += zip(shares, (each.status for each in verdicts), strict=True)
    for count, pairs in outcomes.items():
        shares, statuses = map(np.array, zip(*pairs, strict=True))
        good, bad = statuses[shares <= 1], statuses[shares > 1.05]
        rates = [
            np.mean(good == "pass"),
            np.isin(good, ("undecided", "invalid")).mean(),
            np.mean(good == "fail"),
        ]
        rates.append(np.mean(statuses[shares < 0.8] == "pass"))
        yield [
            count,
            len(judged),
            len(bad),
            np.sum(bad == "pass"),
            len(good),
            *(f"{each:.0%}" for each in rates),
        ]


def remixed(geometries, seeds):
    def makers(paint):
        return [lambda size, seed=seed: paint.batch(seed, size).at(geometries, NM) for seed in range(BATCHES)]

    training = np.array([paint.at(geometries, NM) for paint in paper_panels()])
    return [
        (
            training,
            [(paint.at(geometries, NM), makers(paint)) for seed in seeds for paint in paper_panels(seed)],
        )
    ]


def simulated():
    print("Simulated batches of 90 new paints, mixed and sprayed again\n")
    rounds = remixed(DENSE, (200, 201, 202))
    print_table(HEADER, [*trial(rounds, DENSE, SIX, (1, 3, 5, 7)), *trial(rounds, DENSE, DENSE, (7,))])


def incidences():
    print("The same for 60 paints, with light at 15° and 45°\n")
    geometries = (*AT_15, *DENSE[::2], *(each for each in SIX if each not in DENSE[::2]))
    geometries = tuple(sorted(geometries, key=lambda each: each.sort_key))
    print_table(HEADER, list(trial(remixed(geometries, (200, 201)), geometries, EIGHT, (4, 8, 10))))


def real():
    print(
        "84 real mock-ups: each is the master, and its batches lie part of the way to others of its pigment\n"
    )
    data = np.load(reference_data() / "angles" / "ma_t12_mockups.npz")
    geometries = as_geometries(data["geometry"])
    order = sorted(range(len(geometries)), key=lambda index: geometries[index].sort_key)
    geometries = [geometries[index] for index in order]
    values = data["reflectance"][:, order].astype(float)

    def family(own):
        for row, master in enumerate(own):
            others = np.delete(own, row, axis=0)[:BATCHES]
            yield master, [lambda size, m=master, o=other: m + 0.1 * size * (o - m) for other in others]

    kinds = [data["pigment"] == each for each in np.unique(data["pigment"])]
    rounds = [(values[~kind], list(family(values[kind]))) for kind in kinds if kind.sum() > 2]
    print_table(HEADER, list(trial(rounds, geometries, geometries, (2, 4, 7))))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("simulated", "incidences", "real"):
        {"simulated": simulated, "incidences": incidences, "real": real}[part]()
