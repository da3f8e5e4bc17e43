"""Which dtype a value gets, which one operands share, and which one a result has."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .arrays import DOUBLE, HALF, SINGLE, Array, fit_integer, values_of

# The smallest and largest sizes that a dtype holds with all of its digits.
_RANGES = {HALF: (2.0**-14, 65504.0), SINGLE: (2.0**-126, float(np.finfo(np.float32).max))}


def to_array(value: Any, dtype: DTypeLike | None = None) -> Array:
    """Copy a value into a new array. Python floats become float32; arrays keep their dtype."""
    if type(value) is float and (dtype is SINGLE or dtype is DOUBLE):  # as in x * 0.5
        return dtype.type(value)
    value = fit_integer(value)
    array = np.array(value._value if is_tensor(value) else value)
    if array.dtype.kind not in "biuf" or np.dtype(dtype).kind not in "biuf":
        raise TypeError(
            f"a tensor holds real numbers, not {value!r:.60} as {dtype or array.dtype}."
        )
    if dtype is None and array.dtype == DOUBLE and not _has_dtype(value):
        dtype = SINGLE
    if dtype is not None and dtype != array.dtype:
        if np.dtype(dtype).kind in "iu":
            _refuse_wrapping(array, np.dtype(dtype))
        array = array.astype(dtype)
    return array if array.ndim else array[()]


def _has_dtype(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_dtype, value))
    return hasattr(value, "__array__")


def _refuse_wrapping(array: np.ndarray, dtype: np.dtype) -> None:
    """NumPy would turn 2**31 into a negative int32 without a word. It does warn of NaN and inf."""
    limits, finite = np.iinfo(dtype), array[np.isfinite(array)]
    for number in (finite.min(), finite.max()) if finite.size else ():
        if not limits.min <= int(number) <= limits.max:
            raise OverflowError(
                f"{number} does not fit {dtype}, which holds {limits.min} to {limits.max}. "
                "Use a wider dtype."
            )


def is_tensor(value: Any) -> bool:
    return hasattr(value, "_order")  # tensor.py is built on this file, so we cannot name its class


def holds_tensor(value: Any) -> bool:
    """Whether `value` is a tensor or a sparse gradient, or a list with one somewhere inside."""
    if isinstance(value, (list, tuple)):
        return any(map(holds_tensor, value))
    return is_tensor(value) or hasattr(value, "to_dense")


def _operands(values: Sequence[Any]) -> Sequence[Any]:
    """The values, with each list that holds a tensor opened up."""
    operands: list[Any] = []
    for value in values:
        is_open = isinstance(value, (list, tuple)) and holds_tensor(value)
        operands += _operands(value) if is_open else [value]
    return operands


def shared_dtype(values: Sequence[Any]) -> np.dtype:
    """That of the float tensors among `values`, or else of any floats, or else NumPy's choice."""
    if (dtype := _usual_dtype(values)) is not None:
        return dtype
    floats = {x.dtype for x in _operands(values) if holds_tensor(x) and x.dtype.kind == "f"}
    if len(floats) > 1:
        names = " and ".join(sorted(map(str, floats)))
        raise TypeError(f"cannot mix {names} tensors. Convert one with mg.cast(tensor, dtype).")
    if floats:
        return floats.pop()
    own = [(x if holds_tensor(x) else to_array(x)).dtype for x in _operands(values)]
    return np.result_type(*[dtype for dtype in own if dtype.kind == "f"] or own)


def _usual_dtype(values: Sequence[Any]) -> np.dtype | None:
    """A quick answer for the usual case: tensors of one float dtype, numbers and arrays."""
    dtype = None
    for x in values:
        if is_tensor(x):
            if dtype is not None and x._value.dtype is not dtype:
                return None
            dtype = x._value.dtype
        elif not isinstance(x, (float, int, np.ndarray)):
            return None
    return dtype if dtype is not None and dtype.kind == "f" else None


def all_fit(values: Sequence[Any], dtype: np.dtype) -> bool:
    """Whether `dtype` can hold the largest entry of each value: it is not too large or small."""
    if dtype not in _RANGES:
        return True
    smallest, largest = _RANGES[dtype]
    for value in values:
        size = abs(value) if type(value) in (float, int) else _largest_size(value, dtype)
        if 0 < size < smallest or largest < size < np.inf:
            return False
    return True


def _largest_size(value: Any, dtype: np.dtype) -> float:
    """The size of the largest finite entry, or 0 if there is no need to look."""
    if getattr(value, "dtype", None) is dtype:
        return 0
    if isinstance(value, (list, tuple)) and holds_tensor(value):
        return max(_largest_size(each, dtype) for each in value)
    array = values_of(value)
    if array.dtype.kind not in "iuf" or np.can_cast(array.dtype, dtype):
        return 0
    sizes = np.abs(array, dtype=DOUBLE)
    size = sizes.max(initial=0)
    return float(size if size < np.inf else sizes.max(initial=0, where=sizes < np.inf))


def dtype_to_compare(a: Any, b: Any) -> np.dtype:
    dtype = shared_dtype([a, b])
    has_integers = any(holds_tensor(x) and x.dtype.kind in "iu" for x in _operands([a, b]))
    rounds = dtype.kind == "f" and (has_integers or not all_fit([a, b], dtype))
    return DOUBLE if rounds else dtype  # rounding would make different numbers equal


def compute(
    name: str, forward: Callable[..., Any], arrays: list[Array], settings: dict[str, Any]
) -> Array:
    """`forward(*arrays, **settings)`, in the arrays' dtype unless a setting names another."""
    try:
        value = forward(*arrays, **settings) if settings else forward(*arrays)
    except ValueError as error:
        error.add_note(f"{name} was given shapes {' and '.join(str(x.shape) for x in arrays)}.")
        raise
    dtype = arrays[0].dtype
    if getattr(value, "dtype", None) is dtype or "dtype" in settings:
        return value
    value = np.asarray(value)
    if value.dtype.kind != "f":
        return value
    if dtype.kind != "f":  # as in 1 / 2, or the square root of bytes: work in float32
        return compute(name, forward, [x.astype(SINGLE) for x in arrays], settings)
    return value.astype(dtype)  # NumPy drifts to float64; we don't
