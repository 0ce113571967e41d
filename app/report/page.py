"""The frame that every report shares: one HTML file, with its pictures inside and users' text escaped."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from .uris import data_uri

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURED, ESTIMATED, MUTED = "#222222", "#c8501e", "#8a8a8a"
PLOT_IN = (4.2, 3.1)
"""The width and height of one plot, whose text is still about 11 px high on a telephone 390 px wide."""

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.titlesize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # A $ in a sample's name is a dollar sign.
}


def render_page(template: str, *, title: str, simulated: bool, **context: Any) -> str:
    """`template` extends base.html, and fills its `content` block."""
    page = _templates().get_template(template)
    return page.render(title=title, simulated=simulated, version=version("spectrarig"), **context)


@contextmanager
def styled_figure(width_in: float, height_in: float, layout: Any = "constrained") -> Iterator["Figure"]:
    """Draw, and call `figure_uri` or save, inside the block."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        yield Figure((width_in, height_in), dpi=150, layout=layout)


def figure_uri(figure: "Figure") -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return data_uri("png", buffer.getvalue())


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
