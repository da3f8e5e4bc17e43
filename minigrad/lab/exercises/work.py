"""A student's work, as a check sees it."""

import builtins
import contextlib
import copy
import io
import linecache
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from minigrad.core.tensor import Tensor, values_only
from minigrad.lab.exercises.cases import Cases
from minigrad.lab.exercises.describing import as_typed, describe
from minigrad.lab.exercises.failures import CheckFailed, tampering
from minigrad.lab.exercises.seal import Seal, replacing
from minigrad.lab.exercises.watch import Watch, usual_depth

MAX_PRINTED = 1_000  # characters that a failure keeps, from the end
NEAREST = ("builtins", "numpy", __name__)  # sealed around each call, and the rest around them all


class Work(Cases):
    """A student's names, as a check sees them. `work["name"]` gives one.

    The cases that it draws are new each time, unless the names hold a `__seed__`.
    """

    def __init__(self, names: Mapping[str, Any]) -> None:
        seed = names.get("__seed__")
        if seed is not None and (type(seed) is not int or seed < 0):
            hint = "Copy the number from a failed check, or delete that line."
            raise CheckFailed("__seed__", "a whole number, 0 or more", describe(seed), hint)
        super().__init__(seed)
        self._names, self._given, self._printed = names, "your code", _Tail()
        self._forbidden: dict[Any, str] = {}
        self._least_rtol, self._tampered = 0.0, ""
        self._seal = Seal(NEAREST)

    def __getitem__(self, name: str) -> Any:
        if self._names.get(name, ...) is ...:
            hint = f"Define {name}, in place of any `...`, and run your code before the check."
            raise CheckFailed("your code", f"a value for {name}", "none", hint)
        return self._names[name]

    def number(self, name: str, low: float, high: float) -> float:
        """The student's numeric answer, which becomes the input that a failure shows."""
        value = self[name]
        self._given = f"{name} = {describe(value)}"
        if isinstance(value, np.ndarray | Tensor) and value.shape == ():
            value = np.asarray(value).item()
        real = isinstance(value, int | float | np.integer | np.floating) and type(value) is not bool
        hint = "Give one plain number in that range."
        hint += " Yours is text: take away its quotes." * isinstance(value, str)
        self.require(real and low <= value <= high, f"from {low:g} to {high:g}", value, hint)
        return float(value)

    def count(self, name: str, low: int, high: int) -> int:
        """Like `number`, for an answer that must be whole."""
        value = self.number(name, low, high)
        self.require(value.is_integer(), "a whole number", value, "Give a whole number.")
        return int(value)

    def forbid(self, *library: Any) -> None:
        """Fail any later `call` that reaches one of these functions or classes, by any name."""
        for item in library:
            for part in vars(item).values() if isinstance(item, type) else [item]:
                # NumPy's functions are dispatchers, with the code inside.
                function = part if hasattr(part, "__code__") else getattr(part, "__wrapped__", None)
                if function is not None:
                    self._forbidden[function.__code__] = item.__name__

    def allow_guards(self) -> None:
        """From here on, in the hidden tests too, `expect` allows an error of a thousandth.

        An answer that divides by `norm + 1e-6` then passes on a small norm as on a large one.
        """
        self._least_rtol = 1e-3

    def call(self, function: str | Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Run the student's function, by name, or a method. A failure shows this call as input."""
        name = function if isinstance(function, str) else getattr(function, "__name__", "call")
        target = self[function] if isinstance(function, str) else function
        shown = [*map(as_typed, args), *(f"{k}={as_typed(v)}" for k, v in options.items())]
        self._given, self._printed.text = f"{name}({', '.join(shown)})", ""
        watch = Watch(self._forbidden)
        own = vars(self) | {"_forbidden": dict(self._forbidden)}
        try:
            with _as_indices(args) as args, watch:
                result = target(*args, **options)
        except (Exception, SystemExit) as error:
            raise self._raised(error) from None
        finally:
            replaced = self._seal.mend() + _restore(self, own)
            if replaced or watch.was_turned_off:
                self._tampered = replacing(replaced) if replaced else "turns off what watches it"
        if self._tampered:
            raise tampering(self._tampered)
        if watch.used:
            hint = f"The exercise is to write this yourself, without the library's {watch.used}."
            raise self._failure("your own code", f"a call to {watch.used}", hint)
        if watch.went_deeper:
            hint = "A longer input would pass any limit. Use a loop in place of recursion."
            raise self._failure("the usual limit on recursion", "a higher one", hint)
        return result

    def call_pure(self, function: str | Callable[..., Any], *args: Any) -> Any:
        """Like `call`, for a function that must leave its arrays and lists as they are."""
        before = copy.deepcopy(args)
        result = self.call(function, *args)
        self.expect(args, before, "The inputs were changed: `*=` and the like write in place.")
        return result

    def expect(
        self,
        got: Any,
        expected: Any,
        hint: str,
        *,
        mistakes: Iterable[tuple[Any, str]] = (),
        rtol: float = 1e-5,
        atol: float = 0.0,
        given: str | None = None,
    ) -> None:
        """Compare numbers, arrays, tensors or lists of them.

        `mistakes` pairs the results of known mistakes with their own hints. `given` describes the
        input, if the last `call` does not.
        """
        rtol = max(rtol, self._least_rtol)
        if _close(got, expected, rtol, atol):
            return
        known = (text for wrong, text in mistakes if _close(got, wrong, max(rtol, 1e-5), atol))
        if got is None or got is ...:
            hint = "Nothing came back: is a `return` missing?"
        raise self._failure(describe(expected), describe(got), next(known, hint), given)

    def require(
        self, holds: Any, expected: str, got: Any, hint: str, *, given: str | None = None
    ) -> None:
        """Fail unless `holds`. `expected` says in words what should have happened."""
        if not holds:
            raise self._failure(
                expected, got if isinstance(got, str) else describe(got), hint, given
            )

    def _failure(self, expected: str, got: str, hint: str, given: str | None = None) -> CheckFailed:
        return CheckFailed(given or self._given, expected, got, hint)

    def _own_lines(self, error: BaseException) -> list[str]:
        """The last few of the student's lines on the way to `error`."""
        lines = []
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is self._names:
                source = frame.f_code.co_filename  # the page names it; a kernel makes up a file
                named = "" if source.endswith((".py", ">")) else f"{source}, "
                text = linecache.getline(source, number).strip()
                line = f"{named}line {number}, in {frame.f_code.co_name}: {text}"
                lines.append(line.removesuffix(": "))
        return list(dict.fromkeys(lines))[-4:]

    def _raised(self, error: BaseException) -> CheckFailed:
        hint = "Find the line that raised this. What you print before it is shown here."
        if isinstance(error, NotImplementedError):
            hint = "Write your code in place of that line."
        failure = self._failure("a result", f"{type(error).__name__}: {error}", hint)
        failure.error, failure.where = error, "\n".join(self._own_lines(error))
        return failure

    def _run(self, check: Callable[["Work"], None]) -> None:
        try:
            check(self)
        except CheckFailed:
            raise
        except (Exception, SystemExit) as error:
            # A check that shares the student's globals would pass for the student's own code.
            if getattr(check, "__globals__", None) is not self._names and self._own_lines(error):
                raise self._raised(error) from None
            got = f"a result that led to {type(error).__name__}: {error}"
            hint = "Compare what you return with what the exercise asks for."
            raise self._failure("a result of the form asked for", got, hint) from None

    def run(self, check: Callable[["Work"], None], hidden: bool = False) -> None:
        """Run a check, which passes unless it raises `CheckFailed`."""
        # What the answer prints or warns of during the check would only bury the verdict.
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            contextlib.redirect_stdout(self._printed),
            usual_depth(),
            values_only(),  # a check may call np.asarray on a result
        ):
            try:
                try:
                    self._run(check)
                finally:
                    if self._tampered:  # whatever else went wrong, and whoever caught it
                        raise tampering(self._tampered) from None
            except CheckFailed as failure:
                failure.hidden, failure.seed = hidden, self.seed if self.drawn else None
                failure.printed = self._printed.text.rstrip()
                raise


