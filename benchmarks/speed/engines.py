"""A training step in each engine, written as its users would. None if it cannot run a workload."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.speed.workloads import (
    EMBEDDING,
    RATE,
    THRESHOLD,
    UNITS,
    WIDTH,
    Step,
    Workload,
    fused,
    transformer,
)


def minigrad(work: Workload, by_function: bool = False) -> Step:
    """With `clip=` or, as most chapters spell it, with `clip_by_global_norm`."""
    import minigrad as mg

    w = {name: mg.Variable(value, name) for name, value in work.weights.items()}
    data = {name: x if x.dtype.kind == "i" else mg.constant(x) for name, x in work.data.items()}
    cross_entropy = mg.nn.sparse_softmax_cross_entropy_with_logits
    ops = SimpleNamespace(
        **vars(mg),
        unstack=list,
        sparse_gather=mg.gather,
        mean=mg.reduce_mean,
        cross_entropy=lambda logits, y: mg.reduce_mean(cross_entropy(labels=y, logits=logits)),
        layer_norm=partial(mg.nn.layer_norm, learned=False),
        attention=partial(mg.nn.attention, causal=True),
    )
    if work.loss is fused:
        is_lstm = len(w["bias"]) > UNITS
        cell = mg.nn.BasicLSTMCell(UNITS, 0.0) if is_lstm else mg.nn.BasicRNNCell(UNITS)
        with mg.VariableStore():
            mg.nn.dynamic_rnn(cell, mg.zeros((1, 1, EMBEDDING)))
        for name, variable in zip(("kernel", "bias"), cell.variables, strict=True):
            w[name] = variable.assign(w[name])
        ops.recurrent = lambda x: mg.nn.dynamic_rnn(cell, x, time_major=True)[0]
    optimizer, variables = mg.train.GradientDescentOptimizer(RATE), list(w.values())
    descend = clipped_descent(optimizer, variables, THRESHOLD, by_function)

    def step() -> tuple[float, float]:
        loss = work.loss(ops, w, data)
        return float(loss), descend(mg.gradients(loss, variables))

    return step


def clipped_descent(
    optimizer: Any, variables: list[Any], threshold: float, by_function: bool
) -> Callable[[list[Any]], float]:
    """A function that clips gradients, applies them, and gives their raw norm."""
    import minigrad as mg

    def with_the_function(gradients: list[Any]) -> float:
        clipped, norm = mg.clip_by_global_norm(gradients, threshold)
        optimizer.apply_gradients(zip(clipped, variables))
        return float(norm)

    def with_a_clipper(gradients: list[Any]) -> float:
        optimizer.apply_gradients(zip(gradients, variables))
        return optimizer.clip.report.raw_norm

    optimizer.clip = None if by_function else mg.clipping.GlobalNorm(threshold)
    return with_the_function if by_function else with_a_clipper


def pytorch(work: Workload) -> Step:
    import torch
    from torch.nn import functional

    torch.set_num_threads(1)
    w = {name: torch.tensor(value, requires_grad=True) for name, value in work.weights.items()}
    data = {name: torch.tensor(value) for name, value in work.data.items()}
    shared = ("tanh", "sigmoid", "relu", "stack", "reshape", "concat", "mean")
    ops = SimpleNamespace(
        **{name: getattr(torch, name) for name in shared},
        split=torch.chunk,
        unstack=torch.unbind,
        gather=lambda table, ids: functional.embedding(ids, table),
        sparse_gather=lambda table, ids: functional.embedding(ids, table, sparse=True),
        cross_entropy=functional.cross_entropy,
        layer_norm=partial(functional.layer_norm, normalized_shape=[WIDTH]),
        attention=partial(functional.scaled_dot_product_attention, is_causal=True),
    )
    if work.loss is fused:
        kernel, bias = w.pop("kernel").detach(), w.pop("bias").detach()
        layer = (torch.nn.LSTM if len(bias) > UNITS else torch.nn.RNN)(EMBEDDING, UNITS)
        gates = [0, 2, 1, 3] if len(bias) > UNITS else [0]  # ours are i, j, f, o
        order = torch.arange(len(bias)).reshape(-1, UNITS)[gates].ravel()
        values = kernel[:EMBEDDING, order].T, kernel[EMBEDDING:, order].T, bias[order], 0 * bias
        for (name, parameter), value in zip(layer.named_parameters(), values, strict=True):
            parameter.data.copy_(value)
            w[name] = parameter
        w.pop("bias_hh_l0").requires_grad_(False)  # the other engines have one bias
        ops.recurrent = lambda x: layer(x)[0]
    parameters = list(w.values())
    optimizer = torch.optim.SGD(parameters, RATE)

    def step() -> tuple[float, float]:
        optimizer.zero_grad()
        loss = work.loss(ops, w, data)
        loss.backward()
        if work.name == "embedding":  # clip_grad_norm_ refuses a sparse gradient
            g = w["table"].grad = w["table"].grad.coalesce()
            norm = g.values().norm()
            g.values().mul_((THRESHOLD / norm).clamp(max=1))
        else:
            norm = torch.nn.utils.clip_grad_norm_(parameters, THRESHOLD)
        optimizer.step()
        return loss.item(), norm.item()

    return step


def tensorflow(work: Workload) -> Step | None:
    import tensorflow as tf

    if work.loss in (fused, transformer):
        return None
    w = {name: tf.Variable(value) for name, value in work.weights.items()}
    data = {name: tf.constant(value) for name, value in work.data.items()}
    shared = ("tanh", "sigmoid", "stack", "unstack", "reshape", "concat", "split", "gather")
    cross_entropy = tf.nn.sparse_softmax_cross_entropy_with_logits
    ops = SimpleNamespace(
        **{name: getattr(tf, name) for name in shared},
        relu=tf.nn.relu,
        mean=tf.reduce_mean,
        sparse_gather=tf.gather,
        cross_entropy=lambda logits, labels: tf.reduce_mean(cross_entropy(labels, logits)),
    )

    def summed(g: Any) -> Any:
        """TensorFlow would measure repeated rows apart, and get another norm."""
        if not isinstance(g, tf.IndexedSlices):
            return g
        ids, places = tf.unique(g.indices)
        rows = tf.math.unsorted_segment_sum(g.values, places, tf.size(ids))
        return tf.IndexedSlices(rows, ids, g.dense_shape)

    def step() -> tuple[float, float]:
        with tf.GradientTape() as tape:
            loss = work.loss(ops, w, data)
        gradients = [summed(g) for g in tape.gradient(loss, list(w.values()))]
        gradients, norm = tf.clip_by_global_norm(gradients, THRESHOLD)
        for variable, g in zip(w.values(), gradients, strict=True):
            if isinstance(g, tf.IndexedSlices):
                variable.scatter_sub(tf.IndexedSlices(RATE * g.values, g.indices))
            else:
                variable.assign_sub(RATE * g)
        return float(loss), float(norm)

    return step


def descend(weights: list[Any], gradients: list[Any]) -> float:
    """Clip and update NumPy arrays in place. Returns the norm."""
    norm = sum(float(np.vdot(g, g)) for g in gradients) ** 0.5
    for weight, g in zip(weights, gradients, strict=True):
        weight -= np.float32(RATE * min(1, THRESHOLD / norm)) * g
    return norm


def _numpy_like(xp: Any) -> SimpleNamespace:
    """The operations, in a library that copies NumPy's names."""

    def cross_entropy(logits: Any, labels: Any) -> Any:
        shifted = logits - xp.max(logits, axis=1, keepdims=True)
        chosen = shifted[np.arange(len(labels)), labels]
        return xp.mean(xp.log(xp.sum(xp.exp(shifted), axis=1)) - chosen)

    one, zero = np.float32(1), np.float32(0)
    return SimpleNamespace(
        **{name: getattr(xp, name) for name in ("tanh", "stack", "reshape", "mean")},
        concat=xp.concatenate,
        sigmoid=lambda x: one / (one + xp.exp(-x)),
        relu=lambda x: xp.maximum(x, zero),
        unstack=lambda x: [x[t] for t in range(len(x))],
        split=lambda x, parts, axis: [x[:, n * UNITS : (n + 1) * UNITS] for n in range(parts)],
        gather=lambda table, ids: table[ids],
        sparse_gather=lambda table, ids: table[ids],  # these libraries have no sparse gradient
        cross_entropy=cross_entropy,
    )


def autograd(work: Workload) -> Step | None:
    import autograd.numpy
    from autograd import value_and_grad

    if work.loss in (fused, transformer):
        return None
    w = {name: value.copy() for name, value in work.weights.items()}
    both = value_and_grad(partial(work.loss, _numpy_like(autograd.numpy)))

    def step() -> tuple[float, float]:
        loss, gradients = both(w, work.data)
        return float(loss), descend(list(w.values()), [gradients[name] for name in w])

    return step


def mygrad(work: Workload) -> Step | None:
    import mygrad
    from mygrad import nnet

    if work.loss in (fused, transformer):
        return None
    mygrad.turn_memory_guarding_off()  # as its manual advises for speed
    w = {name: mygrad.tensor(value) for name, value in work.weights.items()}
    ops = _numpy_like(mygrad)
    ops.sigmoid, ops.relu, ops.cross_entropy = nnet.sigmoid, nnet.relu, nnet.softmax_crossentropy

    def step() -> tuple[float, float]:
        loss = work.loss(ops, w, work.data)
        loss.backward()
        return loss.item(), descend([t.data for t in w.values()], [t.grad for t in w.values()])

    return step
