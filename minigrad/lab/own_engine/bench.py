"""What the checks of chapter 20 share. They use only the names that the tasks state."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

import minigrad as mg
from minigrad.core.arrays import Array
from minigrad.lab.checking import CheckFailed, Work
from minigrad.lab.exercises.describing import as_typed

NUDGE = 1e-6
Mistakes = Iterable[tuple[Any, str]]
# Slips that any step invites, by the errors that they lead to.
SLIPS = {
    r"for (-|/): .*'Tensor'": "Your Tensor has no - or /. Multiply instead: x * Tensor(1 / T).",
    r"'(int|float|numpy\.\w+)' object has no attribute 'value'|unsupported operand.*'Tensor'"
    r"|not have enough dimensions \(has 0": "A plain number or array met a Tensor. Wrap it, as in "
    "Tensor(np.zeros(...)), and start a running total of tensors from Tensor(0.0).",
    r"'(function|Tensor)' object is not (iterable|subscriptable)": "A tensor's inputs and its "
    "rules are lists, even when there is only one: Tensor(y, [x], [lambda g: ...]).",
}


def finite_differences(function: Callable[..., float], arrays: Sequence[Array]) -> list[Array]:
    """The slope of `function(*arrays)` along each entry of each array, by nudging that entry."""
    copies = [np.array(array, float) for array in arrays]
    slopes = [np.zeros(copy.shape) for copy in copies]
    for copy, slope in zip(copies, slopes):
        for place in np.ndindex(copy.shape):
            middle = copy[place]
            for side in (1, -1):
                copy[place] = middle + side * NUDGE
                slope[place] += side * function(*copies) / (2 * NUDGE)
            copy[place] = middle
    return slopes


class Bench:
    """A `Work` whose failures can show the student's own tensors."""

    def __init__(self, work: Work) -> None:
        self.work, self.given = work, "your code"

    def show(self, value: Any) -> str:
        if isinstance(value, self.work["Tensor"]):
            return f"Tensor({as_typed(getattr(value, 'value', ...))})"
        if type(value).__name__ == "Rows":
            return f"Rows({', '.join(map(as_typed, (value.indices, value.values, value.shape)))})"
        if isinstance(value, list):
            return f"[{', '.join(map(self.show, value))}]"
        return as_typed(value)

    def call(self, function: Any, *args: Any, given: str = "", hint: str = "") -> Any:
        """Like `Work.call`. `given` describes the input, and `hint` explains an exception."""
        name = function if isinstance(function, str) else function.__name__
        self.given = given or f"{name}({', '.join(map(self.show, args))})"
        try:
            return self.work.call(function, *args)
        except CheckFailed as failure:
            failure.given = self.given
            if failure.error and not isinstance(failure.error, NotImplementedError):
                slips = (text for slip, text in SLIPS.items() if re.search(slip, failure.got))
                failure.hint = next(slips, hint or "Print the shapes of what meets on that line.")
            raise

    def expect(
        self, got: Any, expected: Any, hint: str, mistakes: Mistakes = (), atol: float = 1e-7
    ) -> None:
        self.work.expect(got, expected, hint, mistakes=mistakes, atol=atol, given=self.given)

    def require(self, holds: Any, expected: str, got: Any, hint: str) -> None:
        self.work.require(holds, expected, got, hint, given=self.given)

    @contextlib.contextmanager
    def lending(self, name: str, function: Callable[..., Any]) -> Iterator[None]:
        """Inside, the student's code finds `function` under that name."""
        names = self.work["gradients"].__globals__
        own = {name: names[name]} if name in names else {}
        names[name] = function
        try:
            yield
        finally:
            del names[name]
            names.update(own)

    def tensors(self, *arrays: Any) -> list[Any]:
        """The student's tensors, each with its own copy of the numbers."""
        return [self.work["Tensor"](np.array(array, float)) for array in arrays]

    def value(self, result: Any) -> Any:
        """The numbers in what should be one of the student's tensors."""
        hint = "Return a Tensor, so that the backward pass can find its way to the inputs."
        self.require(isinstance(result, self.work["Tensor"]), "a Tensor", result, hint)
        return result.value

    def loss(self, y: Any, g: Any) -> Any:
        """A loss that sends `y` the gradient `g`."""
        return self.work["Tensor"](np.sum(y.value * g), [y], [lambda _: np.array(g, float)])

    def operation(
        self,
        name: str,
        in_minigrad: Callable[..., mg.Tensor],
        arrays: Sequence[Any],
        *others: Any,
        value: str,
        rule: str,
        wrong_values: Mistakes = (),
        wrong_rules: Callable[[Array], Mistakes] = lambda g: (),
    ) -> None:
        """Check an operation's value against minigrad, and its rules against finite differences.

        - `name`, `in_minigrad`: the student's function, and one that gives the same value.
        - `arrays`, `others`: the values of its tensors, and any arguments that follow them.
        - `value`, `rule`: the hints for a wrong value and for a wrong gradient.
        - `wrong_values`: known mistakes, each with its hint.
        - `wrong_rules`: gives the same for the list of gradients, from the `g` that was sent.
        """

        def forward(*values: Any) -> Array:
            return in_minigrad(*(mg.constant(v, np.float64) for v in values), *others).numpy()

        tensors, expected = self.tensors(*arrays), forward(*arrays)
        y = self.call(name, *tensors, *others)
        self.expect(self.value(y), expected, value, wrong_values)

        g = np.asarray(self.work.uniform(1.5, 3, expected.shape))
        g = g * self.work.rng.choice([-1, 1], g.shape)
        slopes = finite_differences(lambda *values: np.sum(g * forward(*values)), arrays)
        given = f"the gradient for each tensor in {self.given}, when g = {as_typed(g)} comes back"
        again = "A second backward pass gave another answer. A rule must not change what it keeps."
        for hint, mistakes in ((rule, wrong_rules(g)), (again, ())):
            got = self.call("gradients", self.loss(y, g), tensors, given=given, hint=rule)
            self.expect(got, slopes, hint, mistakes, atol=1e-5)
        hint = "The inputs' values changed. Make new arrays, and leave theirs as they are."
        self.expect([tensor.value for tensor in tensors], list(arrays), hint)

    def small_network(self) -> tuple[list[Array], Array, Array]:
        """Weights, inputs and targets. No two sizes are equal, and some characters repeat."""
        length, count, units, symbols = (int(n) for n in self.work.rng.permutation([3, 4, 5, 6]))
        shapes = [(symbols, units), (units, units), (units,), (units, symbols), (symbols,)]
        weights = [self.work.normal(shape, 0.5) for shape in shapes]
        weights[2] = self.work.uniform(0.5, 1, units)  # so that most units are active
        inputs, targets = self.work.rng.integers(symbols - 1, size=(2, length, count))
        return weights, inputs, targets
