"""The offline report."""

from html import escape

from tepal.run.result import Exploration
from tepal.run.summary import table_sentence


def render_report(run: Exploration) -> str:
    return f"<!doctype html><meta charset=utf-8><p>{escape(table_sentence(run))}"
