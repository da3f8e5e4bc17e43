"""Each library's operations under minigrad's names, so that one program runs in all three."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
import torch
import torch.nn.functional as F

import minigrad as mg
from benchmarks.conformance import layers

torch.set_num_threads(1)
torch.sparse.check_sparse_tensor_invariants.enable()
tf.keras.config.set_floatx("float64")  # Keras keeps the learning rate in this dtype

# Computes a scalar, and gives it with the variables to differentiate for.
Program = Callable[[], tuple[Any, Sequence[Any]]]
SAME_NAME = ["exp", "sqrt", "square", "abs", "sin", "cos", "tanh", "sigmoid", "maximum", "minimum"]


def array(x: Any) -> np.ndarray:
    """A dense NumPy copy of any library's tensor."""
    if isinstance(x, torch.Tensor):
        x = x.detach().to_dense().numpy()
    with mg.no_grad():
        return np.array(tf.convert_to_tensor(x) if isinstance(x, tf.IndexedSlices) else x)


def _minigrad_gradients(program: Program, again: bool = False) -> list[Any]:
    return mg.gradients(*program(), create_graph=again)


def _tensorflow_gradients(program: Program, again: bool = False) -> list[Any]:
    with tf.GradientTape() as tape:
        y, xs = program()
    return [g if g is None else tf.convert_to_tensor(g) for g in tape.gradient(y, xs)]


def _pytorch_gradients(program: Program, again: bool = False) -> list[Any]:
    return list(torch.autograd.grad(*program(), create_graph=again, allow_unused=True))


class _Halved(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Any) -> Any:
        return x.clone()

    @staticmethod
    def backward(context: Any, g: Any) -> Any:
        return g * 0.5


def _shrink(x: Any, norm: Any, limit: float) -> Any:
    """PyTorch's own clip functions cannot be differentiated, or add an ε."""
    return x * (limit / norm.clamp(min=limit))


def _pytorch_clip_by_norm(x: Any, limit: float, axes: Any = None) -> Any:
    return _shrink(x, torch.linalg.vector_norm(x, dim=axes, keepdim=True), limit)


def _pytorch_global_norm(xs: Sequence[Any]) -> Any:
    return torch.linalg.vector_norm(torch.cat([x.reshape(-1) for x in xs]))


def _pytorch_clip_by_global_norm(xs: Sequence[Any], limit: float) -> tuple[list[Any], Any]:
    norm = _pytorch_global_norm(xs)
    return [_shrink(x, norm, limit) for x in xs], norm


def _pytorch_lookup(table: Any, ids: Any, max_norm: float) -> Any:
    return _pytorch_clip_by_norm(table[ids], max_norm, tuple(range(ids.ndim, table[ids].ndim)))


MINIGRAD = SimpleNamespace(
    **{name: getattr(mg, name) for name in mg.__all__ if name != "gradients"},
    **{name: getattr(mg.nn, name) for name in mg.nn.__all__},
    name="minigrad",
    variable=mg.Variable,
    gradients=_minigrad_gradients,
    layers=layers.Minigrad,
    through_float32=lambda x: mg.cast(mg.cast(x, np.float32), np.float64),
    halve_gradient=mg.custom_gradient(lambda x: (x, lambda g: g * 0.5)),
    log1p=mg.primitive(np.log1p, lambda g, y, x: g / (1 + x)),
    pick=lambda x, ids: x[ids],
    mask=lambda x, mask: x[mask],
    flip=lambda x: x[::-1],
)

