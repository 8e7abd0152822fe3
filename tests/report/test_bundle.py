"""The cache of the chart scripts."""

import tepal
from tepal.report import bundle, render_report


def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    cache = tmp_path / "vega.js"
    cache.write_text("cut sho")
    monkeypatch.setattr(bundle, "_cache_file", lambda: cache)
    script = bundle.vega_script()
    assert "vegaEmbed" in script
    assert cache.read_bytes().decode() == script
    assert list(tmp_path.iterdir()) == [cache]


def test_an_unwritable_cache_is_harmless(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(bundle, "_cache_file", lambda: tmp_path / "file" / "vega.js")
    assert "vegaEmbed" in bundle.vega_script()


def test_without_the_scripts_the_report_says_why_it_has_no_charts(monkeypatch):
    monkeypatch.setattr(bundle, "prefetch", lambda: None)
    monkeypatch.setattr(bundle, "vega_script", lambda: None)
    html = render_report(tepal.explore())
    assert "This report has no charts" in html
    assert "Summary statistics" in html
