"""How rigs and plans name spectra: a file, or a table with the file and its scale."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from ...base.settings import RelativePath, Settings
from ...spectra import Spectra, cie_illuminant, colorchecker_classic, read_spectra
from ...storage import check_name

Name = Annotated[str, Field(min_length=1), AfterValidator(check_name)]


class SpectraSource(Settings):
    """`"paints.csv"`, or `{ file = "paints.csv", scale = "percent" }`."""

    file: RelativePath
    scale: Literal["percent", "fraction"] | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _from_text(cls, given: Any, check: Any) -> Any:
        return check({"file": given} if isinstance(given, str) else given)

    def read(self, kind: Literal["reflectance", "transmittance", "emission"] = "reflectance") -> Spectra:
        """A bare word that names no file is a built-in: `colorchecker`, or a CIE illuminant."""
        if not self.file.suffix and not self.file.exists():
            if kind == "emission":
                return cie_illuminant(self.file.name)
            if self.file.name.lower() == "colorchecker":
                return colorchecker_classic()
        return read_spectra(self.file, kind, self.scale)
