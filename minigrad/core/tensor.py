"""The forward pass: a tensor remembers how it was computed, and each operation its derivative."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from . import arrays, dtypes, freeing, habits, numpy_guard, products
from .arrays import HALF, SINGLE, Array, Axes, TensorLike, is_zero, spread, to_axes, values_of
from .habits import takes_axis
from .patches import Patch, own_index

Rule = Callable[..., Any]
clock = itertools.count()  # a tensor is made after its inputs, so time sorts the graph
is_recording = ContextVar("is_recording", default=True)  # a flag that each thread has for itself


@habits.explains(habits.OF_TENSORS)  # only gives clear errors for PyTorch's spellings
class Tensor:
    """An array that never changes, and remembers the operation and inputs that made it.

    - `value`, `dtype`: as in `constant`. Most tensors are made by operations instead.
    """

    __slots__ = ("_value", "_operation", "_inputs", "_rules", "_seen", "_order", "_newest")
    _value: Array
    _inputs: Sequence[Tensor]
    _rules: Sequence[Rule]  # one for each input
    _seen: Sequence[Array]  # the inputs' values at the time, since a variable may change later
    _order: int  # the time on the clock when it was made
    _newest: int  # only on a gradient that was made without its graph: see boundary.py

    def __init__(self, value: TensorLike, dtype: DTypeLike | None = None) -> None:
        self._value, self._order = dtypes.to_array(value, dtype), next(clock)
        self._operation, self._inputs = "constant", ()

    # Each operator calls an operation from the table at the end of this file.
    # (`own_index` copies an index, since the caller may change theirs later.)
    # fmt: off
    def __add__(self, other: TensorLike) -> Tensor: return add(self, other)
    def __radd__(self, other: TensorLike) -> Tensor: return add(other, self)
    def __sub__(self, other: TensorLike) -> Tensor: return subtract(self, other)
    def __rsub__(self, other: TensorLike) -> Tensor: return subtract(other, self)
    def __mul__(self, other: TensorLike) -> Tensor: return multiply(self, other)
    def __rmul__(self, other: TensorLike) -> Tensor: return multiply(other, self)
    def __truediv__(self, other: TensorLike) -> Tensor: return divide(self, other)
    def __rtruediv__(self, other: TensorLike) -> Tensor: return divide(other, self)
    def __pow__(self, other: TensorLike) -> Tensor: return power(self, other)
    def __rpow__(self, other: TensorLike) -> Tensor: return power(other, self)
    def __matmul__(self, other: TensorLike) -> Tensor: return matmul(self, other)
    def __rmatmul__(self, other: TensorLike) -> Tensor: return matmul(other, self)
    def __neg__(self) -> Tensor: return negative(self)
    def __abs__(self) -> Tensor: return absolute(self)
    def __getitem__(self, index: Any) -> Tensor: return part(self, own_index(index))
    def __iter__(self) -> Iterator[Tensor]: return (part(self, (i,)) for i in range(len(self)))

    # A comparison gives a mask: a tensor of booleans, which has no gradient.
    def __lt__(self, other: TensorLike) -> Tensor: return compare(np.less, self, other)
    def __le__(self, other: TensorLike) -> Tensor: return compare(np.less_equal, self, other)
    def __gt__(self, other: TensorLike) -> Tensor: return compare(np.greater, self, other)
    def __ge__(self, other: TensorLike) -> Tensor: return compare(np.greater_equal, self, other)
    def __eq__(self, other: object) -> Tensor: return equality(np.equal, self, other)  # type: ignore[override]
    def __ne__(self, other: object) -> Tensor: return equality(np.not_equal, self, other)  # type: ignore[override]
    def __and__(self, other: TensorLike) -> Tensor: return logic(np.bitwise_and, self, other)
    def __or__(self, other: TensorLike) -> Tensor: return logic(np.bitwise_or, self, other)
    def __xor__(self, other: TensorLike) -> Tensor: return logic(np.bitwise_xor, self, other)
    def __invert__(self) -> Tensor: return logic(np.invert, self)
    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    __hash__ = object.__hash__  # sets and dicts tell tensors apart by identity

    def __bool__(self) -> bool: return numpy_guard.truth(self._value)
    def __int__(self) -> int: return int(self._value.item())
    def __float__(self) -> float: return float(self._value.item())
    def __index__(self) -> int: return self._value.__index__()
    def __len__(self) -> int: return len(self._value)
    def __format__(self, spec: str) -> str: return format(self._value, spec)
    def __repr__(self) -> str: return f"Tensor({self._value!s}, dtype={self.dtype})"
    def __reduce__(self) -> Any: return Tensor, (self._value,)  # a copy gets its own time
    # fmt: on

    # NumPy asks these before it uses a tensor, and they refuse if that would lose a gradient.
    __array_ufunc__, __array_function__ = numpy_guard.ufunc, numpy_guard.function

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self._inputs and is_recording.get():
            numpy_guard.refuse_if_trained(self)
        return np.array(self.numpy(), dtype, copy=copy)

    if freeing.IN_A_BROWSER:
        __del__ = freeing.free_in_a_loop

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return self._value.shape

    @property
    def dtype(self) -> np.dtype:
        """The NumPy dtype."""
        return self._value.dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._value.ndim

    @property
    def size(self) -> int:
        """The number of entries."""
        return self._value.size

    @property
    def operation(self) -> str:
        """The name of what made this tensor, such as "tanh", "constant" or "variable"."""
        return self._operation

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The tensors that its gradient goes back to."""
        return tuple(self._inputs)

    def numpy(self) -> np.ndarray:
        """The values, as a read-only array."""
        view = np.asarray(self._value).view()
        view.setflags(write=False)
        return view

    def item(self) -> Any:
        """The one entry, as a Python number."""
        return self._value.item()

    # Spelled as NumPy spells them, so a rule may call g.reshape(...) on an array or a tensor.
    def astype(self, dtype: DTypeLike) -> Tensor:
        """The same values in `dtype`. Rounding to integers is flat, so it passes no gradient."""
        is_float = np.dtype(dtype).kind == "f"
        return _cast(self, dtype=dtype) if is_float else Tensor(self, dtype)  # which has no inputs

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        """The same entries in another `shape`: 2, 3 or (2, 3). A size of -1 takes what is left."""
        return _reshape(self, shape=shape[0] if len(shape) == 1 else shape)

    def transpose(self, axes: Axes = None, *more: int) -> Tensor:
        """The same entries with the axes in the order `axes`, and any `more`, or else reversed."""
        order = to_axes(habits.as_order(axes, more), self.ndim)  # None becomes (0, 1, ...)
        return _transpose(self, axes=order[::-1] if axes is None else order)

    @property
    def T(self) -> Tensor:
        """The same entries with the axes reversed."""
        return self.transpose()

    def swapaxes(self, first: int, second: int) -> Tensor:
        """The same entries, with the axes `first` and `second` exchanged."""
        pair = operator.index(first), operator.index(second)
        rules = [lambda g, y: g.swapaxes(*pair)]  # a swap undoes itself
        return record("transpose", self._value.swapaxes(*pair), [self], rules)

    @takes_axis  # only gives a clear error for PyTorch's dim=
    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The sum over `axis`, or over all axes. With `keepdims` they stay, with size 1."""
        return _sum(self, axis=to_axes(axis, self.ndim), keepdims=keepdims)

    @takes_axis
    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The mean over `axis`, or over all axes. With `keepdims` they stay, with size 1."""
        if self.dtype == HALF:  # whose sum could overflow
            return self.astype(SINGLE).mean(axis, keepdims).astype(HALF)
        x, axes = self if self.dtype.kind == "f" else self.astype(SINGLE), to_axes(axis, self.ndim)
        return _mean(x, axis=axes, keepdims=keepdims, count=math.prod([x.shape[i] for i in axes]))

    @takes_axis
    def max(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The largest entry over `axis`, with `keepdims` as in `sum`."""
        return _max(self, axis=to_axes(axis, self.ndim), keepdims=keepdims)

    @takes_axis
    def min(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The smallest entry over `axis`, with `keepdims` as in `sum`."""
        return _min(self, axis=to_axes(axis, self.ndim), keepdims=keepdims)

    @takes_axis
    def all(self, axis: Axes = None) -> Tensor:
        """Whether every entry over `axis`, or over all axes, is true."""
        return record("all", self._value.all(to_axes(axis, self.ndim)))

    @takes_axis
    def any(self, axis: Axes = None) -> Tensor:
        """Whether some entry over `axis`, or over all axes, is true."""
        return record("any", self._value.any(to_axes(axis, self.ndim)))


def record(
    name: str,
    value: Array,
    inputs: Sequence[Tensor] = (),
    rules: Sequence[Rule] = (),
    seen: Sequence[Array] = (),
) -> Tensor:
    """Add a node to the graph. On the way back, each rule is called as `rule(g, value, *seen)`.

    If the rules need no input's value, `seen` is left out, and they take only `(g, y)`.
    """
    node = object.__new__(Tensor)  # not Tensor(value), which would copy it
    node._value, node._order, node._operation = value, next(clock), name
    if is_recording.get():
        node._inputs, node._rules, node._seen = inputs, rules, seen
    else:
        node._inputs = ()
    return node


class Operation(Protocol):
    """What `primitive` returns."""

    def __call__(self, *inputs: TensorLike, **settings: Any) -> Tensor: ...


def primitive(forward: Callable[..., Any], *rules: Rule, name: str = "") -> Operation:
    """Turn a function of arrays into a differentiable operation.

    - `forward`: computes the output from the inputs' arrays, and writes to none of them.
    - `rules`: one for each input. `rule(g, y, *inputs)` takes the gradient `g` of the output `y`,
      and returns that input's gradient; it may ignore broadcasting. It gets arrays, or tensors
      under `create_graph`, so write it with operators and minigrad's functions.
    - `name`: what graphs and errors call the operation. By default, the name of `forward`.

    Returns a function from tensors to a tensor. Its keyword arguments are settings, not inputs:
    `forward` and the rules get them as they are.
    """
    name = name or getattr(forward, "__name__", "operation").strip("_")

    def operation(*inputs: Any, **settings: Any) -> Tensor:
        if len(inputs) != len(rules):
            raise TypeError(f"{name} takes {len(rules)} input(s). Pass settings by keyword.")
        seen = arrays_if_alike(inputs)  # their arrays, if all are tensors of one dtype
        if seen is None:  # as in x * 2, where 2 is not yet a tensor
            return _convert_and_apply(operation, inputs, settings)
        value = dtypes.compute(name, forward, seen, settings)  # forward(*seen), in their dtype
        own_rules = [partial(rule, **settings) for rule in rules] if settings else rules
        return record(name, value, inputs, own_rules, seen)

    operation.__name__ = operation.__qualname__ = name  # for error messages and printing
    return operation


def arrays_if_alike(inputs: Sequence[Any]) -> list[Array] | None:
    """The inputs' arrays, or None unless they are all tensors, and of one dtype."""
    seen: list[Array] = []
    for x in inputs:
        if not isinstance(x, Tensor) or (seen and x._value.dtype != seen[0].dtype):
            return None
        seen.append(x._value)
    return seen


def _convert_and_apply(operation: Operation, inputs: Sequence[Any], settings: Any) -> Tensor:
    """Make the inputs tensors of one dtype, and call the operation again."""
    dtype = dtypes.shared_dtype(inputs)
    if dtypes.all_fit(inputs, dtype):
        return operation(*as_tensors(inputs, dtype), **settings)
    # As in x / 100000 with x in float16, which ends at 65504: work in float64, and then round.
    return operation(*as_tensors(inputs, np.float64), **settings).astype(dtype)


def as_tensor(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor as it is; anything else converted, to `dtype` if that is given."""
    if isinstance(value, Tensor):
        return value
    if not dtypes.holds_tensor(value):
        return Tensor(value, dtype)  # plain data: numbers or arrays
    if not isinstance(value, list | tuple):
        return value.to_dense()  # what is left is a sparse gradient (chapter 9)
    rows = as_tensors(value)  # such as a list of losses, which must keep their gradients
    rules = [lambda g, y, i=i: g[i] for i in range(len(rows))]  # i=i gives each rule its own i
    return record("stack", arrays.stack_rows([row._value for row in rows]), rows, rules)


def as_tensors(values: Sequence[Any], dtype: DTypeLike | None = None) -> list[Tensor]:
    """Tensors of one dtype: by default, that of the float tensors among `values`."""
    dtype = dtypes.shared_dtype(values) if dtype is None else dtype
    tensors = [as_tensor(x, dtype) for x in values]
    return [x if x.dtype == dtype else x.astype(dtype) for x in tensors]


def constant(value: TensorLike, dtype: DTypeLike | None = None) -> Tensor:
    """Make a tensor from data.

    - `value`: a number, a list, an array or a tensor. To join a list of tensors, use `stack`.
    - `dtype`: by default an array keeps its own, and Python floats become float32.

    Returns a tensor that holds a copy of the values, with no link to where they came from.
    """
    return Tensor(value, dtype)


@contextmanager
def setting(flag: ContextVar[Any], value: Any) -> Iterator[None]:
    """Give `flag` this value until the `with` block ends."""
    token = flag.set(value)  # with which `reset` puts the old value back
    try:
        yield
    finally:
        flag.reset(token)


def no_grad() -> AbstractContextManager[None]:
    """Returns a context, `with mg.no_grad():`, inside which operations keep no graph."""
    return setting(is_recording, False)


def values_only() -> AbstractContextManager[None]:
    """A context in which NumPy may take any tensor's values, since no gradient is wanted."""
    return setting(arrays.wants_values, True)


def compare(comparison: np.ufunc, a: Any, b: Any) -> Tensor:
    """A mask. It is flat in `a` and `b`, so it keeps no link to them."""
    a, b = as_tensors([a, b], dtypes.dtype_to_compare(a, b))
    return record(comparison.__name__, comparison(a._value, b._value))


def equality(comparison: np.ufunc, a: Any, b: Any) -> Any:
    try:
        as_tensor(b)
    except (TypeError, ValueError):  # it holds no numbers, as in `x == None`: Python answers
        return NotImplemented
    return compare(comparison, a, b)


def logic(function: np.ufunc, *masks: Any) -> Tensor:
    tensors = as_tensors(masks)
    if tensors[0].dtype.kind == "f":
        raise TypeError(
            "&, |, ^ and ~ take masks, not floats. Put each comparison in brackets: "
            "(x > 0) & (x < 1)."
        )
    return record(function.__name__, function(*[x._value for x in tensors]))


def part(x: Tensor, index: tuple[Any, ...]) -> Tensor:
    """`x[index]`. Its gradient is `g` at that index and zero elsewhere, which a `Patch` says."""
    return record("index", x._value[index], [x], [lambda g, y: Patch(index, g)])


# Each line gives the function, and then a rule for each input: g times the local slope.
identity = primitive(lambda x: x, lambda g, y, x: g, name="identity")
negative = primitive(operator.neg, lambda g, y, x: -g)
absolute = primitive(operator.abs, lambda g, y, x: g * np.sign(values_of(x)))  # a sign is flat
log = primitive(np.log, lambda g, y, x: g / x)
add = primitive(operator.add, lambda g, y, a, b: g, lambda g, y, a, b: g)
subtract = primitive(operator.sub, lambda g, y, a, b: g, lambda g, y, a, b: -g)
multiply = primitive(operator.mul, lambda g, y, a, b: g * b, lambda g, y, a, b: g * a)
# The slope for b is −a/b², which is −y/b.
divide = primitive(operator.truediv, lambda g, y, a, b: g / b, lambda g, y, a, b: -g * y / b)
power = primitive(
    operator.pow,
    # The slope b·aᵇ⁻¹. True counts as 1, so at a = b = 0 it is 0·0⁰ = 0, and not 0·0⁻¹ = NaN.
    lambda g, y, a, b: g * b * a ** (b - 1 + (is_zero(a) & is_zero(b))),
    # The slope aᵇ·log(a). At a = 0 this takes log(1) = 0, and not log(0).
    lambda g, y, a, b: g * y * log(a + is_zero(a)),
)
# For matrices the two rules are g @ b.T and a.T @ g. products.py adds vectors and stacks.
matmul = primitive(products.matmul, products.left_rule, products.right_rule)

# Whatever these do to the entries on the way forward, their rules undo on the way back.
_cast = primitive(dtypes.to_array, lambda g, y, x, dtype: g.astype(x.dtype), name="cast")
_reshape = primitive(
    lambda x, shape: x.reshape(shape), lambda g, y, x, shape: g.reshape(x.shape), name="reshape"
)
# The argsort of an order is the order that undoes it.
_transpose = primitive(np.transpose, lambda g, y, x, axes: g.transpose(np.argsort(axes).tolist()))
# A sum copies g to each of its terms. (wide_sum is np.sum, with more digits for a long sum.)
_sum = primitive(arrays.wide_sum, lambda g, y, x, axis, keepdims: spread(g, x, axis), name="sum")
_mean = primitive(
    lambda x, axis, keepdims, count: arrays.wide_sum(x, axis, keepdims) / count,
    lambda g, y, x, axis, keepdims, count: spread(g / count, x, axis),
    name="mean",
)
_max = primitive(np.max, arrays.share_among_ties)
_min = primitive(np.min, arrays.share_among_ties)
