"""Cut the book into passages, so that a search or an API entry leads to a place and not a page.

Sphinx's own search knows only pages, and quotes whatever stands first on one, code included.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinxcontrib.bibtex.domain import BibtexDomain

from bookkit import citations

GAP = "\x1f"  # stands for a formula, which a link to some words cannot span
CITED = "\x1e{}\x1e"  # the page words a citation in its own way, so no link spans this either
FOLDED = {"sd-dropdown", "engine-file"}  # answers and solutions, which no result may give away


@dataclass
class Passage:
    anchor: str
    title: str
    is_entry: bool  # of the API reference or the glossary
    paragraphs: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)  # the lines that are not folded away
    names: list[str] = field(default_factory=list)  # every identifier in its visible code


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", lambda app: setattr(app.builder, "search", False))
    app.connect("doctree-read", collect, priority=900)
    app.connect("html-collect-pages", search_page)


def in_book(env: BuildEnvironment) -> Iterator[tuple[str, Passage]]:
    for name in env.config.external_site_map:
        docname = name.removesuffix(".ipynb")
        yield from ((docname, one) for one in env.metadata[docname].get("passages", []))


def collect(app: Sphinx, doctree: nodes.document) -> None:
    passages: list[Passage] = []

    def visit(node: nodes.Element, current: Passage, is_shown: bool = True) -> None:
        tags = node.get("cell_metadata", {}).get("tags", [])
        if node.get("design_component") == "dropdown" or FOLDED & {*node["classes"]}:
            return
        if heading := _heading(node):
            is_entry = not isinstance(node, nodes.section)
            ids = heading["ids"] if is_entry else node["ids"]
            title = heading.get("mg_name") or plain_text(heading).replace(GAP, "…")
            passages.append(current := Passage(ids[0], title, is_entry))
        if isinstance(node, nodes.paragraph | nodes.row):
            current.paragraphs.append(plain_text(node))
        elif isinstance(node, nodes.literal_block):
            current.code += node.astext().splitlines() * is_shown
        elif "hide-cell" not in tags:
            is_shown &= "hide-input" not in tags and node.get("nb_element") != "cell_code_output"
            for child in node.children:
                if isinstance(child, nodes.Element):
                    visit(child, current, is_shown)
        if isinstance(node, nodes.paragraph | nodes.literal_block):
            for code in node.findall(lambda n: isinstance(n, nodes.literal | nodes.literal_block)):
                current.names += re.findall(r"[A-Za-z_][\w.]*", code.astext())

    visit(doctree, Passage("", "", False))
    app.env.metadata[app.env.docname]["passages"] = passages


def _heading(node: nodes.Element) -> nodes.Element | None:
    if isinstance(node, nodes.section):
        return node.next_node(nodes.title)
    term = node.next_node(nodes.term) if isinstance(node, nodes.definition_list_item) else None
    return term if term and term["ids"] else None


def plain_text(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext().replace("\n", " ")
    if isinstance(node, addnodes.pending_xref) and node.get("refdomain") == "cite":
        keys = [key.strip() for key in node["reftarget"].lower().split(",")]
        works = [citations.describe(key) for key in keys if key in citations.read_entries()]
        return CITED.format("; ".join(f"{who} {year}" for who, year, _ in works))
    if isinstance(node, nodes.math | nodes.raw):
        return GAP
    return (f" {GAP} " if isinstance(node, nodes.row) else "").join(map(plain_text, node.children))


def _references(env: BuildEnvironment) -> Iterator[tuple[str, Passage]]:
    """The list of references is filled in only after every page has been read."""
    for work in cast(BibtexDomain, env.get_domain("cite")).citations:
        who, year, _ = citations.describe(work.key)
        entry = Passage(work.citation_id, f"{who} ({year})", True)
        entry.paragraphs.append(work.formatted_entry.text.render_as("text"))
        yield work.bibliography_key.docname, entry


def search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    index = [
        {
            "page": app.env.titles[docname].astext(),
            "address": f"{app.builder.get_target_uri(docname)}#{passage.anchor}",
            "title": passage.title,
            "entry": passage.is_entry,
            "paragraphs": passage.paragraphs,
            "code": list(dict.fromkeys(filter(None, map(str.strip, passage.code)))),
        }
        for docname, passage in [*in_book(app.env), *_references(app.env)]
        if passage.paragraphs or passage.code or passage.is_entry
    ]
    # A script, since a page that was opened as a file may not fetch.
    text = f"globalThis.minigradPassages = {json.dumps(index, ensure_ascii=False)};\n"
    Path(app.outdir, "searchindex.js").write_text(text, encoding="utf-8")
    yield "search", {"title": "Search"}, "passages.html"
