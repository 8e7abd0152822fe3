"""Open a report in Chromium and watch what it does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page

# Scrolls to each visible chart in turn, and gives the titles of those that drew no data.
_DRAW = """async (selector) => {
  const empty = [];
  for (const plot of document.querySelectorAll(`${selector} .plot`)) {
    if (!plot.clientWidth) continue;
    plot.scrollIntoView();
    const patience = Date.now() + 20000;
    while (!("drawn" in plot.dataset) && Date.now() < patience) {
      await new Promise((resume) => setTimeout(resume, 5));
    }
    const marks = [...plot.querySelectorAll(".role-mark > *")].map((mark) => mark.getBBox());
    if (!marks.some((box) => box.width || box.height) || plot.innerHTML.includes("NaN")) {
      empty.push(plot.closest("figure").querySelector("h3").textContent);
    }
  }
  return empty;
}"""


@contextmanager
def viewing(browser: Browser, html: str, folder: Path, **options: object) -> Iterator[Page]:
    """Fails on any console warning, script error or request."""
    path, faults = folder / "report.html", []
    path.write_text(html, encoding="utf-8")
    page = browser.new_page(**options)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "request",
        lambda it: it.url.startswith((path.as_uri(), "blob:")) or faults.append(it.url),
    )
    page.goto(path.as_uri())
    try:
        yield page
    finally:
        page.close()
    assert faults == []


def empty_charts(page: Page, within: str = "main") -> list[str]:
    assert page.locator(f"{within} .plot:visible").count()
    return page.evaluate(_DRAW, within)


def card(page: Page, title: str) -> Locator:
    return page.locator(".card:visible").filter(has=page.get_by_role("heading", name=title))


def cells(table: Locator) -> list[list[str]]:
    rows = table.locator("tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(it => it.textContent))")


def drawn_texts(page: Page, title: str) -> list[str]:
    """The numbers and labels on the marks of a figure's first panel."""
    plot = card(page, title).locator(".plot").first
    plot.scroll_into_view_if_needed()
    plot.locator("svg").wait_for()
    return plot.locator(".role-mark text").all_text_contents()


def overflows(page: Page) -> bool:
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
