"""Times the first Check on a page, in Chromium. Name several built books to take them in turn."""

import statistics
import sys
import threading
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from runtime import ROOT
from tools import server

PAGE, ROUNDS = "book/05-by-value-by-tensor-by-global-norm.html", 5


def first_check(browser: Browser, url: str) -> float:
    """With nothing in the browser's cache."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(url + PAGE)
        box = page.locator("#exercise-5-1")
        box.scroll_into_view_if_needed()
        page.wait_for_timeout(1000)
        start = time.perf_counter()
        box.evaluate("""(box) => new Promise((resolve) => {
            new MutationObserver(() => box.dataset.outcome && resolve())
                .observe(box, { attributeFilter: ["data-outcome"] });
            box.querySelector("[data-do=check]").click();
        })""")
        assert box.get_attribute("data-outcome") == "failed"  # the starter's verdict
        return time.perf_counter() - start


def main(folders: list[Path]) -> None:
    sys.path.append(str(ROOT / "book" / "_ext"))
    from bookkit.browser import find_chromium

    books = [server.listen(folder, 0) for folder in folders]
    for book in books:
        threading.Thread(target=book.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        rounds = [[first_check(browser, book.url) for book in books] for _ in range(ROUNDS)]
    for folder, times in zip(folders, zip(*rounds)):
        print(f"{folder}: {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or [ROOT / "_build" / "html"])
