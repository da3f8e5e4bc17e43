"""Put live figures and the playground on their pages."""

from __future__ import annotations

import json
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from bookkit import ROOT


def setup(app: Sphinx) -> None:
    app.add_directive("playground", Playground)


def inert(data: Any) -> str:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    return f'<script type="application/json">{text}</script>'


def markup(description: dict[str, Any]) -> str:
    """A figure from live(), which web/live.js fills in."""
    without = f"<noscript>This figure needs JavaScript. {escape(description['alt'])}</noscript>"
    return f'<mg-live class="mathjax_ignore">{inert(description)}{without}</mg-live>'


class Playground(SphinxDirective):
    """The playground's markup, which web/playground.js fills in."""

    def run(self) -> list[nodes.Node]:
        from minigrad.lab.playground import page

        for path in (ROOT / "minigrad").rglob("*.py"):  # the page shows a run
            self.env.note_dependency(str(path))
        template = (ROOT / "book/_ext/bookkit/templates/playground.html").read_text("utf-8")
        return [nodes.raw("", template.replace("{data}", inert(page.description())), format="html")]
