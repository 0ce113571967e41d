from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.processing import interpolate_angles, verify_panels
from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.storage import Mask, Origin

FORMULAS = ["cie76", "cie94", "ciede2000", "cmc", "din99"]


@given(st.integers(0, 10_000))
def test_interpolation_is_exact_for_a_cubic(measure, seed):
    random = np.random.default_rng(seed)
    view_deg, curve = (
        60 + np.cumsum(random.uniform(0.5, 9, 6)),
        np.polynomial.Polynomial(random.random(4), [60, 120]),
    )
    wanted_deg = round(random.uniform(view_deg[1], view_deg[-2]), 2)
    result = interpolate_angles(measure({"p": curve(view_deg)[:, None]}, view_deg), [wanted_deg])
    assert np.allclose(result.reflectance, curve(result.view_deg[0]))


@given(st.integers(0, 10_000), st.sampled_from(FORMULAS))
def test_a_panel_passes_only_if_nothing_is_masked_absent_or_of_unknown_uncertainty(measure, seed, formula):
    random = np.random.default_rng(seed)
    level = random.choice([0, 0.003, 0.5, 9])
    result = measure(dict.fromkeys("mabcdefg", level * np.array([[0.2], [0.5], [1]])), [25, 90, 120])
    uncertainty = np.zeros(result.values.shape)
    for row in range(1, 8):
        column, kind = random.integers(3), random.integers(5)
        if kind == 1:
            result.mask[row, column, 9] = random.choice(list(Mask))
        elif kind == 2:
            result.values[row, column, 9] = np.nan
        elif kind > 2:
            result.origin[row, column], uncertainty[row, column] = Origin.PREDICTED, [np.nan, 99][kind - 3]
    tolerances = Tolerances(
        formula=formula,
        other_illuminants=["A"],
        limits={"delta_e": 1, "metamerism": 1},
        mean_delta_e=1,
        delta_flop=1,
    )
    verification = verify_panels(replace(result, uncertainty=uncertainty), "m", tolerances)
    spoilt = (
        (result.mask > 0).any(axis=(1, 2))
        | np.isnan(result.values).any(axis=(1, 2))
        | result.origin.any(axis=1)
    )
    assert [each.status == "pass" for each in verification.verdicts] == [
        level > 0 and not each for each in spoilt[1:]
    ]
    assert "fail" not in {each.status for each in verification.verdicts}
    assert len(list(verification.rows())) == 7 * 3
