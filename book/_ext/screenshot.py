"""Photograph a built page in readable slices, and each figure at both ends of each control."""

from __future__ import annotations

import argparse
import io
import sys
from pathlib import Path

from bookkit.browser import NO_BROWSER, PAGE_BUDGET, Visit, find_chromium, positions
from PIL import Image
from playwright.sync_api import sync_playwright

VIEWS = ("desktop", "phone", "desktop-dark", "phone-dark", "figures")
SLICE_HEIGHT = 1400  # pixels of the page
PHONE_COLUMNS = 4
NO_STICKY_HEADER = ".bd-header-article, #pst-back-to-top { visibility: hidden !important }"


def sheet(shots: list[bytes], columns: int) -> Image.Image:
    """Pictures in a grid, on grey."""
    images = [Image.open(io.BytesIO(shot)) for shot in shots]
    width, height = (max(image.size[axis] for image in images) + 16 for axis in (0, 1))
    rows = -(-len(images) // columns)
    grid = Image.new("RGB", (width * min(columns, len(images)), height * rows), "#888")
    for i, image in enumerate(images):
        grid.paste(image, (i % columns * width + 8, i // columns * height + 8))
    return grid


def page_slices(visit: Visit, columns: int) -> list[Image.Image]:
    page = visit.page
    width, height = page.evaluate("[innerWidth, document.documentElement.scrollHeight]")
    shots = [
        page.screenshot(
            full_page=True,
            scale="css",
            clip={"x": 0, "y": top, "width": width, "height": min(SLICE_HEIGHT, height - top)},
        )
        for top in range(0, height, SLICE_HEIGHT)
    ]
    return [sheet(shots[i : i + columns], columns) for i in range(0, len(shots), columns)]


def figure_sheets(visit: Visit) -> list[Image.Image]:
    """A sheet for each figure: a row for each control, with its two ends side by side."""
    visit.page.add_style_tag(content=NO_STICKY_HEADER)
    sheets = []
    for figure in visit.page.locator(".mg-figure").all():
        shots = []
        for control in figure.locator(":scope > .mg-controls .mg-control").all():
            start, count = positions(control)
            for end in (0, count - 1):
                visit.move(control, end)
                shots.append(figure.screenshot())
            visit.move(control, start)
        sheets.append(sheet(shots or [figure.screenshot()], 2))
    return sheets


def problems(visit: Visit) -> list[str]:
    found = [f"script error: {error}" for error in visit.errors]
    found += [f"outside request: {url}" for url in visit.outside_requests]
    found += [f"bad maths: {formula}" for formula in visit.bad_maths()]
    if visit.overflow():
        found.append(f"scrolls sideways by {visit.overflow()} px")
    if visit.weight() > PAGE_BUDGET:
        found.append(f"heavier than {PAGE_BUDGET / 1e6} MB")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path, help="a built .html file")
    parser.add_argument("--out", type=Path, default=Path("_build/screenshots"), metavar="DIR")
    parser.add_argument(
        "--views", nargs="+", choices=VIEWS, default=["desktop", "phone", "figures"]
    )
    parser.add_argument("--unfold", action="store_true", help="open folded code and answers")
    options = parser.parse_args()
    if options.page.suffix != ".html" or not options.page.is_file():
        parser.error(f"{options.page} is not a built page. Run build.py, and pass the .html file.")
    chromium = find_chromium() or sys.exit(f"Cannot take screenshots: {NO_BROWSER}.")
    options.out.mkdir(parents=True, exist_ok=True)

    status = 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for view in options.views:
            screen = "phone" if view.startswith("phone") else "desktop"
            visit = Visit(browser, options.page, screen, dark=view.endswith("dark"))
            if options.unfold:
                folds = visit.page.locator("article details")
                folds.evaluate_all("all => all.forEach(fold => { fold.open = true; })")
            found = problems(visit)
            print(f"{view}: {visit.weight() / 1e6:.2f} MB", *found, sep="\n  PROBLEM ")
            status |= bool(found)

            columns = PHONE_COLUMNS if screen == "phone" else 1
            images = figure_sheets(visit) if view == "figures" else page_slices(visit, columns)
            for old in options.out.glob(f"{options.page.stem}-{view}-[0-9]*.png"):
                old.unlink()
            for number, image in enumerate(images, 1):
                path = options.out / f"{options.page.stem}-{view}-{number}.png"
                image.save(path, compress_level=1)
                print(f"  {path}")
            visit.page.close()
    return status


if __name__ == "__main__":
    sys.exit(main())
