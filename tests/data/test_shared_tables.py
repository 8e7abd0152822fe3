"""Public files as people download them, and small tables on which similar tools have failed."""

import numpy as np
import pytest
from support.made_up import EXPECTED, PUBLISHED, SHARED, inputs, needs_shared, said

from tepal import InputError
from tepal.data.load import load_dataset

pytestmark = needs_shared

# The list calls these a judgement. Dates, ordinary categories and text are inputs.
KEPT_BY_CHOICE = {"penguins_raw.csv": {"studyName", "Date Egg", "Comments"}}
# More than one column could be the class, so tepal must ask.
AMBIGUOUS = {"seaborn_titanic.csv", "german.data"}


def case(name, target, **options):
    return load_dataset(SHARED / "cases" / f"{name}.csv", target=target, **options)


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda it: it["file"])
def test_a_published_file_reads_as_expected(expected):
    dataset = load_dataset(PUBLISHED / expected["file"], target=expected["target_position"])
    kept = KEPT_BY_CHOICE.get(expected["file"], set())
    assert dataset.values.shape == (int(expected["rows"]), int(expected["features"]) + len(kept))
    assert len(dataset.schema.layout) == int(expected["columns"])
    assert len(dataset.schema.classes) == int(expected["classes"])
    assert set(dataset.dropped) == set(filter(None, expected["not_features"].split("|"))) - kept
    assert dataset.schema.target == (expected["target"] or f"column {expected['target_position']}")
    assert dataset.group is None


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda it: it["file"])
def test_the_class_of_a_published_file_is_found_unless_it_is_ambiguous(expected):
    if expected["file"] in AMBIGUOUS:
        name = expected["target"] or f"column {expected['target_position']}"
        with pytest.raises(InputError, match=f"evidently the class.*'{name}'"):
            load_dataset(PUBLISHED / expected["file"])
    else:
        schema = load_dataset(PUBLISHED / expected["file"]).schema
        assert schema.layout.index(schema.target) + 1 == int(expected["target_position"])


@pytest.mark.parametrize(
    ("name", "target", "kind", "words"),
    [
        ("rare_class", "wood", "rare_class", "'yew' has 1 row"),
        ("blank_target", "wood", "no_class", "9 of 90 rows have no class"),
        ("infinite_values", "wood", "infinite", "'ratio' has 3 infinite values"),
        ("row_id", "wood", "identifier", "'Id' and 'crate_code' look like identifiers"),
        ("answer_in_column", "state", "class_copy", "'sent_to' is the class under other names"),
        ("question_marks", "wood", "gap_marks", "6 '?' cells in 'length'"),
        ("tiny", "wood", "tiny_table", "unreliable"),
    ],
)
def test_the_audit_says_what_it_saw(name, target, kind, words):
    assert words in said(case(name, target), kind)


def test_rows_and_inputs_of_the_cases():
    assert np.bincount(case("blank_target", "wood").labels).tolist() == [27, 27, 27]
    assert inputs(case("row_id", "wood")) == ["length", "weight"]
    assert len(set(inputs(case("odd_names", "grade / batch")))) == 9
    assert not case("pure_noise", "toss").dropped


def test_a_measurement_is_no_class():
    with pytest.raises(InputError, match=r"79 different values in 80 rows .* measurement"):
        case("measured_target", "price")
