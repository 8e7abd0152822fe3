"""Bundle the report's chart scripts when the package is built, so that no run has to."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import vl_convert
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VEGA_LITE = "6.4"


class ChartScripts(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = TemporaryDirectory()
        bundle = Path(self._folder.name, "vega.js")
        bundle.write_text(vl_convert.javascript_bundle(vl_version=VEGA_LITE), encoding="utf-8")
        # Beside `tepal`, not in it, so that an editable install gets the file too.
        build_data["force_include"][str(bundle)] = "tepal_charts/vega.js"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
