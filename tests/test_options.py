"""Every interface offers the options of the one definition, with the same defaults."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.examples import command

import tepal
from tepal.options import (
    ExecutionOptions,
    RunOptions,
    TableOptions,
    as_share,
    default_of,
    flags_of,
    parse_study,
)

DOCS = Path(__file__).parents[1] / "docs"
DEFAULTS = {
    each.name: None if default_of(each) == [] else default_of(each)
    for kind in (TableOptions, RunOptions, ExecutionOptions)
    for each in fields(kind)
}
FLAGS = {each.name for each in flags_of(TableOptions, RunOptions, ExecutionOptions)}
ONLY_IN_PYTHON = {"diagnostics", "progress", "on_event", "cancel", "started"}


def keywords(function):
    _, *parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.name not in ONLY_IN_PYTHON}


def flags(name):
    listed = re.findall(r"^  --([\w-]+)", command(name, "--help").stdout, re.M)
    return {flag.replace("-", "_") for flag in listed} - {"open"}


def test_compare_takes_every_option():
    assert keywords(tepal.compare) == DEFAULTS
    assert flags("compare") == FLAGS


@pytest.mark.parametrize("name", ["explore", "study"])
def test_a_command_and_its_function_take_the_same_options(name):
    own = keywords(getattr(tepal, name))
    tables = {"data": None} if name == "study" else {}  # which the others take as an argument
    assert own.items() <= (DEFAULTS | tables).items()
    assert flags(name) == own.keys() & {*FLAGS, *tables}


def test_the_classifier_takes_every_flag_that_is_not_about_files():
    names = {"random_state": "seed", "n_jobs": "jobs"}
    own = {names.get(it, it): value for it, value in tepal.TepalClassifier().get_params().items()}
    wanted = FLAGS - {
        "target",
        "sheet",
        "encoding",
        "header",
        "test",
        "id",
        "out",
        "overwrite",
        "copy_table",
    }
    assert own == {name: DEFAULTS[name] for name in wanted} | {"diagnostics": False}


@pytest.mark.parametrize(
    "function", [tepal.compare, tepal.explore, tepal.study, tepal.TepalClassifier]
)
def test_every_keyword_is_in_its_docstring(function):
    described = ", ".join(re.findall(r"^(\w[\w, ]*) : ", inspect.getdoc(function), re.M))
    assert set(inspect.signature(function).parameters) <= set(described.split(", "))


def test_the_manual_names_every_flag_and_key():
    commands, files = ((DOCS / it).read_text("utf-8") for it in ("commands.md", "study-files.md"))
    assert [it for it in FLAGS if f"`--{it.replace('_', '-')}" not in commands] == []
    assert [
        it.name for it in fields(TableOptions) + fields(RunOptions) if f"`{it.name}`" not in files
    ] == []


def test_a_message_names_the_keyword_in_python_and_the_flag_in_the_terminal():
    with pytest.raises(tepal.InputError, match=r"^`time_limit` cannot be"):
        tepal.compare(time_limit=-1)
    assert "Error: --time-limit cannot be" in command("compare", "--time-limit", "-1").stderr
    table = tepal.explore()
    assert '`outliers="drop"` leaves them out' in table.findings[-1].message
    assert "--outliers drop leaves them out" in table.to_json()["findings"][-1]["message"]


def test_no_message_outside_the_commands_spells_a_flag_itself():
    source = Path(tepal.__file__).parent
    pattern = re.compile(rf"(?<![`\w-])--({'|'.join(it.replace('_', '-') for it in FLAGS)})\b")
    others = (
        it for it in source.rglob("*.py") if "cli" not in it.parts and it.name != "options.py"
    )
    assert [path.name for path in others if pattern.search(path.read_text("utf-8"))] == []


ANYTHING = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.sampled_from([each.name for each in fields(RunOptions)]), ANYTHING)
def test_any_value_is_taken_or_refused_by_its_key(key, value):
    try:
        taken = getattr(parse_study({"runs": [{key: value}]}).runs[0], key)
    except tepal.InputError as error:
        assert key in str(error)
    else:
        assert taken in (value, str(value), as_share(value)) or key == "metric"
