"""Lists of what is built in."""

import shutil
import textwrap


def _paragraph(heading: str, text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print(
        heading,
        textwrap.fill(text, width, initial_indent="  ", subsequent_indent="  "),
        "",
        sep="\n",
    )


def models() -> None:
    """List the families of classifier, and how each works."""
    from tepal.families import ALL_FAMILIES, BASELINE, ENSEMBLES, FAMILIES

    for family in [*FAMILIES.values(), ALL_FAMILIES[BASELINE]]:
        _paragraph(f"{family.name}: {family.title}", family.description)
    for name, description in ENSEMBLES.items():
        _paragraph(f"{name}: An ensemble", description)


def list_studies() -> None:
    from tepal.studies.files import built_in, read_study

    for name, path in built_in().items():
        study = read_study(path)
        _paragraph(f"{name}: {study.title}", study.about.split("\n\n")[0])
    print("Run one with: tepal study NAME")