def checks_in(code: CodeType, names: Mapping[str, Any]) -> list[Callable[[Work], None]]:
    """The visible check and any hidden one, from the function that a check cell defines.

    They see the student's names, but Python's own `sum` and `list`.
    """
    scope = {name: value for name, value in names.items() if not hasattr(builtins, name)}
    return FunctionType(code, scope | {"__builtins__": builtins})()


def _restore(work: Work, before: dict[str, Any]) -> list[str]:
    """The settings and methods of this one `Work` that are not as they were."""
    now = vars(work)
    names = [name for name in now if name not in before and hasattr(type(work), name)]
    names += [name for name in ("_least_rtol", "_forbidden") if now.get(name) != before[name]]
    for name in names:
        now.pop(name, None)
    now.update({name: before[name] for name in names if name in before})
    return [f"work.{name}" for name in names]


@contextlib.contextmanager
def _as_indices(args: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """A browser's `int` has 32 bits, and there `np.bincount` and `np.repeat` refuse 64."""
    wide = [a for a in args if type(a) is np.ndarray and a.dtype == np.int64 != np.dtype(int)]
    narrow = {id(a): a.astype(int) for a in wide if np.array_equal(a, a.astype(int))}
    yield tuple(narrow.get(id(a), a) for a in args)
    for array in wide:
        if not np.array_equal(array, narrow.get(id(array), array)):
            array[...] = narrow[id(array)]  # the answer wrote in place


class _Tail(io.TextIOBase):
    text = ""

    def write(self, text: str) -> int:
        self.text += text
        if len(self.text) > MAX_PRINTED:
            self.text = "..." + self.text[-MAX_PRINTED:]
        return len(text)


def _close(got: Any, expected: Any, rtol: float, atol: float) -> bool:
    if expected is None or isinstance(expected, str):
        return type(got) is type(expected) and got == expected
    if isinstance(expected, dict):
        same_keys = isinstance(got, dict) and got.keys() == expected.keys()
        return same_keys and all(_close(got[k], expected[k], rtol, atol) for k in expected)
    if isinstance(expected, list | tuple):
        sequence = isinstance(got, list | tuple) or getattr(got, "shape", ()) != ()
        parts = list(np.asarray(got) if hasattr(got, "shape") else got) if sequence else None
        if parts is None or len(parts) != len(expected):
            return False
        return all(_close(a, b, rtol, atol) for a, b in zip(parts, expected))
    try:
        array = np.asarray(got)
    except ValueError:  # rows of unequal length
        return False
    fits = array.dtype.kind in "biuf" and array.shape == np.shape(expected)
    return fits and np.allclose(array, np.asarray(expected, float), rtol, atol, equal_nan=True)
