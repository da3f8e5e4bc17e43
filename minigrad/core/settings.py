"""Checks on the numbers that layers, clippers and optimizers are given."""

import math
import sys
import warnings
from collections.abc import Callable
from typing import Any, Literal

from .arrays import fit_integer, values_of
from .variable import Variable

Schedule = float | Callable[[int], float]  # a number, or a function of the steps taken so far
Reduction = Literal["mean", "sum"]


def _number(value: Any, name: str) -> float:
    if not isinstance(value, float):
        array = values_of(fit_integer(value))
        if array.ndim or array.dtype.kind not in "iuf":
            raise TypeError(f"{name} must be one number, not {value!r:.60}.")
    return float(value)


def check_threshold(value: Any, name: str) -> float:
    if not _number(value, name) >= 0:
        raise ValueError(f"{name} must be 0 or more, not {value}. For no limit, use math.inf.")
    return float(value)


def gradient_limit(value: Any, name: str) -> float:
    """A clipper's threshold. In other libraries 0 turns clipping off."""
    if check_threshold(value, name) == 0:
        raise ValueError(
            f"{name}=0 would make every gradient zero, so nothing would train. For no clipping, "
            "give the optimizer clip=None."
        )
    return float(value)


def optional_limit(value: Any, name: str) -> float | None:
    return None if value is None else gradient_limit(value, name)


def non_negative(value: Any, name: str) -> float:
    if not 0 <= _number(value, name) < math.inf:
        raise ValueError(f"{name} must be finite and 0 or more, not {value}.")
    return float(value)


def fraction(value: Any, name: str) -> float:
    if non_negative(value, name) >= 1:
        raise ValueError(f"{name} must be at least 0 and below 1, not {value}.")
    return float(value)


def check_schedule(schedule: Schedule, name: str) -> Schedule:
    if not callable(schedule):
        non_negative(schedule, name)
    return schedule


def value_at(schedule: Schedule, step: int, name: str) -> float:
    return non_negative(schedule(step) if callable(schedule) else schedule, name)


def positive(value: Any, name: str) -> float:
    if non_negative(value, name) == 0:
        raise ValueError(f"{name} must be above 0.")
    return float(value)


def count(value: Any, name: str) -> int:
    if not (_number(value, name) >= 1 and float(value).is_integer()):
        raise ValueError(f"{name} must be a whole number, 1 or more, not {value}.")
    return int(value)


def check_counter(global_step: Any) -> None:
    if global_step is not None and not (isinstance(global_step, Variable) and not global_step.ndim):
        raise TypeError(f"global_step must be a scalar mg.Variable(0), not {global_step!r:.60}.")


def check_reduction(reduction: Reduction, name: str = "reduction") -> Reduction:
    if reduction not in ("mean", "sum"):
        raise ValueError(f'{name} is "mean" or "sum", not {reduction!r}.')
    return reduction


def warn(message: str) -> None:
    """A warning that points at the user's line, however deep in the engine it arose."""
    frame, level = sys._getframe(), 1
    inside = ("minigrad.core", "minigrad.train", "numpy._core")  # the last for np.errstate
    while frame.f_back and frame.f_globals.get("__package__") in inside:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