TENSORFLOW = SimpleNamespace(
    **{name: getattr(tf, name) for name in SAME_NAME},
    **{name: getattr(tf, name) for name in mg.__all__ if name.startswith("reduce_")},
    **{name: getattr(tf.nn, name) for name in ("relu", "softplus", "softmax", "log_softmax")},
    **{name: getattr(tf, name) for name in ("where", "add_n", "reshape", "transpose", "concat")},
    **{name: getattr(tf, name) for name in ("stack", "split", "gather", "stop_gradient")},
    **{name: getattr(tf, name) for name in ("equal", "not_equal", "argmax", "expand_dims")},
    name="TensorFlow",
    logsumexp=tf.reduce_logsumexp,
    one_hot=lambda ids, depth, dtype: tf.one_hot(ids, depth, dtype=dtype),
    zeros_like=tf.zeros_like,
    variable=tf.Variable,
    constant=tf.constant,
    gradients=_tensorflow_gradients,
    layers=layers.TensorFlow,
    log=tf.math.log,
    log1p=tf.math.log1p,
    matmul=tf.experimental.numpy.matmul,  # tf.matmul takes no vectors
    norm=lambda x, axis=None, keepdims=False: tf.norm(x, axis=axis, keepdims=keepdims),
    global_norm=tf.linalg.global_norm,
    clip_by_global_norm=tf.clip_by_global_norm,
    clip_by_norm=tf.clip_by_norm,
    clip_by_value=tf.clip_by_value,
    check_numerics=tf.debugging.check_numerics,
    embedding_lookup=tf.nn.embedding_lookup,
    sparse_softmax_cross_entropy_with_logits=tf.nn.sparse_softmax_cross_entropy_with_logits,
    saturation_loss=lambda x, limit: tf.reduce_sum(tf.nn.relu(abs(x) - limit)),
    through_float32=lambda x: tf.cast(tf.cast(x, tf.float32), tf.float64),
    halve_gradient=lambda x: tf.custom_gradient(lambda x: (tf.identity(x), lambda g: g * 0.5))(
        tf.convert_to_tensor(x)
    ),
    pick=lambda x, ids: tf.gather_nd(x, np.stack(ids, -1) % x.shape[: len(ids)]),
    mask=tf.boolean_mask,
    flip=lambda x: x[::-1],
)

PYTORCH = SimpleNamespace(
    **{name: getattr(torch, name) for name in SAME_NAME},
    **{name: getattr(torch, name) for name in ("log", "log1p", "matmul", "reshape", "concat")},
    **{name: getattr(torch, name) for name in ("stack", "split", "relu", "softmax", "log_softmax")},
    name="PyTorch",
    variable=lambda x: torch.tensor(x, requires_grad=True),
    constant=torch.tensor,
    gradients=_pytorch_gradients,
    layers=layers.PyTorch,
    softplus=F.softplus,
    equal=torch.eq,
    not_equal=torch.ne,
    argmax=torch.argmax,
    expand_dims=torch.unsqueeze,
    zeros_like=torch.zeros_like,
    one_hot=lambda ids, depth, dtype: F.one_hot(ids, depth).to(dtype),
    logsumexp=lambda x, axis=None, keepdims=False: x.logsumexp(
        tuple(range(x.ndim)) if axis is None else axis, keepdims
    ),
    where=lambda mask, x, y: torch.where(torch.as_tensor(mask), x, y),
    add_n=sum,
    reduce_sum=lambda x, axis=None, keepdims=False: x.sum(axis, keepdim=keepdims),
    reduce_mean=lambda x, axis=None, keepdims=False: x.mean(axis, keepdim=keepdims),
    reduce_max=lambda x, axis=None, keepdims=False: x.amax(() if axis is None else axis, keepdims),
    reduce_min=lambda x, axis=None, keepdims=False: x.amin(() if axis is None else axis, keepdims),
    norm=lambda x, axis=None, keepdims=False: torch.linalg.vector_norm(x, 2, axis, keepdims),
    transpose=torch.permute,
    gather=lambda x, ids, axis=0: x[(slice(None),) * axis + (torch.as_tensor(ids),)],
    stop_gradient=torch.detach,
    global_norm=_pytorch_global_norm,
    clip_by_global_norm=_pytorch_clip_by_global_norm,
    clip_by_norm=_pytorch_clip_by_norm,
    clip_by_value=torch.clamp,
    check_numerics=lambda x, message: x,
    embedding_lookup=_pytorch_lookup,
    sparse_softmax_cross_entropy_with_logits=lambda labels, logits: F.cross_entropy(
        logits.reshape(-1, logits.shape[-1]), torch.as_tensor(labels).reshape(-1), reduction="none"
    ).reshape(labels.shape),
    saturation_loss=lambda x, limit: F.softshrink(x, limit).abs().sum(),
    through_float32=lambda x: x.float().double(),
    halve_gradient=_Halved.apply,
    pick=lambda x, ids: x[ids],
    mask=lambda x, mask: x[mask],
    flip=lambda x: x.flip(0),
)

PEERS = [TENSORFLOW, PYTORCH]
