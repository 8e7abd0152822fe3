"""What a page is made of. Sections build these, and the templates draw them. All text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

Spec = dict[str, Any]  # Vega-Lite
Width = Literal["full", "half", "third"]


@dataclass(frozen=True)
class Key:
    """An entry of a legend. The colour is the name of one in the stylesheet."""

    label: str
    colour: str
    shape: Literal["dot", "ring", "diamond", "bar", "tick"] = "dot"


@dataclass(frozen=True)
class Chart:
    kind: ClassVar[str] = "chart"
    title: str
    sentence: str
    panels: Sequence[Spec]
    by_class: bool = False  # shows the classes' legend
    keys: Sequence[Key] = ()
    width: Width = "full"
    panel_size: Literal["small", "medium", "large"] = "large"
    footnote: str = ""


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # makes it sort as a number
    is_number: bool = False
    note: str = ""
    badge: str = ""
    class_code: int | None = None
    span: tuple[float, float, float] | None = None  # low, value and high, from 0 to 1


@dataclass(frozen=True)
class TableBlock:
    kind: ClassVar[str] = "table"
    title: str
    sentence: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    width: Width = "full"
    sortable: bool = True
    scrolls: bool = False  # keeps a long table to a box
    footnote: str = ""
    name: str = ""  # its id in the page


@dataclass(frozen=True)
class TextBlock:
    kind: ClassVar[str] = "text"
    title: str = ""
    paragraphs: Sequence[str] = ()
    manual: str = ""  # tepal's own prose, in which backticks mark code
    items: Sequence[str] = ()
    facts: Sequence[tuple[str, str]] = ()
    commands: Sequence[tuple[str, str]] = ()  # what it does, and the command
    width: Width = "full"


@dataclass(frozen=True)
class ThresholdSlider:
    kind: ClassVar[str] = "slider"
    title: str
    sentence: str
    curve: dict[str, Any]  # as `threshold.js` takes it
    footnote: str = ""


@dataclass(frozen=True)
class Choice:
    label: str
    blocks: Sequence[Block]
    group: str = ""


@dataclass(frozen=True)
class Switch:
    """Shows one choice at a time. Switches with the same label move together."""

    kind: ClassVar[str] = "switch"
    label: str
    choices: Sequence[Choice]
    selected: int = 0
    name: str = ""


Block = Chart | TableBlock | TextBlock | ThresholdSlider | Switch


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    intro: str
    blocks: Sequence[Block]


def switch(label: str, choices: Sequence[Choice], selected: int = 0, name: str = "") -> list[Block]:
    """With nothing to choose between, only the blocks."""
    if len(choices) > 1:
        return [Switch(label, choices, selected, name)]
    return [block for choice in choices for block in choice.blocks]


def missing(title: str, reason: object, width: Width = "full") -> TextBlock:
    return TextBlock(title, [f"Not available: {reason}."], width=width)
