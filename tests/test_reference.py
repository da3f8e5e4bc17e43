"""Every public name's docstring gives its arguments and its result, and its examples run."""

import inspect
import re
import textwrap

import numpy as np
import pytest

import minigrad as mg
from minigrad import diagnose

MODULES = [mg, diagnose, *filter(inspect.ismodule, map(vars(mg).get, mg.__all__))]
NAMES = {
    f"{module.__name__}.{name}": thing
    for module in MODULES
    for name in module.__all__
    if callable(thing := getattr(module, name))
}
EXAMPLE = re.compile(r"^ *```python\n(.*?)^ *```", re.S | re.M)


def methods(kind):
    """The public methods that minigrad gave a class. An override may inherit its docstring."""
    for name, method in inspect.getmembers(kind, lambda x: inspect.isroutine(x) and callable(x)):
        is_ours = (getattr(method, "__module__", None) or "").startswith("minigrad.")
        if is_ours and not name.startswith("_"):
            yield method.__qualname__, method


METHODS = dict(pair for kind in NAMES.values() if inspect.isclass(kind) for pair in methods(kind))
EVERYTHING = NAMES | METHODS


def gaps(thing):
    """What the docstring leaves out. A class needs one of its own."""
    text = (vars(thing).get("__doc__") if inspect.isclass(thing) else inspect.getdoc(thing)) or ""
    prose = EXAMPLE.sub("", text)
    if not prose.strip():
        return ["a docstring"]
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return []
    signature = inspect.signature(thing)
    arguments = [name for name in signature.parameters if name != "self"]
    missing = [name for name in arguments if not re.search(rf"`\**{name}=?`", prose)]
    # A method's summary is its result, as in "The values, as a read-only array."
    gives_nothing = inspect.isclass(thing) or "self" in signature.parameters
    gives_nothing |= signature.return_annotation in (None, "None")
    return missing + ["Returns"] * (not gives_nothing and "Returns" not in prose)


def needs_example(name, thing):
    """Every clipper, optimizer and clip function does."""
    if inspect.isclass(thing):
        return issubclass(thing, mg.clipping.Clipper | mg.train.Optimizer)
    return "clip" in name or thing is mg.global_norm


@pytest.mark.parametrize("name", EVERYTHING)
def test_a_docstring_gives_each_argument_and_the_result(name):
    assert gaps(EVERYTHING[name]) == []


def test_a_gap_is_found():
    def function(x, axis, *rest, **options) -> int:
        """The sum of `x` over an axis, with `rest`.

        ```python
        "`axis` Returns"
        ```
        """

    assert gaps(function) == ["axis", "options", "Returns"]
    assert gaps(type("Undocumented", (mg.train.AdamOptimizer,), {})) == ["a docstring"]


WITH_EXAMPLES = {
    thing: name
    for name, thing in EVERYTHING.items()
    if EXAMPLE.search(thing.__doc__ or "") or (name in NAMES and needs_example(name, thing))
}


@pytest.mark.parametrize("thing", WITH_EXAMPLES, ids=WITH_EXAMPLES.values())
def test_the_example_runs_and_checks_something(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "".join(map(textwrap.dedent, EXAMPLE.findall(thing.__doc__)))
    assert "assert " in code
    exec(code, {"mg": mg, "np": np})
