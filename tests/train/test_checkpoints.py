import collections
import copy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minigrad as mg
from minigrad.files import replacing
from minigrad.train.registry import OPTIMIZERS

T, C = mg.train, mg.clipping
MAKERS = {
    name: lambda clip, _, name=name: T.get_optimizer(name, 0.05, clip=clip) for name in OPTIMIZERS
}
MAKERS["Muon"] = lambda clip, table: T.GroupedOptimizer(
    [([table], T.MuonOptimizer())], default=T.AdamOptimizer(), clip=clip
)
MAKERS["wrapped"] = lambda clip, table: T.LossScaleOptimizer(
    T.AccumulatingOptimizer(
        T.VariableClippingOptimizer(
            T.LazyAdamOptimizer(lambda n: 0.1 / (n + 1), clip=clip), {table: [1]}, 1
        ),
        3,
    ),
    growth_interval=1,
)
CLIPPERS = {
    "none": lambda step: None,
    "fixed": lambda step: C.chain(C.Value(1), C.PerTensorNorm(1), C.GlobalNorm(1), C.AGC(0.5)),
    "adaptive": lambda step: C.AdaptiveMaxNorm(0.5, global_step=step),
    "autoclip": lambda step: C.AutoClip(30),
    "zclip": lambda step: C.ZClip(0.5, 0.1, None, warmup_steps=2),
    "zclip warming up": lambda step: C.ZClip(0.5, 0.1, None, warmup_steps=6),
    "noise": lambda step: C.Noise(lambda n: 0.1 / (n + 1)),
    "groups": lambda step: C.per_group({"table": C.AutoClip(), "w": C.AutoClip(50)}),
}


class Run:
    def __init__(self, optimizer="Adam", clipper="autoclip", seed=0):
        rng = np.random.default_rng(seed)
        self.table = mg.Variable(rng.normal(size=(6, 3)), "table", dtype=np.float32)
        self.w = mg.Variable(rng.normal(size=3), "w", dtype=np.float32)
        self.step = mg.Variable(0, "step")
        self.optimizer = MAKERS[optimizer](CLIPPERS[clipper](self.step), self.table)
        self.saver = T.Saver([self.table, self.w, self.step], self.optimizer)

    def train(self, batches):
        for batch in batches:
            ids = np.random.default_rng(batch).integers(0, 6, 4)
            loss = mg.reduce_mean((mg.gather(self.table, ids) @ self.w - ids) ** 2)
            self.optimizer.minimize(loss, self.step)
        return self

    def weights(self):
        return [v.numpy().tobytes() for v in (self.table, self.w, self.step)]


@pytest.mark.parametrize("clipper", CLIPPERS)
@pytest.mark.parametrize("optimizer", [name for name in MAKERS if name not in ("SGD", "YF")])
def test_a_restored_run_continues_bit_for_bit(optimizer, clipper, tmp_path):
    unbroken = Run(optimizer, clipper).train(range(4))
    unbroken.saver.save(tmp_path / "run.npz")
    resumed = Run(optimizer, clipper, seed=1)
    resumed.saver.restore(tmp_path / "run.npz")
    assert resumed.train(range(4, 9)).weights() == unbroken.train(range(4, 9)).weights()


def test_going_back_to_before_the_first_step_forgets_the_slots(tmp_path):
    run = Run()
    run.saver.save(tmp_path / "start")
    first = run.train(range(3)).weights()
    run.saver.restore(tmp_path / "start")
    assert run.optimizer.get_slot(run.w, "m") is None
    assert run.train(range(3)).weights() == first


def test_version_1_still_opens():
    run = Run("wrapped", "groups", seed=1)
    run.saver.restore(Path(__file__).parents[1] / "data" / "checkpoint-v1.npz")
    expected = Run("wrapped", "groups").train(range(9))
    np.testing.assert_allclose(run.train(range(4, 9)).table, expected.table, rtol=1e-5)
    assert int(run.step) == 3


