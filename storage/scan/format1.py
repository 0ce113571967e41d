"""The description of a format 1 scan, in today's terms. Its rows need nothing: they only have fewer columns."""

from typing import Any


def upgrade_details(details: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew one angle of incidence, and one moving device for each instrument."""
    upgraded = dict(details)
    incidence_deg = details["incidence_deg"]
    upgraded["geometries"] = [
        {"view_deg": view_deg, "incidence_deg": 45 if incidence_deg is None else incidence_deg}
        for view_deg in details["view_deg"]
    ]
    upgraded["count_scale"] = upgraded.pop("gain", 1)
    if "plan" in details:
        upgraded["axes"] = ["wheel" if details["instrument"] == "camera" else "stage"]
    return upgraded
