"""The library's messages in the console's terms: controls for arguments, and names for paths."""

import os
from pathlib import Path

from ...base import SpectrarigError, reword_arguments
from ..terminal import for_terminal

_CONTROLS = {
    "align": "Alignment",
    "angles": "Angles",
    "bands_only": "Bands only",
    "bit_depth": "Bit depth",
    "chart": "Chart's reference",
    "corners": "the corners, clicked on the picture",
    "grid": "Grid",
    "illuminant": "Illuminant",
    "incidence_deg": "Incidence",
    "limits": "Limits",
    "lot": "Lot",
    "master": "Master",
    "master_name": "Master",
    "method": "Method",
    "model": "Model",
    "object_name": "Object",
    "resume": "Resume",
    "retake": "Retake",
    "scale": "Scale",
    "signal": "A cube holds",
    "spot_spectra": "Spots' spectra",
    "spots": "List of spots",
    "tolerances": "Tolerances",
    "white": "White tile",
}


def for_console(message: BaseException | str, root: Path) -> str:
    if isinstance(message, OSError) and not isinstance(message, SpectrarigError):
        message = f"{message}. Check the path, its permissions and the disk's space."
    elif isinstance(message, BaseException) and not isinstance(message, SpectrarigError):
        message = f"spectrarig itself failed ({message}). See the terminal."
    text = str(message).replace(f"{root}{os.sep}", "") if root.name else str(message)
    return reword_arguments(text, _control)


def _control(name: str, value: str | None) -> str:
    if name not in _CONTROLS:
        option = for_terminal(f"`{name}={value or ''}`")
        return f"{option} (on the command line only)"
    control = _CONTROLS[name]
    if control.islower():
        return control
    return f"“{control}”" if value in (None, "True") else f"“{control}: {value}”"
