"""`tepal app`."""

import secrets
import shutil
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tepal.cli.terminal import tell
from tepal.errors import InputError
from tepal.mentions import spelling
from tepal.paths import expanded

_USUAL_PORT = 8100


def _open(url: str, private: Path) -> None:
    """By way of a file, since other users can read a browser's command line."""
    page = private / "open.html"
    page.write_text(
        f'<meta http-equiv="refresh" content="0;url={url}"><a href="{url}">tepal</a>', "utf-8"
    )
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()


def app(
    folder: Annotated[Path, Argument(metavar="[FOLDER]", help="Where the runs are kept.")] = Path(
        "tepal-runs"
    ),
    port: Annotated[
        int | None, Option(min=0, max=65_535, help=f"[default: {_USUAL_PORT}, or any free one]")
    ] = None,
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
) -> None:
    """Do the whole job in a browser."""
    from tepal.app.controls import as_control
    from tepal.app.routes import create_app
    from tepal.app.runs import runs_in
    from tepal.app.tables import Drafts
    from tepal.io.atomic import new_draft, writing
    from tepal.serve.server import access_for, listen, prepare

    if (folder := expanded(folder).resolve()).is_file():
        raise InputError(
            f"{folder} is a file. Give a folder for the runs, and drop the table on the page."
        )
    try:
        listener = listen("127.0.0.1", _USUAL_PORT if port is None else port)
    except InputError:
        if port is not None:
            raise
        listener = listen("127.0.0.1", 0)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (private := new_draft(folder)).mkdir(mode=0o700)
    tempfile.tempdir = str(private)  # so that no upload is spooled outside the folder
    access = access_for("127.0.0.1", secrets.token_urlsafe(24))
    server = prepare(create_app(folder, Drafts(private), access))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/#token={access.token}"
    print(f"tepal is at {url}", flush=True)
    tell(f"Runs are kept in {folder}. Press Ctrl-C to stop.")
    if not no_open:
        _open(url, private)
    try:
        with listener, spelling(as_control):
            server.run([listener])
    finally:
        shutil.rmtree(private, ignore_errors=True)
        if going := [run.folder.name for run in runs_in(folder) if run.state == "running"]:
            tell(f"Still running, and will finish alone: {', '.join(going)}.")
