"""A command's flags, made from the definition of the options."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tepal.mentions import as_flag
from tepal.options import as_share, default_of

# Any other option is typed as text, and the Python interface reads that.
_TYPED_AS: dict[Any, Any] = {
    bool: bool,
    int: int,
    int | None: int | None,
    float | None: float | None,
    Path | None: Path | None,
    list[str]: list[str] | None,
    list[str] | None: list[str] | None,
}


def _parameter(definition: Field[Any]) -> inspect.Parameter:
    facts, default = definition.metadata, default_of(definition)
    flag = Option(as_flag(definition.name), help=facts["help"], metavar=facts["metavar"])
    typed = str | None if facts["tidy"] is as_share else _TYPED_AS.get(definition.type, str | None)
    return inspect.Parameter(
        definition.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if default == [] else default,
        annotation=Annotated[typed, flag],
    )


def with_flags[Command: Callable[..., None]](
    definitions: Sequence[Field[Any]],
) -> Callable[[Command], Command]:
    """Stand these flags in the place of a command's `**options`."""

    def decorate(command: Command) -> Command:
        argument, *own, _ = inspect.signature(command).parameters.values()
        parameters = [argument, *map(_parameter, definitions), *own]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate
