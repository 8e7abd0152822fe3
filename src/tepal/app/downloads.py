"""What a run gives through a link: its report, its model, the export and its tables."""

from urllib.parse import quote

from starlette.responses import HTMLResponse, Response

import tepal
from tepal.app.controls import as_control
from tepal.app.runs import SavedRun
from tepal.errors import InputError
from tepal.model.archive import FILE_NAME
from tepal.report.page import render_report
from tepal.store.files import CARD, REPORT
from tepal.store.record_file import RECORD, read_record

VIEW, EXPORT = "report", "model.onnx"
_FILES = (FILE_NAME, CARD, "hard_rows.csv", REPORT)
# The report brings its own scripts, so it gets an origin of its own, away from the token.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:; "
    "frame-ancestors 'none'"
)


def offered(run: SavedRun) -> list[str]:
    files = run.files
    view, export = [VIEW] * (RECORD in files or REPORT in files), [EXPORT] * (FILE_NAME in files)
    return [*view, *(name for name in _FILES if name in files), *export]


def download(run: SavedRun, name: str) -> Response:
    if name not in offered(run):
        raise InputError("This run has no such file.")
    if name == VIEW:
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        if RECORD in run.files:
            return HTMLResponse(render_report(read_record(run.folder), as_control), headers=headers)
        return HTMLResponse((run.folder / REPORT).read_bytes(), headers=headers)
    if name == EXPORT:
        from tepal.model.export import named_graph

        content = named_graph(tepal.load(run.folder)).SerializeToString()
    else:
        content = (run.folder / name).read_bytes()
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, headers=headers, media_type="application/octet-stream")
