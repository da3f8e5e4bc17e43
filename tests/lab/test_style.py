import itertools
from contextlib import nullcontext

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from minigrad.lab import style
from minigrad.lab.explore import panel


def pixels(fig):
    canvas = FigureCanvasAgg(fig)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).astype(int)


CHANGES = [
    lambda ax: None,
    lambda ax: ax.set_xlim(1, 9),
    lambda ax: ax.invert_yaxis(),
    lambda ax: ax.set_yscale("log"),
    lambda ax: ax.set_yscale("symlog"),
    lambda ax: ax.set_xlabel("another"),
    lambda ax: ax.yaxis.label.set_color("red"),
    lambda ax: ax.set_xticks([1, 2], ["a", "b"]),
    lambda ax: ax.set_xticks([1, 2], ["a", "c"]),
    lambda ax: ax.set_xticks([1, 2], ["a", "c"], rotation=40),
    lambda ax: ax.get_xticklabels()[2].set_color("red"),
    lambda ax: ax.get_xticklabels()[2].set_fontweight("bold"),
    lambda ax: ax.tick_params(labelleft=False),
    lambda ax: ax.yaxis.set_major_formatter("{x:.0f}%"),
    lambda ax: ax.grid(False),
    lambda ax: ax.minorticks_on() or ax.grid(which="minor", color="red"),
    lambda ax: ax.spines["left"].set_position(("data", 2)),
    lambda ax: ax.set_aspect(0.2),
    lambda ax: ax.twinx(),
]


def test_a_remembered_axis_looks_like_one_drawn_afresh():
    def picture(change, manner=panel.remembering_axes):
        fig, ax = style.figure((2.5, 2), xlabel="x", ylabel="y", xlim=(0, 5), ylim=(1, 100))
        ax.plot([0, 5], [1, 100])
        change(ax)
        with manner(fig):
            return pixels(fig)

    remembered = [(picture(CHANGES[0]), picture(change), picture(change)) for change in CHANGES]
    for number, (change, (_, first, again)) in enumerate(zip(CHANGES, remembered)):
        # Blending through a layer rounds each channel twice more.
        assert np.abs(first - picture(change, nullcontext)).max() <= 3, number
        assert np.array_equal(first, again), number


@pytest.mark.parametrize(
    ("limits", "labels"),
    [
        ((0.1, 100), ["0.1", "1", "10", "100"]),
        ((1, 10), ["1", "2", "5", "10"]),
        ((1e-6, 1e-3), ["10⁻⁶", "10⁻⁵", "10⁻⁴", "10⁻³"]),
    ],
)
def test_log_axes_have_plain_labels(limits, labels):
    _, ax = style.figure(ylim=limits, yscale="log")
    inside = [t for t in ax.get_yticklabels() if limits[0] <= t.get_position()[1] <= limits[1]]
    assert [text.get_text() for text in inside] == labels


def test_the_default_margins_cut_nothing_off():
    rows = {"title": "Gjy", "ylabel": "Norm (log)", "ylim": (1e-12, 1e12), "yscale": "log"}
    fig, _ = style.stack(rows, {"ylim": (-0.5, 0.5)}, xlabel="step (j)", xlim=(0, 600))
    image = pixels(fig)
    assert (image[[0, -1]] == 255).all() and (image[:, [0, -1]] == 255).all()


@pytest.mark.parametrize(
    ("values", "steps", "died", "cross"),
    [
        ([1, 2, 3], None, None, []),
        ([1, 2, np.nan, 1], None, 2, [[2, 2]]),
        ([1, 1e30, np.inf], [0, 4, 8], 8, [[8, 5]]),
        ([np.nan], None, 0, [[0, 5]]),
        ([1, np.nan], [0, 99], 99, []),
    ],
)
def test_a_death_is_marked_inside_the_axes(values, steps, died, cross):
    _, ax = style.figure(xlim=(0, 10), ylim=(0, 5))
    assert style.mark_death(ax, values, steps) == died
    assert [line.get_xydata()[0].tolist() for line in ax.lines] == cross
    assert [text.get_text() for text in ax.texts] == [f"NaN at step {died}"] * len(cross)


def test_a_panel_too_wide_for_a_phone_is_refused():
    with pytest.raises(ValueError, match="return two panels"):
        style.figure((8, 3))


# Approximations of what a reader without green cones, or without red ones, sees of linear RGB.
VISION = [
    np.eye(3),
    [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
    [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
]
RGB_TO_XYZ = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]


DARK_PAGE = np.array(to_rgb("#121212"))


def in_the_dark(colour):
    """What explore.css makes of it: inverted, turned back to its hue, and screened on the page."""
    inverted = 1 - np.array(to_rgb(colour))
    turned = np.clip(2 * inverted @ RGB_TO_XYZ[1] - inverted, 0, 1)
    return 1 - (1 - turned) * (1 - DARK_PAGE)


def distance(a, b, vision=VISION[0]):
    def lab(colour):
        x, y, z = np.cbrt(RGB_TO_XYZ @ np.clip(vision @ np.power(to_rgb(colour), 2.2), 0, 1))
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    return np.linalg.norm(lab(a) - lab(b))


@pytest.mark.parametrize("vision", VISION)
def test_colour_blind_readers_can_tell_the_lines_apart(vision):
    for a, b in itertools.combinations((style.UNCLIPPED, *style.METHODS), 2):
        assert distance(a, b, vision) > 15, (a, b)


def test_in_the_dark_nothing_looks_unclipped_and_every_line_shows():
    for colour in (*style.METHODS, style.REFERENCE, style.BEHIND):
        assert distance(in_the_dark(colour), in_the_dark(style.UNCLIPPED)) > 40, colour
        assert distance(in_the_dark(colour), DARK_PAGE) > 30, colour
    assert distance(in_the_dark(style.FAINT), DARK_PAGE) < 30


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (263.7, 2, "260"),
        (12345, 3, "12,300"),
        (np.float32(0.00314), 2, "0.0031"),
        (99_999, 2, "1 × 10⁵"),
        (-4.24e-15, 2, "−4.2 × 10⁻¹⁵"),
        (-0.0, 2, "0"),
        (np.nan, 2, "NaN"),
        (-np.inf, 2, "−∞"),
    ],
)
def test_a_number_is_written_as_people_write_it(value, digits, text):
    assert style.number(value, digits) == text


def test_an_underlay_shows_beside_a_line_that_covers_it_and_never_through_it():
    _, ax = style.figure()
    style.underlay(ax, [0, 1], [2, 3])
    (cover,) = ax.plot([0, 1], [2, 3], color=style.CLIPPED)
    band, core, _ = ax.lines
    assert core.get_linewidth() < cover.get_linewidth() < band.get_linewidth()
    assert band.get_alpha() == 0.55 and band.get_color() == core.get_color() == style.UNCLIPPED
