"""Choose the inputs: screen the typed columns, look for structure, and audit what is left."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from tepal.data import screen
from tepal.data.audit import Audit, audit_columns, screen_columns
from tepal.data.kinds.typed import TypedColumn
from tepal.data.short_strings import as_structured
from tepal.data.structure.detect import Structure
from tepal.data.structure.evidence import Rows
from tepal.data.target import Classes

_NO_EVIDENCE = (screen.EMPTY, screen.CONSTANT, screen.FREE_TEXT, *screen.CLASS_COPIES)
_TOO_VARIED = (screen.IDENTIFIER, screen.TOO_MANY_LEVELS)
_GUESSES = (*_TOO_VARIED, screen.ROW_NUMBER, screen.FREE_TEXT)

FindStructure = Callable[[list[TypedColumn], Rows], Structure]  # from the evidence and the inputs


@dataclass(frozen=True)
class Standing:
    """What the table and the options say of columns, by name."""

    kept: set[str]
    typed: Collection[str]  # whoever gives a column's kind means it to be used
    index: Collection[str]
    unnamed_first: str | None
    needs_an_input: bool  # as an estimator does, which must fit whatever it gets


def choose_inputs(
    offered: Sequence[TypedColumn], classes: Classes, standing: Standing, find: FindStructure
) -> tuple[Audit, Structure]:
    reasons = {
        name: why
        for name, why in screen_columns(offered, classes.labels, standing.unnamed_first).items()
        if not (name in standing.typed and why in _GUESSES)
    }
    reasons |= {it.name: screen.INDEX for it in offered if it.name in standing.index}
    is_bare = standing.needs_an_input and len(reasons) == len(offered)
    kept = set(reasons) if is_bare else standing.kept

    varied = [it for it in offered if reasons.get(it.name) in _TOO_VARIED and it.name not in kept]
    texts = {it.name: text for it in varied if (text := as_structured(it, classes.labels))}
    reasons = {name: why for name, why in reasons.items() if name not in texts}
    # A name's stem is looked for in the strings, so those stay the evidence.
    evidence = [it for it in offered if reasons.get(it.name) not in _NO_EVIDENCE]
    offered = [texts.get(it.name, it) for it in offered]

    inputs = [it for it in offered if it.name not in reasons.keys() - kept]
    structure = find(evidence, Rows.of(inputs, classes.labels)) if inputs else Structure()
    if (names := {it.name for it in inputs}) - structure.left_out.keys():
        reasons |= {name: why for name, why in structure.left_out.items() if name in names}
    return audit_columns(offered, classes, reasons, keep=kept, steering=structure.column), structure
