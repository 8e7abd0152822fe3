"""The commands that hand a model to other people and programs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tepal
from tepal.cli.predict import Overwrite
from tepal.cli.terminal import tell
from tepal.mentions import as_keyword, spelling
from tepal.paths import expanded

if TYPE_CHECKING:
    from tepal.model.predictor import Model

_MODEL_HELP = "A model.tepal file, or the folder that holds it."


def serve(
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help=f"{_MODEL_HELP} Without one, Iris.")
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None, Option(envvar="TEPAL_TOKEN", help="A secret that requests must carry.")
    ] = None,
    pictures: Annotated[
        Path | None, Option(metavar="DIR", help="A folder of images, each named for its class.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A proxy's name. Needs a token.")
    ] = None,
) -> None:
    """Put a model behind an API and a web page."""
    from tepal.serve.app import create_app
    from tepal.serve.server import access_for, as_host, listen, prepare

    with listen(host, port) as listener:  # first, so that a port in use costs no training
        address, port = listener.getsockname()[:2]
        access = access_for(address, token, allow_host or ())
        served = tepal.load(model) if model else _iris_model()
        server = prepare(create_app(served, access, _pictures(pictures, served)))
        url = f"http://{as_host(address)}:{port}"
        print(f"Serving on {url}", flush=True)
        if access.token and not token:
            print(f"Token: {access.token}\nPage: {url}/#token={access.token}", flush=True)
        print("The API is described at /docs. Press Ctrl-C to stop.", file=sys.stderr)
        with spelling(as_keyword):  # a request has parameters, not flags
            server.run([listener])


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help=_MODEL_HELP)],
    onnx: Annotated[Path, Option(metavar="FILE", help="The ONNX file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a model as one ONNX graph, preparation included."""
    from tepal.io.atomic import replacing
    from tepal.model.export import is_export, named_graph
    from tepal.model.manifest import rows_warning
    from tepal.store.folder import check_replaceable

    saved, path = tepal.load(model), expanded(onnx)
    check_replaceable(path, [expanded(model)], is_allowed=lambda: overwrite or is_export(path))
    with replacing(path) as file:
        file.write(named_graph(saved).SerializeToString())
    tell(f"Wrote {onnx}")
    if saved.manifest.holds_rows:
        tell(f"Warning: {rows_warning(saved.manifest.holds_rows)}")


def _iris_model() -> Model:
    from tepal.cli.display import progress_bar
    from tepal.execution.processes import stop_idle

    with progress_bar() as on_event:
        model = tepal.compare(on_event=on_event, diagnostics=False).model
    stop_idle()
    return model


def _pictures(folder: Path | None, model: Model) -> dict[int, Path]:
    from tepal.serve.pictures import find_pictures
    from tepal.wording import named

    if folder is None:
        return {}
    classes = model.schema.classes
    found = find_pictures(expanded(folder), classes)
    if absent := [label for at, label in enumerate(classes) if at not in found]:
        tell(f"Warning: {folder} has no picture of {named(absent)}.")
    return found
