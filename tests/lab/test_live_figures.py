"""The live figures' numbers, against the experiments that the chapters list."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest

import minigrad as mg
from minigrad.lab import Slider
from minigrad.lab.claims import FRAMES_FOLDER
from minigrad.lab.experiments import cliff as experiment
from minigrad.lab.experiments import spirals
from minigrad.lab.live import Options, Range, figure, live, marks
from minigrad.lab.live.figure import answer
from minigrad.lab.live.figures import ball, cliff, jacobians, norms, rules, threshold
from tools.cli import ROOT

FIGURES = [
    cliff.crowd,
    cliff.on_the_surface,
    cliff.from_above,
    jacobians.back_through_time,
    rules.three_rules,
    threshold.over_the_log,
    ball.inside_the_ball,
    norms.on_the_ball,
]
NORMS = [0.01, 0.3, 0.5, 2.0, 1e9, float("inf")]


def request(one, view="a", **setting):
    given = json.dumps({"norms": NORMS} if one is threshold.over_the_log else {})
    return answer(one, {"view": view, "setting": setting, "given": given})


def first_moments(one, count, **setting):
    _, moments = one.start(setting, {})
    return [next(moments) for _ in range(count)]


def named(panel, name):
    return next(mark for mark in panel["marks"] if mark.get("name") == name)


@pytest.mark.parametrize("one", FIGURES, ids=lambda one: one.draw.__name__)
@pytest.mark.parametrize("value", [-1e300, 0, 1e300])
def test_any_number_gives_a_scene_that_json_can_hold(one, value):
    numbers = [name for name, control in one.controls.items() if isinstance(control, Range)]
    reply = request(one, **dict.fromkeys(numbers, value))
    assert json.loads(json.dumps(reply, allow_nan=False))["scene"]["panels"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"gain": float("nan")}, "finite number"),
        ({"gain": "2"}, "finite number"),
        ({"activation": "exec"}, "is one of"),
        ({"gian": 2}, "no setting 'gian'"),
    ],
)
def test_a_bad_setting_is_named(setting, words):
    assert words in request(jacobians.back_through_time, **setting)["error"]


def test_a_default_must_be_allowed():
    for make in (lambda: Range("x", 0, 1, 2), lambda: Options("x", ["a", "c"], "b")):
        with pytest.raises(ValueError, match="default|one of"):
            make()


def test_a_new_setting_replaces_only_its_own_views_run():
    request(cliff.from_above, "a", W=4.6)
    request(cliff.from_above, "b", W=5.2)
    request(cliff.from_above, "a", W=4.9)
    for view, W in (("a", 4.9), ("b", 5.2)):
        moment = answer(cliff.from_above, {"view": view})["moments"][0]
        assert moment["step"] == 1
        assert moment["trails"]["plain"][0][0] == pytest.approx(W, abs=0.02)


def test_a_long_gap_between_moments_is_crossed_a_step_at_a_time():
    request(ball.inside_the_ball, "gaps")
    replies = [answer(ball.inside_the_ball, {"view": "gaps"}, seconds=-1) for _ in range(45)]
    steps = [[moment["step"] for moment in reply["moments"]] for reply in replies]
    assert steps[-6:] == [[40], [], [], [], [], [45]]


def test_a_view_whose_run_was_lost_is_told():
    assert "restarted" in answer(cliff.from_above, {"view": "unknown"})["error"]


def test_the_cliffs_runs_are_the_chapters():
    moments = first_moments(cliff.from_above, 34, threshold=3)
    runs = experiment.descend([(5.05, -2.26)], [None, 3], steps=33)
    for key, run in zip(("plain", "clipped"), runs.values()):
        drawn = np.array([moment["trails"][key] for moment in moments])
        np.testing.assert_allclose(drawn, np.dstack([run.points, run.losses]), rtol=1e-4)
    assert moments[-1]["readout"].endswith(f"clipped: {(runs[3].norms[:33] > 3).sum()}.")


def test_the_balls_runs_are_the_chapters():
    moments = first_moments(ball.inside_the_ball, 9, radius=1.5)
    trails = moments[8]["trails"] | list(itertools.islice(ball.free_run(), 9))[8]["trails"]
    for key, constraint in (("free", None), ("held", mg.train.MaxNorm(1.5))):
        run = spirals.train(ball.SEED, constraint=constraint, steps=ball.STEPS)
        np.testing.assert_allclose(trails[key], run.first_layer[8].T, rtol=6e-3)


def test_the_wall_stays_in_its_panel_at_the_end_stop():
    panel = request(ball.inside_the_ball, radius=1e9)["scene"]["panels"][1]
    assert max(panel["marks"][1]["x"]) == 4 < panel["x"]["range"][1]


def test_the_landing_page_counts_the_runs_that_arrive():
    *_, last = cliff.crowd.start({"threshold": 0.01}, {})[1]
    losses = experiment.descend(cliff.scattered(5.0, -2.23), [0.01], steps=300)[0.01].losses[-1]
    arrived = (losses < 0.01).sum()
    assert arrived < cliff.CROWD / 2
    assert f" {arrived} clipped. Off the map" in last["readout"]


def test_a_live_figure_takes_the_controls_of_explore():
    @figure("Choose.", the_rate=Slider({"slow": 0.1, "fast": 10}, default=10))
    def mine(the_rate):
        return marks.scene(readout=repr(the_rate))

    assert request(mine, the_rate="slow")["scene"]["readout"] == "0.1"
    described = mine.describe({})
    assert described["scene"]["readout"] == "10"
    assert described["controls"]["the_rate"]["label"] == "the rate"


def test_without_an_activation_the_line_is_a_product_of_matrices():
    panel = request(jacobians.back_through_time, gain=1.1, activation="none")["scene"]["panels"][0]
    W, v, _ = jacobians.draws(1.1, 128, 0)
    expected = np.linalg.norm(np.linalg.matrix_power(W.numpy(), 128) @ v)
    assert named(panel, "γ = 1.1")["y"][-1] == pytest.approx(expected, rel=1e-4)


def test_only_the_ball_keeps_the_direction():
    panels = request(rules.three_rules, across=2.4, up=1.8, c=1)["scene"]["panels"]
    texts = [panel["marks"][-1]["text"] for panel in panels]
    assert [text.startswith("turned 0°") for text in texts] == [False, False, True]
    assert panels[2]["marks"][-2]["x"] == [0, 0.8]


def test_the_threshold_counts_an_infinite_norm():
    readout = request(threshold.over_the_log, threshold=0.5)["scene"]["readout"]
    assert readout == "Above the threshold: 3 of 6 steps (50%)."


def test_the_spectral_step_is_a_corner_of_the_diamond():
    panel = request(norms.on_the_ball, norm="spectral", a=0.5, b=1.2)["scene"]["panels"][0]
    step = named(panel, "the best step")
    assert (step["x"][1], step["y"][1]) == pytest.approx((0, 1), abs=1e-9)


def test_a_build_refuses_a_figure_that_the_page_could_not_import(monkeypatch, tmp_path):
    @figure("Drag.", x=Range("x", 0, 1, 0))
    def mine(x):
        return marks.scene(marks.panel("", marks.axis("", 0, 1), marks.axis("", 0, 1)))

    monkeypatch.setenv(FRAMES_FOLDER, str(tmp_path))
    with pytest.raises(ValueError, match="only what is in the package"):
        live(mine, alt="A.", caption="B.")


def test_what_the_page_runs_needs_numpy_alone():
    modules = {one.draw.__module__ for one in FIGURES} | {"minigrad.lab.playground.page"}
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert not {"matplotlib", "IPython", "anywidget", "PIL"} & set(loaded)
