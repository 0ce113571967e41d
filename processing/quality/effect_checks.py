"""The checks on whether a chart agrees with the other references, judged by the effect on the object's colours."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...spectra import Floats, rmse
from ...storage import Check
from ...storage.arrays import Arrays
from ...storage.painting_records import CameraModelRecord, ChartLight, ImageRecord
from ..checks import at_most, not_measured, undecided
from .chart_checks import NEARLY_LINEAR
from .limits import Requirements

AGAINST_WHITE = "chart against white"
LEAST_COVERAGE = 0.2
"""A chart that spans less of the frame says too little about the light on the rest."""
_VISIBLE_TO_NM = 730


def effect_checks(
    effects_de00: Mapping[str, float],
    error_de00: float,
    subject: ImageRecord | CameraModelRecord,
    model: CameraModelRecord,
    require: Requirements,
) -> list[Check]:
    """Each effect alone, and then all of them together with the error that was measured on charts or spots."""
    # A fault in the chart that the model was fitted to is in every spectrum, however good today's chart is.
    lights = [each.light for each in (*subject.charts, *model.charts) if each.light]
    effects = _Effects(effects_de00, lights, [band.name for band in model.bands], require.max_effect_de00)
    checks = [
        effects.against_white(),
        effects.black_level(_shared_with_object(subject)),
        effects.even_light() if _shows_the_light(subject) else _light_unknown(),
        effects.dullness(),
        effects.infrared(),
        effects.noise(),
    ]
    made = [check for check in checks if check]
    combined = math.hypot(error_de00, *(check.figure or 0 for check in made if check.status != "undecided"))
    finding = f"The measured error and these effects together come to ΔE00 {combined:.1f}."
    remedy = "Mend the largest of the errors and effects above."
    return [*made, at_most("combined error", combined, require.max_combined_de00, "ΔE00", finding, remedy)]


def infrared_checks(effects: Arrays, wavelengths_nm: Floats, require: Requirements) -> list[Check]:
    """For spectra that go on past the visible, where no colour difference shows an effect."""
    beyond = wavelengths_nm > _VISIBLE_TO_NM
    if not beyond.any():
        return []
    figure = max(rmse(effects["measured"][:, beyond], each[:, beyond]).mean() for each in effects.values())
    finding = (
        f"Beyond {_VISIBLE_TO_NM} nm, the chart's disagreement with the other references, or the noise, moves the "
        f"spectra by an RMSE of {figure:.3f}."
    )
    remedy = (
        "Check the infrared bands' light on chart and white, and both references there. Capture them again."
    )
    return [at_most("infrared spectra", figure, require.max_rmse, "RMSE", finding, remedy)]


class _Effects:
    """Each method gives one check, or None where there is no such effect."""

    def __init__(
        self,
        effects_de00: Mapping[str, float],
        lights: Sequence[ChartLight],
        bands: Sequence[str],
        limit: float,
    ) -> None:
        self._de00, self._lights, self._bands, self._limit = effects_de00, lights, bands, limit

    def against_white(self) -> Check:
        if "level" not in self._de00:
            return not_measured(AGAINST_WHITE, "It takes both a chart and a white reference.")
        level, band = self._furthest([light.level for light in self._lights], 1)
        return self._check(
            AGAINST_WHITE,
            "level",
            f"The chart is {level:.0%} as bright as the white reference says it should be (in '{band}')",
            "Hang chart and white in the painting's plane under the same light, clean the tile, and give its "
            "certificate. Then capture both again.",
        )

    def black_level(self, other_cause: str) -> Check | None:
        if "flare" not in self._de00:
            return None
        flare, band = self._furthest([light.flare for light in self._lights], 0)
        check = self._check(
            "black level",
            "flare",
            f"The chart's blacks are {abs(flare):.1%} of white {'darker' if flare < 0 else 'lighter'} than its "
            f"reference says (in '{band}')",
            "Shade the lens from flare, tilt the chart out of the lamp's reflection, take the darks with no light, "
            "and use the chart's own measured spectra.",
        )
        if check.status != "fail" or not other_cause:
            return check
        finding = (
            f"{check.finding} It may be {other_cause}, which the object shares, or flare, which it may not."
        )
        remedy = "Give linear frames with darks, and the chart's own measured spectra."
        return check.model_copy(update={"status": "undecided", "finding": finding, "remedy": remedy})

    def even_light(self) -> Check | None:
        if "unevenness" not in self._de00:
            return None
        unevenness = max(light.unevenness for light in self._lights)
        cause = f"The chart shows the light to vary by {unevenness:.1%} more than was corrected"
        remedy = "Capture a flat field, and then move neither lamp nor camera."
        return self._check("even light", "unevenness", cause, remedy)

    def dullness(self) -> Check | None:
        if "dullness" not in self._de00:
            return None
        dullness = max(light.dullness for light in self._lights)
        cause = f"The chart's colours are {dullness:.0%} duller than its reference"
        remedy = "Measure the chart again, or replace it if it has faded. Check the filters for leaks."
        return self._check("chart's colours", "dullness", cause, remedy)

    def infrared(self) -> Check | None:
        if "infrared" not in self._de00:
            return None
        share, band = self._furthest([light.infrared for light in self._lights if light.infrared], 0)
        cause = f"By the chart, {share:.0%} of the light in '{band}' is infrared"
        return self._check("infrared leak", "infrared", cause, "Add a filter that blocks the infrared.")

    def noise(self) -> Check | None:
        if "noise" not in self._de00:
            return None
        remedy = "Give more light or a longer exposure, or average several frames."
        return self._check("noise", "noise", "Each pixel carries the sensor's noise", remedy, warn_share=0.75)

    def _check(self, name: str, effect: str, cause: str, remedy: str, warn_share: float = 0.5) -> Check:
        finding = f"{cause}, which moves the colours by ΔE00 {self._de00[effect]:.1f}."
        return at_most(
            name, self._de00[effect], self._limit, "ΔE00", finding, remedy, warn_share * self._limit
        )

    def _furthest(self, values: Sequence[Sequence[float]], neutral: float) -> tuple[float, str]:
        """Of (charts, bands) values, the one furthest from `neutral`, and its band."""
        chart, band = divmod(int(np.abs(np.subtract(values, neutral)).argmax()), len(self._bands))
        return values[chart][band], self._bands[band]


def _shows_the_light(subject: ImageRecord | CameraModelRecord) -> bool:
    has_flat = None not in subject.capture.unevenness
    return has_flat or any(each.light and each.light.coverage >= LEAST_COVERAGE for each in subject.charts)


def _light_unknown() -> Check:
    why = "There is no flat field, and no chart large enough to show how the light falls on the picture."
    return undecided("even light", why, "Capture a flat field.")


def _shared_with_object(subject: ImageRecord | CameraModelRecord) -> str:
    """A cause of a wrong black level that would act on chart and object alike, if the scan may have one."""
    if any(abs((chart.gamma or 1) - 1) > NEARLY_LINEAR for chart in subject.charts):
        return "a tone curve"
    return "the sensor's offset" if "none" in subject.capture.dark else ""
