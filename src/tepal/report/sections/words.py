"""The words of each text, and the options of each list, that go with each class."""

from collections.abc import Iterator, Sequence

from tepal.record.profile import DataProfile, TellingWord, WordSummary
from tepal.report.blocks import Block, Cell, TableBlock, TextBlock
from tepal.report.wording import class_cell, joined, when
from tepal.wording import counted, quoted

_MOST_COLUMNS = 6


def _share(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _cell(found: TellingWord) -> Cell:
    return Cell(found.word, note=f"{_share(found.share)}\xa0/\xa0{_share(found.elsewhere)}")


def _block(name: str, found: WordSummary, classes: Sequence[str]) -> Block:
    noun = "option" if found.is_list else "word"
    title = f"Telling {noun}s in {quoted(name)}"
    known = f"It has {counted(found.words, noun)}{when(not found.is_list, ' that recur')}."
    if not any(found.telling.values()):
        return TextBlock(title, [f"{known} None goes with a class beyond chance."])
    most = max(map(len, found.telling.values()))
    return TableBlock(
        title,
        f"{known} These go with a class beyond chance, the clearest first. Under each is the "
        "share of that class's rows that have it, and then of the other rows.",
        ["Class", *(f"{noun.capitalize()} {at + 1}" for at in range(most))],
        [
            [class_cell(classes, code), *map(_cell, own), *[Cell("")] * (most - len(own))]
            for code, own in found.telling.items()
        ],
        sortable=False,
        footnote=joined(
            "These are counts in the table, and not the weights of a model.",
            when(
                len(found.telling) < len(classes),
                f"Shows the {len(found.telling)} largest classes.",
            ),
        ),
    )


def word_blocks(profile: DataProfile, classes: Sequence[str]) -> Iterator[Block]:
    ranked = sorted(profile.inputs, key=lambda each: -each.separation)
    worded = [(it.name, it.values) for it in ranked if isinstance(it.values, WordSummary)]
    return (_block(name, found, classes) for name, found in worded[:_MOST_COLUMNS])
