"""The offline report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tepal.run.result import Exploration


def render_report(run: "Exploration") -> str:
    """One HTML page that needs no network."""
    from tepal.report.page import render_page

    return render_page(run)
