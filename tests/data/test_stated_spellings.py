import pytest

from tepal.data.load import load_dataset
from tepal.mentions import as_flag


@pytest.fixture
def doubtful(tmp_path):
    rows = [
        f'"{1 + n % 7},{234 + n}",0{1 + n % 8}/0{2 + n % 5}/2024,{"ab"[n % 2]}' for n in range(30)
    ]
    (tmp_path / "table.csv").write_text("\n".join(["size,day,label", *rows]))
    return tmp_path / "table.csv"


def test_a_doubtful_spelling_names_the_option_that_settles_it(doubtful):
    warnings = " ".join(
        each.spelled(as_flag).message for each in load_dataset(doubtful).findings if each.serious
    )
    assert "--decimal" in warnings
    assert "--dates" in warnings


@pytest.mark.parametrize(
    ("decimal", "dates", "first_row"),
    [("point", "day-first", [1234, 19754]), ("comma", "month-first", [1.234, 19724])],
)
def test_a_stated_spelling_is_used_without_a_warning(doubtful, decimal, dates, first_row):
    dataset = load_dataset(doubtful, decimal=decimal, dates=dates)
    assert dataset.values[0].tolist() == first_row
    assert not {"number_spelling", "date_spelling"} & {each.kind for each in dataset.findings}


def test_decimal_commas_between_spaces_are_not_separators(tmp_path):
    rows = [f"{n % 5},5 {n % 3},25 {n % 7},75 {'ab'[n % 2]}" for n in range(24)]
    (tmp_path / "table.txt").write_text("\n".join(rows))
    assert load_dataset(tmp_path / "table.txt", target=4).values[1].tolist() == [1.5, 1.25, 1.75]
