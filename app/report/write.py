"""Choosing and writing the report for any of our files."""

import json

from ...base import FilePath, InputError, new_file, require_new
from ...processing import verify
from ...processing.pipeline import as_result
from ...storage import AngleResult, file_kind, open_result, read_model
from .painting import camera_model_page, image_result_page


def write_report(
    path: FilePath, output: FilePath, *, limits: FilePath | None = None, object_name: str | None = None
) -> None:
    """An HTML page or, for a painting's verdict, JSON. A scan is processed with default settings on the way."""
    suffix = require_new(output).suffix.lower()
    if suffix not in (".html", ".htm", ".json"):
        raise InputError(
            f"A report is a page or a verdict, and {output} is neither. End it in .html or .json."
        )
    with as_result(path, object_name) as source:
        if suffix == ".json":
            text = json.dumps(verify(source, limits).to_json(), indent=2, ensure_ascii=False)
        else:
            text = _page(source, limits)
    with new_file(output) as partial:
        partial.write_text(text, "utf-8")


def _page(path: FilePath, limits: FilePath | None) -> str:
    if file_kind(path) == "model":
        model = read_model(path)
        if model.details["instrument"] == "camera":
            return camera_model_page(model, verify(path, limits))
        from .coatings import angle_model_page

        return angle_model_page(model)
    with open_result(path) as result:
        if isinstance(result, AngleResult):
            from .coatings import angle_result_page

            return angle_result_page(result)
        return image_result_page(result, verify(path, limits))
