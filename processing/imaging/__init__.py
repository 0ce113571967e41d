"""From responses to reflectance: calibrating on a chart, and estimating every pixel."""
