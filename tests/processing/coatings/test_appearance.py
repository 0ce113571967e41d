import numpy as np

from spectrarig.processing.coatings import colour_travel, draw_finishes

ANGLES = ["45as-15", "45as15", "45as45", "45as110"]


def test_a_matt_ball_follows_lamberts_law_and_a_metallic_has_a_highlight(measure):
    travel = colour_travel(
        measure({"matt": 0.5, "metallic": np.array([[0.9], [0.9], [0.2], [0.05]])}, ANGLES)
    )
    linear = ((draw_finishes([(travel, 0), (travel, 1)], 208)[..., 1] / 255 + 0.055) / 1.055) ** 2.4
    # With the lamp 60° above the line of sight, the ball's middle gets half its light, and it mirrors at 30°.
    middle, highlight = linear[104, 103:105], linear[104 - 50, 103:105]
    assert np.allclose(middle[0], 0.5 * 0.5, atol=0.01)
    assert np.allclose(highlight, np.array([0.5, 0.9]) * np.cos(np.radians(30)), atol=0.015)
    assert middle[1] < 0.1
