"""The book runs every public name of the engine, and every recipe, in some code cell."""

import ast
import pkgutil
from types import ModuleType

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import minigrad
from minigrad.lab import recipes
from tools.cli import ROOT, all_notebooks

RECIPES = [
    f"{recipes.__name__}.{module.name}.run"
    for module in pkgutil.iter_modules(recipes.__path__)
    if module.name not in ("data", "gpt2", "gpt2_files")  # the build downloads no model
]


def public_names(module=minigrad, path="minigrad"):
    """Each name as a reader spells it, such as `minigrad.train.Saver`."""
    for name in module.__all__:
        value = getattr(module, name)
        if isinstance(value, ModuleType):
            yield from public_names(value, f"{path}.{name}")
        else:
            yield f"{path}.{name}"


def used_names(notebook):
    """The dotted names that the page's code reads, with imports spelled out in full."""
    to_python = TransformerManager().transform_cell
    nodes = [
        node
        for cell in notebook.cells
        if cell.cell_type == "code" and "remove-cell" not in cell.metadata.get("tags", [])
        for node in ast.walk(ast.parse(to_python(cell.source)))
    ]
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Import):
            for alias in node.names:
                root = alias.name.partition(".")[0]
                imported[alias.asname or root] = alias.name if alias.asname else root

    def spell(node):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            return imported.get(node.id)
        if isinstance(node, ast.Attribute) and (owner := spell(node.value)):
            return f"{owner}.{node.attr}"
        return None

    return set(map(spell, nodes)) - {None}


@pytest.fixture(scope="module")
def used():
    return set().union(*(used_names(nbformat.read(path, 4)) for path in all_notebooks(ROOT)))


def test_every_public_name_is_used(used):
    names = set(public_names())
    assert {"minigrad.tanh", "minigrad.train.Saver", "minigrad.random.normal"} <= names
    missing = sorted(names - used)
    assert not missing, f"Add a short example of each to an appendix: {missing}"


def test_all_eight_recipes_are_run(used):
    assert len(RECIPES) == 8
    missing = sorted(set(RECIPES) - used)
    assert not missing, f"Run these in book/b-recipes.ipynb: {missing}"


@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ("mg.nn.softmax(x)", True),
        ("%time x = 1\nmg.nn.softmax(x).numpy()", True),
        ("import minigrad.nn\nminigrad.nn.softmax(x)", True),
        ("import minigrad.nn as layers\nlayers.softmax(x)", True),
        ("from minigrad import nn\nnn.softmax(x)", True),
        ("from minigrad.nn import softmax as s\ns(x)", True),
        ("from minigrad.nn import softmax", False),
        ("from scipy.special import softmax\nsoftmax(x)", False),
        ("# mg.nn.softmax(x)", False),
        ("print('mg.nn.softmax(x)')", False),
        ("torch.nn.softmax(x)", False),
        ("mg.nn.log_softmax(x)", False),
    ],
)
def test_only_a_real_use_counts(code, counts):
    notebook = new_notebook(cells=[new_code_cell("import minigrad as mg"), new_code_cell(code)])
    assert ("minigrad.nn.softmax" in used_names(notebook)) == counts


def test_prose_and_cells_off_the_page_do_not_count():
    code = "import minigrad as mg\nmg.tanh(x)"
    cells = [new_markdown_cell(code), new_code_cell(code, metadata={"tags": ["remove-cell"]})]
    assert used_names(new_notebook(cells=cells)) == set()
