"""Lay out a figure from explore() or show() as HTML, which web/explore.js brings to life."""

from __future__ import annotations

import json
import posixpath
import re
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from bookkit import live
from minigrad.lab import style

MIME = "application/vnd.minigrad.figure+json"


def setup(app: Sphinx) -> None:
    app.add_directive("drawn-figure", DrawnFigure)


def frames_folder(docname: str) -> str:
    return f"{docname}.frames"


def directive(env: BuildEnvironment, data: dict[str, Any]) -> str:
    """MyST that stands for one figure. Going through MyST gives captions maths and citations."""
    figures = env.temp_data.setdefault("figures", [])
    figures.append(data[MIME])
    caption = data[MIME]["caption"]
    fence = "`" * (3 + caption.count("`"))
    return f"{fence}{{drawn-figure}} {len(figures)}\n\n{caption}\n{fence}"


class DrawnFigure(SphinxDirective):
    """The page's n-th figure. Only `directive` writes this; chapters do not."""

    required_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        number = int(self.arguments[0])
        figure = self.env.temp_data["figures"][number - 1]
        page = posixpath.basename(self.env.docname)
        chapter = re.match(r"\d+", page)

        caption = nodes.container(classes=["mg-caption"])
        self.state.nested_parse(self.content, self.content_offset, caption)
        paragraph = caption.next_node(nodes.paragraph)
        anchor = ""
        if chapter and paragraph:
            name, title = f"figure-{int(chapter[0])}-{number}", f"Figure {int(chapter[0])}.{number}"
            link = nodes.reference(title, title, refid=name, classes=["mg-number"])
            paragraph[:0] = [link, nodes.Text(" ")]
            anchor = f'<span id="{name}"></span>'

        inside = picture(figure, page, number)
        opening = f'<figure class="mg-figure" id="figure-{number}">{anchor}{inside}'
        return [
            nodes.raw("", f"{opening}<figcaption>", format="html"),
            caption,
            nodes.raw("", "</figcaption></figure>", format="html"),
        ]


def picture(figure: dict[str, Any], page: str, number: int) -> str:
    """Everything in a figure but its caption."""
    name, folder = f"figure-{number}", frames_folder(posixpath.basename(page)) + "/"
    if "still" in figure:
        return (
            f'<div class="mg-waiting" data-news="{escape(folder)}figures.json">'
            '<p role="status">This figure is being drawn, and will come alive by itself.</p>'
            f'<img src="data:image/png;base64,{figure["still"]}" alt="{escape(figure["alt"])}" '
            f'width="{figure["width"]}"></div>'
        )
    if "live" in figure:
        return live.markup(figure["live"])
    parts, figure = [], {**figure, "readouts": [*map(typeset, figure["readouts"])]}
    if figure["controls"]:
        rows = (_control(c, f"{name}-{i}") for i, c in enumerate(figure["controls"]))
        data = {key: figure[key] for key in ("controls", "files", "frames", "readouts")}
        inert = json.dumps({**data, "folder": folder}, separators=(",", ":")).replace(
            "<", r"\u003c"
        )
        parts.append(f'<div class="mg-controls">{"".join(rows)}</div>')
        parts.append(f'<script type="application/json">{inert}</script>')

    parts.append(f'<div class="mg-panels" role="img" aria-label="{escape(figure["alt"])}">')
    for panel, file in zip(figure["panels"], figure["frames"][figure["start"]], strict=True):
        parts.append(
            f'<img src="{escape(folder + figure["files"][file])}" alt="" loading="lazy" '
            f'width="{panel["width"]}" height="{panel["height"]}" '
            f'style="--inches: {panel["inches"]:g}">'
        )
    parts.append('</div><p class="mg-late" role="status"></p>' if figure["controls"] else "</div>")

    if any(figure["readouts"]):
        # Unseen copies of the biggest readouts hold the space, so nothing below moves.
        biggest = sorted(set(figure["readouts"]), key=lambda text: (len(text), text))[-3:]
        biggest.append(max(figure["readouts"], key=lambda text: text.count("\n")))
        spacers = "".join(f'<p aria-hidden="true">{escape(text)}</p>' for text in biggest)
        current = f'<p aria-live="polite">{escape(figure["readouts"][figure["start"]])}</p>'
        parts.append(f'<div class="mg-readout">{current}{spacers}</div>')
    return "".join(parts)


def typeset(readout: str) -> str:
    """Numbers as the prose writes them, and never broken across two lines of a phone."""
    readout = re.sub(r"(?<![\w.])\d[\d.]*e[+-]\d+", lambda x: style.number(float(x[0]), 3), readout)
    readout = re.sub(r"(?<!\w)-(?=\d)", "−", readout)
    return re.sub(" ([×=]) ", "\xa0\\1\xa0", readout)


def _control(control: dict[str, Any], name: str) -> str:
    label, start = escape(control["label"]), control["start"]
    texts = [escape(text) for text in control["texts"]]
    # Without autocomplete="off", a browser restores old positions beside the first picture.
    if control["kind"] == "choice":
        options = "".join(
            f'<label><input type="radio" name="{name}" value="{i}" autocomplete="off"'
            f"{' checked' if i == start else ''}><span>{text}</span></label>"
            for i, text in enumerate(texts)
        )
        return (
            f'<div class="mg-control" role="radiogroup" aria-labelledby="{name}">'
            f'<span class="mg-label" id="{name}">{label}</span>'
            f'<div class="mg-options">{options}</div></div>'
        )
    play = f'<button type="button" class="mg-play" aria-label="Play {label}" aria-pressed="false">'
    stops = "".join(f'<option value="{i}"></option>' for i in range(len(texts)))
    return (
        f'<div class="mg-control"><label class="mg-label" for="{name}">{label}</label>'
        f'<div class="mg-track">{play + "</button>" if control["kind"] == "play" else ""}'
        f'<input type="range" id="{name}" min="0" max="{len(texts) - 1}" value="{start}" '
        f'aria-valuetext="{texts[start]}" list="{name}-stops" autocomplete="off">'
        f'<datalist id="{name}-stops">{stops}</datalist></div>'
        f'<span class="mg-value" aria-hidden="true"><span>{texts[start]}</span>'
        f"{''.join(f'<span>{text}</span>' for text in texts)}</span></div>"
    )