KILLED_WHILE_WRITING = """
import os, signal, sys, numpy as np, minigrad as mg
write, calls = np.lib.format.write_array, []
def write_then_die(*args, **options):
    write(*args, **options)
    calls.append(1)
    if len(calls) == 2:
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
np.lib.format.write_array = write_then_die
mg.train.Saver([mg.Variable(np.ones(100_000)) for _ in range(4)]).save(sys.argv[1])
"""


def test_a_write_killed_half_way_leaves_the_previous_checkpoint(tmp_path):
    path = tmp_path / "run.npz"
    Run().train(range(2)).saver.save(path)
    before = path.read_bytes()
    status = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path]).returncode
    assert status in (-9, signal.SIGTERM)
    [partial] = tmp_path.glob(".*.partial")
    assert partial.stat().st_size > 800_000
    assert path.read_bytes() == before


def edited(**changes):
    def edit(path):
        with np.load(path) as archive:
            arrays = dict(archive) | changes
        np.savez(path, **{key: value for key, value in arrays.items() if value is not None})

    return edit


def flip_a_weight(path):
    data, weights = path.read_bytes(), Run().train(range(2)).weights()[1]
    path.write_bytes(data.replace(weights, bytes(len(weights))))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_text("step,loss"), "not a checkpoint"),
        (flip_a_weight, "damaged"),
        (edited(pickled=np.array([{}])), "not a checkpoint"),
        (edited(minigrad_checkpoint_version=None), "not written by minigrad"),
        (edited(minigrad_checkpoint_version=4), "Upgrade"),
        (edited(**{"variables/w": np.zeros(4, np.float32)}), r"'variables/w'.*\(4,\).*\(3,\)"),
        (edited(**{"variables/w": np.zeros(3)}), "float64.*float32"),
        (edited(**{"variables/w": None}), "lacks 'variables/w'"),
        (edited(**{"optimizers/0/AdamOptimizer/slots/w/v": None}), "lacks.*w/v"),
        (edited(**{"variables/bias": 0.0}), "also holds 'variables/bias'"),
        (lambda path: Run("Adamax").saver.save(path), "AdamOptimizer.*AdamaxOptimizer"),
        (lambda path: Run("Adam", "zclip").saver.save(path), "lacks.*AutoClip"),
    ],
)
def test_a_bad_file_restores_nothing(spoil, message, tmp_path):
    Run().train(range(2)).saver.save(tmp_path / "run.npz")
    spoil(tmp_path / "run.npz")
    run = Run(seed=1).train([5])
    with pytest.raises(T.CheckpointError, match=message):
        run.saver.restore(tmp_path / "run.npz")
    assert run.train([6]).weights() == Run(seed=1).train([5, 6]).weights()


def test_part_of_a_checkpoint(tmp_path):
    run, w = Run().train([0]), mg.Variable(mg.zeros(3))
    run.saver.save(tmp_path / "run.npz")
    T.Saver({"w": w}).restore(tmp_path / "run.npz", allow_extra=True)
    np.testing.assert_array_equal(w, run.w)
    with pytest.raises(ValueError, match="trains 'table'"):
        T.Saver([run.w], run.optimizer).save(tmp_path / "part.npz")


def test_without_an_optimizer_only_extra_variables_count(tmp_path):
    run, fresh, path = Run().train([0]), Run(seed=1), tmp_path / "new" / "folders" / "run.npz"
    run.saver.save(path)
    with pytest.raises(T.CheckpointError, match="also holds 'variables/table'"):
        T.Saver(fresh.w).restore(path)
    T.Saver([fresh.table, fresh.w, fresh.step]).restore(path)
    assert fresh.weights() == run.weights()


@pytest.mark.parametrize("variables", [[], [mg.constant(1.0)]])
def test_a_saver_needs_variables(variables):
    with pytest.raises(TypeError, match="needs mg.Variables"):
        T.Saver(variables)


