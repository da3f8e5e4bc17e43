"""A whole recurrence as one node of the graph, with its backward pass written by hand.

This is for speed alone. The cells in cells.py are the definition, and the tests compare the two.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.backprop import gradients
from ..core.shortcuts import as_rows
from ..core.tensor import Rule, Tensor, identity, record
from ..ops.arithmetic import relu, sigmoid, tanh
from ..ops.control import joint_rules
from ..ops.shapes import split, stack
from .cells import BasicLSTMCell, BasicRNNCell, Built, LSTMStateTuple, MultiRNNCell


def can_fuse(step: Any, dtype: np.dtype) -> bool:
    """Whether `step` is one whose arithmetic we know. float16 needs the graph's wide sums."""
    if not isinstance(step, Built) or dtype == np.float16:
        return False
    if type(step.cell) is MultiRNNCell:
        return all(can_fuse(layer, dtype) for layer in step.parts)
    known = type(step.cell) is BasicLSTMCell or (
        type(step.cell) is BasicRNNCell and step.cell.activation in (tanh, relu)
    )
    return known and all(isinstance(w, Tensor) and w.dtype == dtype for w in step.parts)


def unroll(step: Any, x: Tensor, state: Any) -> tuple[Tensor, Any]:
    """The outputs and the last state, for inputs of shape (time, batch, features)."""
    if isinstance(step.cell, MultiRNNCell):
        states = []
        for layer, start in zip(step.parts, state, strict=True):
            x, last = unroll(layer, x, start)
            states.append(last)
        return x, tuple(states)

    # The inputs' share of every step does not depend on the state, so it is one product.
    (kernel, bias), (length, batch_size, features) = step.parts, x.shape
    drive = x.reshape(length * batch_size, features) @ kernel[:features] + bias
    drive, W = drive.reshape(length, batch_size, kernel.shape[1]), kernel[features:]
    if isinstance(step.cell, BasicRNNCell):
        outputs = rnn(drive, W, state, step.cell.activation)
        return outputs, outputs[-1]
    both = lstm(drive, W, state.c, state.h, step.cell.forget_bias)
    return both[:-1], LSTMStateTuple(both[-1], both[-2])


def rnn(drive: Tensor, W: Tensor, h: Tensor, activation: Any) -> Tensor:
    """Every state of h = activation(h @ W + x), for x in `drive`. The activation is tanh or relu.

    The gradients round just as the loop's do, so that a chaotic run takes the same course.
    """
    weights, hs = W.numpy(), np.empty((len(drive) + 1, *h.shape), h.dtype)
    hs[0] = h.numpy()
    for before, now, x in zip(hs, hs[1:], drive.numpy()):
        np.dot(before, weights, out=now)
        now += x
        if activation is tanh:
            np.tanh(now, out=now)
        else:
            np.maximum(now, 0, out=now)

    def backward(g: Array) -> list[Array]:
        d = 1 - hs[1:] * hs[1:] if activation is tanh else (hs[1:] > 0).astype(g.dtype)
        back = np.zeros_like(hs[0])
        for now, arriving in zip(d[::-1], g[::-1]):  # d turns from slopes into gradients
            back += arriving
            now *= back
            np.dot(now, weights.T, out=back)
        total = hs[-2].T @ d[-1]
        for before, now in zip(hs[-3::-1], d[-2::-1]):
            total += before.T @ now
        return [d, total, back]

    def composed(drive: Tensor, W: Tensor, h: Tensor) -> Tensor:
        return stack([h := activation(h @ W + x) for x in drive])

    return _node("rnn", hs[1:], [drive, W, h], backward, composed)


def lstm(drive: Tensor, W: Tensor, c: Tensor, h: Tensor, forget_bias: float) -> Tensor:
    """Every output of an LSTM and then its last memory, stacked along time."""
    length, (batch_size, units), weights = len(drive), h.shape, W.numpy()
    hs, cs = (np.empty((length + 2, batch_size, units), h.dtype) for _ in range(2))
    hs[0], cs[0] = h.numpy(), c.numpy()
    # With the gates on an axis of their own, each is one contiguous block, which is faster.
    gates = np.empty((length, 4, batch_size, units), h.dtype)
    squashed = np.empty_like(hs[2:])
    z = np.empty((batch_size, 4 * units), h.dtype)
    by_gate = z.reshape(batch_size, 4, units).swapaxes(0, 1)
    with np.errstate(over="ignore"):  # a shut gate is 1 / infinity
        for t, x in enumerate(drive.numpy()):
            np.dot(hs[t], weights, out=z)
            z += x
            i, j, f, o = now = np.negative(by_gate, out=gates[t])
            f -= forget_bias
            np.exp(now, out=now)
            now += 1
            np.divide(1, now, out=now)
            np.tanh(by_gate[1], out=j)
            np.multiply(cs[t], f, out=cs[t + 1])
            cs[t + 1] += i * j
            np.multiply(np.tanh(cs[t + 1], out=squashed[t]), o, out=hs[t + 1])
    hs[-1] = cs[-2]

    def backward(g: Array) -> list[Array]:
        d = np.empty((length, batch_size, 4 * units), g.dtype)
        d_by_gate = d.reshape(length, batch_size, 4, units).swapaxes(1, 2)
        dh, dc, transposed = np.zeros_like(hs[0]), g[-1].copy(), weights.T.copy()
        for t in reversed(range(length)):
            i, j, f, o = now = gates[t]
            di, dj, df, do = local = now * (1 - now)
            dh += g[t]
            dc += dh * (o - hs[t + 1] * squashed[t])  # o * (1 - tanh(c)²)
            di *= j
            np.multiply(i, 1 - j * j, out=dj)
            df *= cs[t]
            local[:3] *= dc
            do *= dh * squashed[t]
            d_by_gate[t] = local
            dc *= f
            np.dot(d[t], transposed, out=dh)
        return [d, as_rows(hs[:-2]).T @ as_rows(d), dc, dh]  # one product for all the steps

    def composed(drive: Tensor, W: Tensor, c: Tensor, h: Tensor) -> Tensor:
        outputs = []
        for x in drive:
            i, j, f, o = split(h @ W + x, 4, axis=1)
            c = c * sigmoid(f + forget_bias) + sigmoid(i) * tanh(j)
            outputs.append(h := tanh(c) * sigmoid(o))
        return stack([*outputs, c])

    return _node("lstm", hs[1:], [drive, W, c, h], backward, composed)


def _node(
    name: str, value: Array, inputs: list[Tensor], backward: Rule, composed: Callable[..., Tensor]
) -> Tensor:
    def all_gradients(g: Any, *seen: Any) -> list[Any]:
        if not isinstance(g, Tensor):
            return backward(g)
        # Under create_graph, only operations can be differentiated.
        apart = [identity(x) for x in seen]
        return gradients(composed(*apart), apart, g, create_graph=True)

    rules = joint_rules(all_gradients, len(inputs))
    return record(name, value, inputs, rules, [x.numpy() for x in inputs])
