"""What holds for every optimizer, and each one's reference values."""

import numpy as np
import pytest

import minigrad as mg
from minigrad.train.registry import OPTIMIZERS

T = mg.train
NAMES = list(OPTIMIZERS)
MOVES_EVERY_ROW = {"Adam", "AdamW", "StableAdamW", "Muon"}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("Nesterov", {"momentum": 0.9}, [0.62, 0.648, 0.4882]),
        ("Adagrad", {}, [0.901227, 0.945508, 0.923891]),
        ("RMSProp", {}, [0.824588, 0.913324, 0.867059]),
        ("RMSProp", {"momentum": 0.5, "epsilon": 0.25}, [0.839356, 0.840145, 0.798551]),
        ("LazyAdam", {}, [0.9, 0.873366, 0.839324]),
        ("LazyAdam", {"epsilon": 0.25}, [0.979810, 0.973939, 0.966295]),
        ("Adamax", {}, [0.9, 0.878926, 0.856372]),
        ("Adamax", {"epsilon": 0.25}, [0.911111, 0.892381, 0.872337]),
        ("AdamW", {"weight_decay": 0.25}, [0.875, 0.826492, 0.771787]),
    ],
)
def test_reference_steps(name, options, expected, sparse):
    w, optimizer = mg.Variable(np.ones(1)), T.get_optimizer(name, 0.1, **options)
    for g, after in zip([2.0, -1.0, 0.5], expected):
        halves = mg.IndexedSlices(np.full(2, g / 2), [0, 0], [1])
        optimizer.apply_gradients([(halves if sparse else np.array([g]), w)])
        assert float(w) == pytest.approx(after, abs=2e-6)


def test_yellowfin_reference_run():
    w, optimizer, seen = mg.Variable(np.zeros(2)), T.YFOptimizer(), []
    for g in [(3, 4), (1, -2), (2, 2), (60, 80)]:
        optimizer.apply_gradients([(np.array(g, float), w)])
        threshold = float(optimizer._tuner["threshold"])
        seen.append((optimizer.learning_rate, optimizer.momentum, threshold))
    rates, momenta, thresholds = zip(*seen)
    assert rates == pytest.approx([1e-4, 2.4637e-4, 4.7535e-4, 4.0776e-5], rel=5e-5)
    assert momenta == pytest.approx([0, 0.22588, 0.23003, 0.76838], abs=2e-5)
    assert thresholds == pytest.approx([5, 5, 5, 8.8991], abs=1e-4)
    np.testing.assert_allclose(w, [-2.0445e-3, -1.1785e-3], atol=1e-7)
    assert optimizer.grad_norm_monitor == 100
    assert optimizer.clipped_grad_norm_monitor == pytest.approx(5)


def test_yellowfin_manual_threshold_and_schedule():
    plain, halved = T.YFOptimizer(clip_thresh=2), T.YFOptimizer(lambda n: 1e-4 / (1 + n), 0, 2)
    for optimizer in plain, halved:
        w = mg.Variable(np.zeros(2))
        optimizer.apply_gradients([([3.0, 4.0], w)])
        assert (optimizer.grad_norm_monitor, optimizer.clipped_grad_norm_monitor) == (5, 2)
        optimizer.apply_gradients([([1.0, 0.0], w)])
    assert halved.learning_rate == pytest.approx(plain.learning_rate / 2)
    with pytest.raises(AttributeError, match="give a schedule"):
        plain.learning_rate = 0.1


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", NAMES)
def test_sparse_and_dense_agree_on_the_touched_rows(name, seed):
    rng = np.random.default_rng(seed)
    start, touched = rng.normal(size=(9, 3)), rng.choice(9, 4, replace=False)
    tables = [mg.Variable(start), mg.Variable(start)]
    optimizers = [T.get_optimizer(name, 0.1, clip=mg.clipping.GlobalNorm(5)) for _ in tables]
    for _ in range(5):
        ids = rng.permutation([*touched, *rng.choice(touched, 6)])
        slices = mg.IndexedSlices(rng.normal(size=(10, 3)), ids, (9, 3))
        for optimizer, table, g in zip(optimizers, tables, [slices, slices.to_dense()]):
            optimizer.apply_gradients([(g, table)])
    rows = np.arange(9) if name in MOVES_EVERY_ROW else touched
    np.testing.assert_allclose(tables[0].numpy()[rows], tables[1].numpy()[rows], rtol=1e-10)
    assert not np.allclose(tables[0][touched], start[touched], rtol=1e-9, atol=0)
    for slot in optimizers[0].get_slot_names():
        sparse, dense = (o.get_slot(table, slot) for o, table in zip(optimizers, tables))
        seen = rows if optimizers[0].lazy else ...
        np.testing.assert_allclose(sparse[seen], dense[seen], rtol=1e-10)


@pytest.mark.parametrize("name", NAMES)
def test_whether_a_row_that_is_not_listed_moves(name):
    table, optimizer = mg.Variable(np.ones((2, 1))), T.get_optimizer(name, 0.1)
    optimizer.apply_gradients([(np.ones((2, 1)), table)])
    before = float(table[1, 0])
    optimizer.apply_gradients([(mg.IndexedSlices(np.ones((1, 1)), [0], (2, 1)), table)])
    assert (float(table[1, 0]) != before) == (name in MOVES_EVERY_ROW)


@pytest.mark.parametrize("name", NAMES)
def test_a_schedule_gets_the_steps_taken(name):
    asked = []
    optimizer = T.get_optimizer(name, lambda step: asked.append(step) or 0.1)
    w = mg.Variable([[1.0]], dtype=np.float16)
    for g in [1.0, 2.0, 1.0]:
        optimizer.apply_gradients([([[g]], w)])
    assert sorted(set(asked)) == [0, 1, 2]
    assert w.dtype == np.float16
    assert all(optimizer.get_slot(w, s).dtype == np.float32 for s in optimizer.get_slot_names())


@pytest.mark.parametrize("name", NAMES)
def test_every_listed_name_is_a_class_too(name):
    kind = getattr(T, name + "Optimizer")
    assert type(T.get_optimizer(name.upper(), 0.1)) is kind is type(kind(0.1))


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="'adom'.*Adam, LazyAdam"):
        T.get_optimizer("adom", 0.1)