def test_a_missing_entry_is_shown_beside_its_likely_match(tmp_path):
    a, path = mg.Variable(0.0), tmp_path / "run.npz"
    T.Saver({"a": a}).save(path)
    with pytest.raises(T.CheckpointError, match=r"lacks 'variables/b' \(it has 'variables/a'\)"):
        T.Saver({"b": a}).restore(path)
    with pytest.raises(T.CheckpointError, match=r"lacks 'variables/b'\. "):
        T.Saver({"a": a, "b": mg.Variable(0.0)}).restore(path)


def test_the_names_of_state_are_part_of_the_format(tmp_path):
    clip = C.chain(C.ZClip(), C.Noise(0.1))
    T.Saver(mg.Variable(0.0), T.YFOptimizer(clip=clip)).save(tmp_path / "run.npz")
    with np.load(tmp_path / "run.npz") as archive:
        found = {key.partition("/state/")[2]: archive[key] for key in archive.files}
        assert "variables/Variable" in archive
    expected = {
        "iterations": ("int64", ()),
        "ZClip/warmup": ("float64", (0,)),
        "ZClip/mean": ("float64", ()),
        "ZClip/variance": ("float64", ()),
        "Noise/key": ("int64", (4,)),
        "Noise/step": ("int64", ()),
        "YellowFin/window": ("float64", (20,)),
    }
    assert {name: (found[name].dtype.name, found[name].shape) for name in expected} == expected
    assert found["ZClip/mean"] == found["ZClip/variance"] == 0


def test_replacing_a_text_file_uses_the_encoding_asked_for(tmp_path):
    with replacing(tmp_path / "log", "w", encoding="utf-16-le") as file:
        file.write("η")
    assert (tmp_path / "log").read_bytes() == b"\xb7\x03"


def test_names_that_a_zip_file_could_confuse(tmp_path):
    names, path = ["w", "w.npy", "w.npy.npy", "a/b", "a", "../η", "a/b/m"], tmp_path / "run.npz"

    def model():
        variables, optimizer = [mg.Variable(0.0, name) for name in names], T.AdamOptimizer()
        return variables, optimizer, T.Saver(variables, optimizer)

    (saved, adam, saver), (restored, fresh, other_saver) = model(), model()
    adam.apply_gradients([(float(i), v.assign(i)) for i, v in enumerate(saved)])
    saver.save(path)
    other_saver.restore(path)
    np.testing.assert_array_equal(restored, saved)
    assert fresh.get_state() == adam.get_state()
    for keys in [(1, "1"), ("a\0b", "c"), ("\udc80", "c")]:
        with pytest.raises(ValueError, match="Rename that variable"):
            T.Saver(dict(zip(keys, saved))).save(path)


def test_a_slot_of_our_own_optimizers_must_keep_its_shape(tmp_path):
    Run().train([0]).saver.save(path := tmp_path / "run.npz")
    edited(**{"optimizers/0/AdamOptimizer/slots/w/v": np.zeros(1, np.float32)})(path)
    with pytest.raises(T.CheckpointError, match=r"w/v' is float32 of shape \(1,\)"):
        Run().saver.restore(path)


def test_saving_over_a_file_keeps_its_permissions_and_spares_a_read_only_one(tmp_path):
    path, saver = tmp_path / "run.npz", T.Saver(mg.Variable(0.0))
    path.touch()
    path.chmod(0o600)
    mode = path.stat().st_mode
    saver.save(path)
    assert path.stat().st_mode == mode
    path.write_bytes(b"precious")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        saver.save(path)
    assert path.read_bytes() == b"precious" and list(tmp_path.iterdir()) == [path]


def test_tied_weights_may_be_saved_under_two_keys(tmp_path):
    w, optimizer = mg.Variable(0.0), T.MomentumOptimizer(1.0)
    saver = T.Saver({"input": w, "output": w}, optimizer)
    optimizer.minimize(2 * w)
    saver.save(tmp_path / "run.npz")
    optimizer.minimize(2 * w)
    saver.restore(tmp_path / "run.npz")
    assert (float(w), float(optimizer.get_slot(w, "momentum"))) == (-2, 2)


def as_version(version, path):
    edited(minigrad_checkpoint_version=version)(path)


