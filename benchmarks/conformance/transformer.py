"""The parts of a transformer beside PyTorch's: values, and first and second derivatives."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

import minigrad as mg
from benchmarks.conformance.layers import using
from benchmarks.conformance.libraries import MINIGRAD, PYTORCH, array
from benchmarks.conformance.table import Table

WIDTH = 4
X, GAIN = (2, 3, 5, WIDTH), (WIDTH,)
MASK = np.random.default_rng(0).random((2, 1, 5, 5)) < 0.6
MASK[0, 0, 2] = MASK[1, 0, :, 4] = False  # a query that sees nothing, and a key that none sees
LABELS = np.random.default_rng(0).choice([*range(WIDTH), -100], X[:-1])
Function = Callable[..., Any]


def _layer(layer: Function, x: Any, *weights: Any) -> Any:
    with using(weights):
        return layer(x)


def _attention(q: Any, k: Any, v: Any, causal: bool, qk_norm: bool) -> Any:
    if qk_norm:
        q, k = (F.rms_norm(x, GAIN, eps=1e-6) for x in (q, k))
    with sdpa_kernel(SDPBackend.MATH):  # the other kernels have no second derivative
        return F.scaled_dot_product_attention(q, k, v, is_causal=causal)


def _masked_attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
    mask = MASK & np.tri(X[2], dtype=bool) if causal else MASK
    with sdpa_kernel(SDPBackend.MATH):
        return F.scaled_dot_product_attention(q, k, v, attn_mask=torch.from_numpy(mask))


def _ignoring(logits: Any) -> Any:
    labels = torch.from_numpy(LABELS).ravel()
    return F.cross_entropy(logits.reshape(-1, WIDTH), labels, reduction="none").reshape(X[:-1])


def _capped_attention(q: Any, k: Any, v: Any) -> Any:
    logits = 1.5 * torch.tanh(q @ k.mT / WIDTH**0.5 / 1.5)
    future = torch.ones(logits.shape[-2:], dtype=torch.bool).triu(1)
    return logits.masked_fill(future, -torch.inf).softmax(-1) @ v


# The shapes of the inputs, minigrad's function, and PyTorch's.
ROWS: dict[str, tuple[Sequence[tuple[int, ...]], Function, Function]] = {
    "`layer_norm`": (
        [X, GAIN, GAIN],
        partial(_layer, mg.nn.layer_norm),
        lambda x, gain, bias: F.layer_norm(x, GAIN, gain, bias),
    ),
    "`rms_norm`": (
        [X, GAIN],
        partial(_layer, mg.nn.rms_norm),
        lambda x, gain: F.rms_norm(x, GAIN, gain, eps=1e-6),
    ),
    "`gelu`, the tanh form": ([X], mg.nn.gelu, partial(F.gelu, approximate="tanh")),
    **{
        "`attention`" + ", causal" * causal + ", with QK-norm" * qk_norm: (
            [X] * 3,
            partial(mg.nn.attention, causal=causal, qk_norm=qk_norm),
            partial(_attention, causal=causal, qk_norm=qk_norm),
        )
        for causal, qk_norm in itertools.product([False, True], repeat=2)
    },
    **{
        "`attention`, with a mask" + ", causal" * causal: (
            [X] * 3,
            partial(mg.nn.attention, causal=causal, mask=MASK),
            partial(_masked_attention, causal=causal),
        )
        for causal in (False, True)
    },
    "The cross-entropy, with `ignore_index`": (
        [X],
        lambda x: mg.nn.sparse_softmax_cross_entropy_with_logits(
            labels=LABELS, logits=x, ignore_index=-100
        ),
        _ignoring,
    ),
    "`attention`, causal, with a soft cap (composed)": (
        [X] * 3,
        partial(mg.nn.attention, causal=True, soft_cap=1.5),
        _capped_attention,
    ),
    "`soft_cap` (composed)": ([X], lambda x: mg.nn.soft_cap(x, 2), lambda x: 2 * (x / 2).tanh()),
    "`z_loss` (composed)": ([X], mg.nn.z_loss, lambda x: x.logsumexp(-1).square().mean()),
}


def _results(lib: Any, function: Function, shapes: Sequence[Any], seed: Any) -> list[np.ndarray]:
    """The value, the gradient, and its product with the Hessian in a random direction."""
    rng = np.random.default_rng(seed)
    xs = [lib.variable(2 * rng.normal(size=shape)) for shape in shapes]

    def probe(y: Any) -> Any:
        return lib.reduce_sum(
            lib.sin(y + lib.constant(np.asarray(rng.normal(size=tuple(y.shape)))))
        )

    y = function(*xs)
    first = lib.gradients(lambda: (probe(y), xs), again=True)
    second = lib.gradients(lambda: (sum(map(probe, first)), xs))
    return [array(x) for x in (y, *first, *second)]


def run(seed: int) -> Table:
    table = Table("Transformer", [PYTORCH.name])
    for (row, (shapes, ours, theirs)), draw in itertools.product(ROWS.items(), range(5)):
        sides = [(MINIGRAD, ours), (PYTORCH, theirs)]
        found, expected = (_results(lib, f, shapes, [seed, draw]) for lib, f in sides)
        table.compare(row, PYTORCH.name, found, expected, f"Draw {draw}.")
    return table
