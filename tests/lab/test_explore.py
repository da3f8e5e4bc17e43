import base64
import functools
import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from minigrad.lab import Choice, Play, Slider, explore, show, style
from minigrad.lab.claims import FRAMES_FOLDER
from minigrad.lab.display import MIME, WIDGET_MIME
from minigrad.lab.explore import frames, prerender, widget

TEXT = {"alt": "A line.", "caption": "It *rises*."}


def line(slope, width=4):
    fig, ax = style.figure((width, 2), xlim=(0, 1), ylim=(0, 3))
    ax.plot([0, 1], [0, slope])
    return fig


@pytest.fixture
def displayed(monkeypatch):
    outputs = []
    monkeypatch.delenv(FRAMES_FOLDER, raising=False)
    monkeypatch.setattr("IPython.display.display", lambda data, **_: outputs.append(data))
    return outputs


def test_importing_the_lab_needs_numpy_alone():
    code = (
        "import sys, minigrad.lab\n"
        "print({'matplotlib', 'ipywidgets', 'IPython', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("control", "texts", "start"),
    [
        (Slider([0.1, 1.0, 2500.0, np.inf], default=1), ["0.1", "1", "2500", "∞"], 1),
        (Slider(np.arange(4) * 0.1, default=0.3), ["0", "0.1", "0.2", "0.3"], 3),
        (Slider([-1.5, None], default=None), ["−1.5", "none"], 1),
        (Slider([1, 2], format="{:.1f}×"), ["1.0×", "2.0×"], 0),
        (Play(range(2), format=lambda step: f"step {step}"), ["step 0", "step 1"], 0),
        (Choice({"a": (1, 2), "b": (3, 4)}, default=(3, 4)), ["a", "b"], 1),
        (Choice({"a": np.ones(2), "b": np.zeros(2)}, default="b"), ["a", "b"], 1),
        (Choice([False, True], default=True), ["off", "on"], 1),
    ],
)
def test_a_control_names_its_values_and_finds_its_default(control, texts, start):
    assert (control.texts, control.start) == (texts, start)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Slider(3), "list of values"),
        (lambda: Choice("abc"), "list of values"),
        (lambda: Slider([1]), "at least two"),
        (lambda: Slider([1, 2], default=3), "not one of the values"),
        (lambda: Slider([1.0001, 1.0002]), "more digits"),
        (lambda: Play([1, 2], fps=0), "fps"),
        (lambda: explore(line, **TEXT), "use show"),
        (lambda: explore(line, slope=[1, 2], **TEXT), "must be a Slider"),
        (lambda: explore(line, slop=Slider([1, 2]), **TEXT), "one argument for each control"),
        (lambda: explore(line, slope=Slider([1, 2]), alt=" ", caption="c"), "alt="),
        (
            lambda: explore(line, slope=Slider(range(30)), width=Slider(range(30)), **TEXT),
            "30 × 30 = 900 frames",
        ),
        (lambda: show(None, **TEXT), "return fig"),
        (lambda: show(style.figure(), **TEXT), "got Figure, Panel"),
    ],
)
def test_mistakes_are_explained(mistake, message, displayed):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()
    assert displayed == []


def test_a_notebook_gets_a_widget_one_still_and_the_caption(displayed):
    explore(lambda slope: (line(slope), line(1, width=3)), slope=Slider([1, 2]), **TEXT)
    figure, caption = displayed
    assert set(figure) == {WIDGET_MIME, "image/png", "text/plain"}
    assert caption == {"text/markdown": "It *rises*."}
    still = Image.open(io.BytesIO(base64.b64decode(figure["image/png"]))).convert("RGB")
    assert still.size == (7 * style.DPI, 2 * style.DPI)
    assert still.getpixel((0, 0)) == (255, 255, 255)


def test_the_build_gets_every_frame_and_equal_pictures_once(displayed, tmp_path, monkeypatch):
    monkeypatch.setenv(FRAMES_FOLDER, str(tmp_path))
    explore(
        lambda a, b: (line(a), line(b), f"{a},{b}"),
        a=Slider([1, 2], default=2),
        b=Choice([1, 2, 3]),
        **TEXT,
    )
    figure = displayed[0][MIME]
    assert figure["readouts"] == ["1,1", "1,2", "1,3", "2,1", "2,2", "2,3"]
    assert figure["frames"] == [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]]
    assert figure["start"] == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(figure["files"])


def test_frames_must_keep_their_size(tmp_path):
    with pytest.raises(ValueError, match="the page would jump"):
        prerender.write_frames(lambda w: line(1, w), {"w": Slider([3, 4])}, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_cached_panel_is_drawn_again_only_when_touched():
    draw = functools.cache(lambda: line(1))
    (first,) = frames.render(draw, {}).panels
    assert frames.render(draw, {}).panels[0] is first
    draw().axes[0].lines[0].set_ydata([0, 2])
    assert frames.render(draw, {}).panels == frames.render(line, {"slope": 2}).panels


def test_a_pyplot_figure_is_closed_so_that_it_shows_once():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    frames.render(lambda: pyplot.figure(figsize=(1, 1)), {})
    assert pyplot.get_fignums() == []


def test_the_widget_shows_progress_and_errors_and_keeps_text_as_text():
    statuses = []

    def draw(slope):
        statuses.append(figure.status.value)
        return line(1 / slope), f"<b>{slope}</b>"

    first = frames.render(line, {"slope": 1})
    figure = widget.View(draw, {"slope": Play([1, 2, 0])}, 'a "line"', first)
    (slider,) = figure.selectors

    slider.index = 1
    second = figure.picture.value
    assert "Drawing" in statuses[0] and figure.status.value == ""
    assert "&lt;b&gt;2&lt;/b&gt;" in second and "a &quot;line&quot;" in second

    slider.index = 2
    assert "ZeroDivisionError" in figure.picture.value and "slope=0" in figure.picture.value

    slider.index = 1
    assert figure.picture.value == second and len(statuses) == 2