@pytest.mark.parametrize("copied", [False, True])
def test_variables_of_one_name_are_matched_in_the_order_in_which_they_were_made(copied, tmp_path):
    a, b, optimizer = mg.Variable(1.0), mg.Variable(2.0), T.MomentumOptimizer(0.0)
    optimizer.minimize(3 * a + 4 * b)
    T.Saver([a, b], optimizer).save(tmp_path / "run.npz")
    a, b, optimizer = mg.Variable(0.0), mg.Variable(0.0), T.MomentumOptimizer(0.0)
    b, a = copy.deepcopy([b, a]) if copied else (b, a)
    T.Saver([b, a], optimizer).restore(tmp_path / "run.npz")
    assert (float(a), float(b), float(optimizer.get_slot(a, "momentum"))) == (1, 2, 3)
    as_version(2, tmp_path / "run.npz")  # which went by the order of the list
    T.Saver([b, a], optimizer).restore(tmp_path / "run.npz")
    assert (float(b), float(a)) == (1, 2)


class Counts(C.Clipper):
    """Keeps its state in whatever `hide` makes of it, and gets it back with `show`."""

    def __init__(self, hide, show):
        self.kept, self.show = hide(C.State(0, "count")), show

    def propose(self, pairs):
        count = self.show(self.kept)
        return C.Proposal(pairs, C.Report(0, 0, None, False), [C.Write(count, int(count) + 1)])


def test_state_in_a_deque_is_saved_and_an_older_file_without_it_opens(tmp_path):
    def make():
        w, clip = mg.Variable(0.0), Counts(lambda x: collections.deque([x]), lambda x: x[0])
        return w, (optimizer := T.SGDOptimizer(1.0, clip=clip)), T.Saver(w, optimizer)

    (w, optimizer, saver), (_, resumed, other), path = make(), make(), tmp_path / "run.npz"
    optimizer.minimize(1 * w)
    saver.save(path)
    other.restore(path)
    assert int(resumed.clip.kept[0]) == 1
    edited(**{"optimizers/0/GradientDescentOptimizer/state/count": None})(path)
    with pytest.raises(T.CheckpointError, match="lacks"):
        other.restore(path)
    as_version(2, path)
    with pytest.warns(UserWarning, match=r"did not save \['count'\]"):
        other.restore(path)


@pytest.mark.parametrize(
    ("hide", "show"),
    [(lambda x: lambda: x, lambda x: x()), (lambda x: {x}, lambda x: next(iter(x)))],
    ids=["closure", "set"],
)
def test_state_that_cannot_be_found_is_refused(hide, show, tmp_path):
    class Own(T.SGDOptimizer):
        def plan_step(self, step, pairs):
            step.set(show(self.kept), 1)

    w, own = mg.Variable(0.0), Own(1.0)
    vars(own)["kept"] = hide(C.State(0, "count"))
    for optimizer in (own, T.SGDOptimizer(1.0, clip=C.chain(Counts(hide, show)))):
        optimizer.minimize(1 * w)
        with pytest.raises(ValueError, match="'count'.*Nothing was saved"):
            T.Saver(w, optimizer).save(tmp_path / "run.npz")
    assert not list(tmp_path.iterdir())


def test_master_weights_are_saved_and_an_older_file_without_them_opens(tmp_path):
    def make():
        w, optimizer = mg.Variable(np.float16(1), "w"), T.MomentumOptimizer(1e-4, 0)
        return w, optimizer, T.Saver(w, optimizer)

    def train(w, optimizer, saver):
        for _ in range(2):
            optimizer.minimize(1 * w)
        return float(w)

    first, second, path = make(), make(), tmp_path / "run.npz"
    assert train(*first) == 1
    first[2].save(path)
    second[2].restore(path)
    assert train(*second) == train(*first) == 1 - 2**-11
    edited(**{"optimizers/0/MomentumOptimizer/slots/w/master_weights": None})(path)
    as_version(2, path)
    second[2].restore(path)
    assert [train(*second), train(*second)] == [1, 1 - 2**-11]
