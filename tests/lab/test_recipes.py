import pkgutil
import runpy

import numpy as np
import pytest

from minigrad.lab import recipes
from minigrad.lab.recipes import (
    deferred_update,
    language_model,
    length_bins,
    optimizer_by_name,
    resumable_towers,
    shared_workers,
    value_then_norm,
    yellowfin,
)
from minigrad.lab.recipes.data import TRUE_WEIGHTS

NAMES = sorted(
    {module.name for module in pkgutil.iter_modules(recipes.__path__)}
    - {"data", "gpt2", "gpt2_files"}  # see test_gpt2.py
)


@pytest.mark.parametrize("name", NAMES)
def test_each_runs_as_a_script(name, capsys):
    runpy.run_path(f"{recipes.__path__[0]}/{name}.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert printed and "nan" not in printed


@pytest.mark.parametrize(("name", "max_norm"), [("Adam", 1.0), ("sgd", 0), ("nesterov", -1)])
def test_optimizer_by_name(name, max_norm):
    log = optimizer_by_name.run(name, max_norm)
    raw, clipped = np.array(log["global_norm/raw"]), np.array(log["global_norm/clipped"])
    assert raw[0] > 2
    np.testing.assert_array_equal(clipped, np.minimum(raw, max_norm) if max_norm > 0 else raw)
    assert log.steps("loss") == list(range(150))
    assert log["loss"][-1] < 0.05


def test_deferred_update():
    w, weight_norms = deferred_update.run()
    np.testing.assert_allclose(w, TRUE_WEIGHTS, atol=0.05)
    assert weight_norms[0] == pytest.approx(0.2)  # the learning rate times the threshold


def test_shared_workers():
    w, global_step, workers = shared_workers.run()
    np.testing.assert_allclose(w, TRUE_WEIGHTS, atol=0.1)
    assert int(global_step) == 20 * sum(int(worker.optimizer.iterations) for worker in workers)
    assert len({worker.optimizer.get_slot(w, "m") for worker in workers} - {None}) == 3


def test_language_model():
    log = language_model.run()
    norms = np.array(log["lstm/grad_norm"])
    assert norms.max() > 0.1
    np.testing.assert_allclose(log["lstm/grad_scale"], np.minimum(1, 0.1 / norms), rtol=1e-6)
    assert np.mean(log["loss"][-10:]) < log["loss"][0] - 0.5


def test_value_then_norm():
    log, store = value_then_norm.run()
    assert log["test_loss"][0] < log["loss"][0] / 20
    assert not np.allclose(store.variables["net/batch_norm/moving_variance"], 1, atol=0.1)


def test_length_bins():
    log, store = length_bins.run()
    assert len(store.variables) == 5
    assert log["loss"][-1] < log["loss"][0] / 4
    assert 0 < max(log["m_norm"]) <= 1.001  # an average of clipped gradients


@pytest.mark.parametrize("clip_thresh", [None, 2.0])
def test_yellowfin(clip_thresh):
    log = yellowfin.run(clip_thresh)
    assert log["clipped_norm"][200] < log["raw_norm"][200] / 20
    assert max(log["clipped_norm"]) <= (clip_thresh or np.inf) * (1 + 2**-22)  # float32 rounding
    assert log["loss"][-1] < log["loss"][0] / 20
    assert len(set(log["learning_rate"])) == 300


def test_resumable_towers(tmp_path):
    resumable_towers.run(tmp_path / "broken.npz", 30)
    resumed = resumable_towers.run(tmp_path / "broken.npz", 80).variables
    unbroken = resumable_towers.run(tmp_path / "whole.npz", 80).variables
    np.testing.assert_array_equal(resumed["w"], unbroken["w"])
    np.testing.assert_allclose(resumed["w"], TRUE_WEIGHTS, atol=0.1)
    assert (int(resumed["global_step"]), int(resumed["steps_this_time"])) == (80, 50)
