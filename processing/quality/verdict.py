"""Can this capture be trusted? Asked before the painting leaves."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from ...base import FilePath, InputError
from ...storage import file_kind, open_result, read_model
from ..alignment import UNSURE_PX

NOT_MEASURED = (
    "sharpness and resolution",
    "noise",
    "tone response",
    "white balance",
    "geometric distortion",
)
_GOOD_RMSE = 0.02
_NOTABLE_DRIFT = 0.005
_NOTABLE_UNFAMILIAR = 0.01


@dataclass(frozen=True)
class Verdict:
    """`problems` are why it did not pass; `notes` are causes and cautions.

    `accuracy["basis"]` is "second chart" or "cross-validated". `grades` gives, for each standard, the best
    level whose colour limits are met, which alone earns no rating: see `not_measured`.
    """

    status: Literal["pass", "fail", "invalid"]
    summary: str
    simulated: bool
    accuracy: dict[str, Any] | None
    grades: dict[str, str | None]
    unevenness: float | None
    drift: float | None
    masked: dict[str, float]
    problems: list[str]
    notes: list[str]
    not_measured: list[str]
    capture: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def verify(path: FilePath, limits: FilePath | None = None) -> Verdict:
    """The verdict on a camera model or an image result."""
    if file_kind(path) == "model":
        details = read_model(path, "camera").details
        return judge(
            {"model": details, "capture": details["capture"], "simulated": details["simulated"]}, limits
        )
    with open_result(path) as result:
        if result.details["instrument"] != "camera":
            raise InputError(f"{path} holds coatings. Use `spectrarig angles verify` with a master.")
        return judge(result.details, limits)


def judge(details: dict[str, Any], limits_path: FilePath | None = None) -> Verdict:
    """`details` are a result's."""
    from .limits import load_limits

    limits = load_limits(limits_path)
    require = limits.require
    model, capture, masked = details["model"], details["capture"], details.get("masked", {})
    accuracy = model.get("accuracy") if "mean_de00" in model.get("accuracy", ()) else None
    drift, unevenness = (_largest(capture[name]) for name in ("drift", "unevenness"))
    problems, grades = [], {}
    if accuracy:
        for standard in limits.standards:
            grades[standard.name] = next(
                (each.name for each in standard.levels if each.is_met_by(accuracy)), None
            )
        if accuracy["mean_rmse"] > require.max_rmse:
            problems.append(
                f"The spectra are poor: RMSE {accuracy['mean_rmse']:.3f} is over {require.max_rmse:g}."
            )
        if not limits.levels[require.level].is_met_by(accuracy):
            problems.append(f"The colour does not meet the {require.level} colour limits.")
    recheck = model.get("recheck")
    if (
        recheck
        and "mean_de00" in recheck
        and (recheck["mean_rmse"] > require.max_rmse or not limits.levels[require.level].is_met_by(recheck))
    ):
        problems.append(
            f"The model no longer fits its own chart as this scan shows it (mean ΔE00 {recheck['mean_de00']:.1f}). "
            "Calibrate on this scan."
        )
    if drift is not None and abs(drift) > require.max_drift:
        problems.append(
            f"The white changed by {drift:+.1%} during the session. Check the lamp and capture again."
        )
    for reason in ("saturated", "weak", "missing"):
        if masked.get(reason, 0) > require.max_masked:
            problems.append(
                f"{masked[reason]:.1%} of the pixels are {reason}. Check the light and retake the object."
            )

    unmeasured = {
        "evenness of the light": unevenness,
        "drift of the lamp": drift,
        "linearity": model.get("gamma"),
        "band alignment": capture["alignment"],
        "colour accuracy": accuracy,
    }
    return Verdict(
        "fail" if problems else "pass" if accuracy else "invalid",
        _summary(accuracy, grades, require.max_rmse),
        details["simulated"],
        accuracy,
        grades,
        unevenness,
        drift,
        masked,
        problems,
        list(dict.fromkeys(capture["notes"] + model["notes"] + _cautions(capture, drift, masked))),
        [name for name, figure in unmeasured.items() if figure is None] + list(NOT_MEASURED),
        capture,
    )


def _largest(values: list[float | None]) -> float | None:
    return max((value for value in values if value is not None), key=abs, default=None)


def _summary(accuracy: dict[str, Any] | None, grades: dict[str, str | None], poor_rmse: float) -> str:
    if accuracy is None:
        return "No chart was measured across the visible range, so nothing vouches for these spectra."
    error = accuracy["mean_rmse"]
    quality = "good" if error <= min(_GOOD_RMSE, poor_rmse) else "fair" if error <= poor_rmse else "poor"
    basis = "a second chart" if accuracy["basis"] == "second chart" else "left-out patches (cross-validated)"
    met = " and ".join(f"{standard} {level}" for standard, level in grades.items() if level)
    return (
        f"Accuracy is {quality}: spectral RMSE {error:.3f} and mean ΔE00 {accuracy['mean_de00']:.2f} on {basis}. "
        + (f"It meets the colour limits of {met}." if met else "It meets no standard's colour limits.")
    )


def _cautions(capture: dict[str, Any], drift: float | None, masked: dict[str, float]) -> list[str]:
    cautions = []
    if drift is not None and abs(drift) > _NOTABLE_DRIFT:
        cautions.append(f"The white drifted by {drift:+.1%} between its opening and closing frames.")
    if alignment := capture["alignment"]:
        for name, is_soft, blur_px in zip(
            capture["bands"], alignment["soft"], alignment["blur_px"], strict=True
        ):
            if is_soft:
                cautions.append(f"Band '{name}' is soft, by {blur_px:.1f} px. Refocus for that filter.")
        for name, residual_px in zip(capture["bands"], alignment["corner_residual_px"], strict=True):
            if residual_px > UNSURE_PX:
                cautions.append(
                    f"Band '{name}' may be {residual_px:.1f} px out in the corners. Look for fringes there."
                )
    if masked.get("unfamiliar", 0) > _NOTABLE_UNFAMILIAR:
        cautions.append(f"{masked['unfamiliar']:.1%} of the pixels are unlike anything the model knows.")
    return cautions
