"""Spellings from PyTorch that minigrad does not share. Each gets an error that gives ours."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

KEYWORDS = {"dim": "axis", "keepdim": "keepdims"}
OF_TENSORS = {
    "backward": "mg.gradients(loss, variables), or optimizer.minimize(loss)",
    "grad requires_grad": "mg.gradients(loss, variables), which takes any float tensors",
    "detach": "mg.stop_gradient(x)",
    "view flatten squeeze": "x.reshape(shape)",
    "pow": "x ** y",
    "unsqueeze": "mg.expand_dims(x, axis)",
    "permute t": "x.transpose(axes)",
    "masked_fill": "mg.where(mask, value, x), or attention's mask=",
    "to float half double long": "mg.cast(x, dtype)",
    "clone contiguous cpu": "x itself, which never changes",
    "clamp clip": "mg.clip_by_value(x, low, high)",
    "tolist data": "x.numpy()",
    "softmax log_softmax": "mg.nn.{}(x)",
    "exp log sqrt abs tanh sigmoid relu norm argmax split": "mg.{}(x)",
}
OF_OPTIMIZERS = {
    "step zero_grad": "optimizer.minimize(loss). Gradients are not stored, so none needs zeroing",
    "param_groups": "optimizer.learning_rate, or mg.train.GroupedOptimizer",
    "state_dict load_state_dict": "mg.train.Saver(variables, optimizer)",
}


def takes_axis(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Answer `dim=` with the name `axis=`."""

    @functools.wraps(function)
    def checked(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        for word in options:
            if word in KEYWORDS:
                raise TypeError(f"{function.__name__} takes {KEYWORDS[word]}=, not {word}=.")
        return function(*args, **options)

    return checked


def takes_one_shape(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Answer `zeros(2, 3)` with `zeros((2, 3))`."""

    @functools.wraps(function)
    def checked(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        if len(args) > 1 and hasattr(type(args[1]), "__index__"):
            raise TypeError(f"give the shape as one tuple: mg.{function.__name__}({args}).")
        return function(*args, **options)

    return checked


def as_order(axes: Any, more: tuple[int, ...]) -> Any:
    """`transpose(0, 1)` swaps two axes in PyTorch, and leaves them as they are in NumPy."""
    if len(more) == 1:
        raise TypeError(
            f"use x.swapaxes({axes}, {more[0]}) to exchange two axes, or give transpose a tuple."
        )
    return (axes, *more) if more else axes


class _Absent:
    def __init__(self, message: str) -> None:
        self.message = message

    def __get__(self, instance: Any, owner: Any = None) -> NoReturn:
        raise AttributeError(self.message)


def explains(spellings: dict[str, str]) -> Callable[[Result], Result]:
    """A decorator for a class. It still lacks these attributes, but its errors say what to use."""

    def decorate(kind: Result) -> Result:
        for names, ours in spellings.items():
            for name in names.split():
                setattr(kind, name, _Absent(f"there is no .{name}. Use {ours.format(name)}."))
        return kind

    return decorate
