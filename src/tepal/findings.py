"""What a run saw in a table or its results, and what it did about it."""

from dataclasses import dataclass, replace
from typing import Literal

from tepal.mentions import Style, spell

# fmt: off
FindingKind = Literal[
    # Reading the file
    "blank_rows", "encoding", "footer_rows", "formulas", "header", "repeated_names", "row_names",
    "row_weights", "sheet", "short_rows", "table_changed", "title_rows", "units_row",
    # Typing the columns
    "codes", "date_spelling", "gap_marks", "gap_word_kept", "gaps", "infinite", "limits",
    "list", "number_spelling", "placeholder", "stray_words", "text", "tidied",
    # The class
    "no_class", "rare_class", "similar_classes", "small_class", "target", "tiny_table",
    # The audit
    "class_copy", "constant", "empty", "free_text", "identifier", "many_levels", "marks_class",
    "near_perfect", "outliers",
    # Validation
    "class_not_taught", "group", "no_group", "no_weight", "repeats", "row_order", "test",
    "test_overlap", "time",
    # Results
    "below_estimate", "dominant_class", "no_diagnostics", "no_signal", "not_saveable", "sampled",
    "stores_rows", "target_missed", "time_limit", "unavailable",
]
# fmt: on


@dataclass(frozen=True)
class Finding:
    """What was seen, what was done, and the option that changes it."""

    kind: FindingKind
    message: str
    serious: bool = False  # shown beside the verdict, and raised as a `TepalWarning`

    def spelled(self, style: Style | None = None) -> Finding:
        return replace(self, message=spell(self.message, style))
