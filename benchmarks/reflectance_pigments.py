"""Paint maps beside the usual methods, on paintings mixed from real paints. Takes about two minutes."""

import tempfile
from pathlib import Path

import numpy as np
import spectral
from common import print_table, reference_data
from reflectance_paintings import FAMILIES, GRID, Studio, random_amounts, random_palette
from scipy.optimize import nnls

from spectrarig.processing.analysis.maps import map_pigments
from spectrarig.spectra import Spectra
from spectrarig.spectra.mixing import absorption_ratio
from spectrarig.storage import open_result

PAINTS, SHAPE, EACH_FAMILY = 8, (72, 96), 2
STYLES = {"Passages of mostly one paint": 0.35, "Blended, two or three paints a pixel": 1.0}
PRESENT_FROM = 0.15


def probabilities(result, names, values, tag):
    map_pigments(result, output := result.with_suffix(f".{tag}.h5"), Spectra(tuple(names), GRID, values))
    with open_result(output) as maps:
        return maps.layer("probability")[:].reshape(-1, len(maps.layer("probability").labels))


def rivals(result, masstones):
    """Each pixel's likeliest coloured paint, by the spectral angle mapper and by unmixing in K/S."""
    with open_result(result) as opened:
        cube = opened.reflectance[:].astype(float)
    angles = spectral.spectral_angles(cube, masstones[:-1]).reshape(-1, PAINTS)
    members = absorption_ratio(masstones).T
    amounts = [
        nnls(members, ratio)[0][:-1] for ratio in absorption_ratio(cube.reshape(-1, len(GRID)).clip(0.005))
    ]
    return angles.argmin(axis=1), np.argmax(amounts, axis=1)


def measure(studio, palette, amounts, missing):
    result, names = studio.result(palette.mixed(amounts)), [f"paint {chr(65 + n)}" for n in range(PAINTS + 1)]
    shares = (amounts[..., :-1] / amounts[..., :-1].sum(axis=-1, keepdims=True)).reshape(-1, PAINTS)
    present, masstones = shares > PRESENT_FROM, palette.masstones
    tints = palette.mixed(np.hstack([0.1 * np.eye(PAINTS), np.full((PAINTS, 1), 0.9)]))
    tinted = [*names, *(f"{name} 10%" for name in names[:-1])], np.vstack([masstones, tints])
    plain, with_tints = (
        probabilities(result, names, masstones, "plain"),
        probabilities(result, *tinted, "tints"),
    )
    choices = (*rivals(result, masstones), *(each[:, :PAINTS].argmax(axis=1) for each in (plain, with_tints)))
    right = [present[np.arange(len(present)), choice].mean() for choice in choices]
    lacking = probabilities(
        result, np.delete(names, missing).tolist(), np.delete(masstones, missing, 0), "lacking"
    )
    unexplained = [
        (each.argmax(axis=1) == each.shape[1] - 1).mean()
        for each in (lacking[shares[:, missing] > 0.7], plain)
    ]
    return right + unexplained, np.array([plain[:, :PAINTS].ravel(), present.ravel()])


def main():
    data, rng, figures, outcomes = reference_data(), np.random.default_rng(11), {}, []
    with tempfile.TemporaryDirectory() as folder:
        studio = Studio(data, Path(folder))
        for style, blending in STYLES.items():
            for family in EACH_FAMILY * FAMILIES:
                palette = random_palette(data, family, PAINTS, rng)
                amounts = random_amounts(PAINTS, SHAPE, rng, white=-0.5, blending=blending)
                row, outcome = measure(studio, palette, amounts, rng.integers(PAINTS))
                for group in (style, family, "All"):
                    figures.setdefault(group, []).append(row)
                outcomes.append(outcome)
    figures = {group: figures[group] for group in (*STYLES, *FAMILIES, "All")}
    print("Pixels whose likeliest paint is present; then pixels called 'none of these'")
    header = [
        "Paints",
        "Spectral angle",
        "K/S unmixing",
        "Masstones",
        "With tints",
        "Of a missing paint",
        "With none missing",
    ]
    print_table(
        header, [[name, *(f"{x:.1%}" for x in np.mean(rows, axis=0))] for name, rows in figures.items()]
    )
    stated, present = np.hstack(outcomes)
    bins = np.minimum(5 * stated, 4).astype(int)
    print_table(
        ["Mean probability given", *(f"{stated[bins == n].mean():.2f}" for n in range(5))],
        [["Really present", *(f"{present[bins == n].mean():.2f}" for n in range(5))]],
    )


if __name__ == "__main__":
    main()
