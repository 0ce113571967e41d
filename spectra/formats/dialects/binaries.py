"""Vendors' binary files that are not read, so that none is called damaged."""

from pathlib import Path

from ....base import InputError

_BY_START = {
    b"AVS": "Avantes AvaSoft",
    b"PEPE": "PerkinElmer",
    b"\n\n\xfe\xfe": "Bruker OPUS",
    b"Spectral Data File": "Thermo OMNIC",
    b"Spectral Exte File": "Thermo OMNIC",
    b"\x11Varian UV-VIS": "Agilent Cary",
    b"\x89HDF": "HDF5",
    b"MATLAB ": "MATLAB",
    b"\x93NUMPY": "NumPy",
    b"%PDF": "PDF",
}
_BY_SUFFIX = {
    **dict.fromkeys((".trm", ".abs", ".roh", ".drk", ".ref", ".irr"), "Avantes AvaSoft"),
    **dict.fromkeys((".raw8", ".rwd8", ".rfl8", ".rfl8x", ".trm8", ".abs8", ".irr8"), "Avantes AvaSoft"),
    **dict.fromkeys((".procspec", ".ocv"), "Ocean Optics"),
    **dict.fromkeys((".dsw", ".bsw"), "Agilent Cary"),
    **dict.fromkeys((".spa", ".spg"), "Thermo OMNIC"),
    ".spc": "GRAMS, Shimadzu or Ocean Optics SPC",
    ".jws": "JASCO",
    ".spe": "Princeton Instruments",
    ".mes": "Konica Minolta",
}


def refuse_vendor_binary(content: bytes, path: Path) -> None:
    by_start = (name for start, name in _BY_START.items() if content.startswith(start))
    vendor = next(by_start, _BY_SUFFIX.get(path.suffix.lower()))
    if vendor and b"\0" in content[:4096] and not content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(
            f"{path} is a binary file ({vendor}), which spectrarig does not read. Export it as text or CSV from "
            "the program that made it."
        )
