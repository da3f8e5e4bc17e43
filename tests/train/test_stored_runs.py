"""Checkpoints of each format version resume, and end where the code that wrote them ended."""

from pathlib import Path

import numpy as np
import pytest

import minigrad as mg
from tests.train.stored_runs import AFTER, SINCE_VERSION_2, STORED, Run


def stored(version, recipe, folder):
    with np.load(Path(__file__).parents[1] / "data" / f"runs-v{version}.npz") as archive:
        (folder / "run.npz").write_bytes(archive[f"{recipe}/file"].tobytes())
        with np.load(folder / "run.npz") as checkpoint:
            assert checkpoint["minigrad_checkpoint_version"] == version
        return folder / "run.npz", archive[f"{recipe}/end"]


@pytest.mark.parametrize(
    ("version", "recipe"),
    [(v, recipe) for v in (1, 2, 3) for recipe in STORED if (v, recipe) != (1, "SGD, unlisted")]
    + [(v, recipe) for v in (2, 3) for recipe in SINCE_VERSION_2],
)
def test_a_stored_run_resumes(version, recipe, tmp_path):
    (path, end), run = stored(version, recipe, tmp_path), Run(recipe, seed=1)
    run.saver.restore(path)
    # Sums in the backward pass may be ordered otherwise, by another release or another BLAS.
    np.testing.assert_allclose(run.train(AFTER).weights(), end, rtol=1e-5, atol=1e-6)


def test_state_that_version_1_left_out_is_named_and_left_alone(tmp_path):
    (path, _), run = stored(1, "SGD, unlisted", tmp_path), Run("SGD, unlisted", seed=1)
    with pytest.warns(UserWarning, match=r"did not save \['last'\]"):
        run.saver.restore(path)
    assert (int(run.step), float(run.optimizer.clip.last)) == (4, 1)


def test_version_1_must_still_hold_the_state_that_it_always_saved(tmp_path):
    path, _ = stored(1, "AdamW, none", tmp_path)
    with pytest.raises(mg.train.CheckpointError, match="lacks.*AutoClip"):
        Run("AdamW, autoclip").saver.restore(path)
