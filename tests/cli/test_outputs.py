"""What the commands replace, what they print to a terminal, and files that were edited by hand."""

import json
import os
import re
import subprocess
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.examples import TEPAL, blobs, command, contents, mixed, not_on_windows, reviews

import tepal
from tepal.model.export import named_graph
from tepal.serve.app import create_app
from tepal.serve.guard import Access
from tepal.wording import shell_word


@pytest.fixture
def folder(tmp_path, iris_run):
    iris_run.save(tmp_path / "run")
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            ("predict", "run", "iris", "--output", f"out.{it}")
            for it in ("csv", "xlsx", "json", "parquet")
        ),
        ("export", "run", "--onnx", "out.onnx"),
    ],
    ids=lambda it: it[-1],
)
def test_only_an_earlier_output_is_replaced_unasked(folder, arguments):
    (target := folder / arguments[-1]).write_text("a,b\n1,mine\n")
    refused = command(*arguments, cwd=folder)
    assert (refused.returncode, "--overwrite" in refused.stderr) == (2, True)
    assert target.read_text() == "a,b\n1,mine\n"
    assert command(*arguments, "--overwrite", cwd=folder).returncode == 0
    assert command(*arguments, cwd=folder).returncode == 0


def test_the_input_and_a_runs_files_are_never_replaced(folder):
    command("predict", "run", "iris", "--output", "out.csv", cwd=folder)
    before = contents(folder / "run"), (folder / "out.csv").read_bytes()
    for arguments in (
        ("predict", "run", "out.csv", "--output", "./out.csv"),
        ("predict", "run", "iris", "--output", "run/leaderboard.csv"),
        ("export", "run", "--onnx", "run/report.html"),
    ):
        assert command(*arguments, "--overwrite", cwd=folder).returncode == 2
    assert (contents(folder / "run"), (folder / "out.csv").read_bytes()) == before


@not_on_windows
def test_no_escape_code_from_a_table_reaches_the_terminal(tmp_path):
    import pty

    def shown(*arguments):
        ours, theirs = pty.openpty()
        with subprocess.Popen([*TEPAL, *arguments], stdout=theirs, stderr=theirs, cwd=tmp_path):
            os.close(theirs)
            with os.fdopen(ours, "rb", 0) as terminal:
                parts = []
                with pytest.raises(OSError):  # which is how a terminal ends
                    while part := terminal.read(4096):
                        parts.append(part)
                    raise OSError
        return b"".join(parts).decode()

    evil = "\x1b]0;title\x07\x9b2J"
    frame = blobs(30).rename(columns={"x": f"x{evil}"}).replace("c0", f"c{evil}").assign(note=evil)
    frame.to_csv(tmp_path / (name := f"t{evil}.csv"), index=False)
    frame.assign(y=[evil, *frame["y"][1:]], label=evil).to_csv(tmp_path / "new.csv", index=False)
    for arguments in (
        ("compare", name, "--target", "label", "--models", "lda", "--out", "run"),
        ("compare", name, "--target", "absent"),
        ("compare", name, "--target", "label", "--positive", "absent"),
        ("predict", "run", "new.csv"),
        ("evaluate", "run", "new.csv"),
        ("evaluate", "run", name, "--json"),
    ):
        text = shown(*arguments)
        assert "title" in text
        assert not re.search("\x1b]|\x07|\x9b", text)


def test_next_steps_are_quoted_for_the_platforms_shells(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert list(map(shell_word, [r"runs\iris-1", r"my runs\R&D"])) == [
        r"runs\iris-1",
        r'"my runs\R&D"',
    ]


@pytest.fixture(scope="module")
def varied():
    frame = mixed().join(reviews(160)[["review", "travel"]])
    return tepal.compare(frame, "label", models="lda", diagnostics=False), frame[:20]


def places_in(value, path=()):
    keys = (
        value
        if isinstance(value, dict)
        else range(min(len(value), 9))
        if isinstance(value, list)
        else ()
    )
    return [place for key in keys for place in [(*path, key), *places_in(value[key], (*path, key))]]


@settings(max_examples=150)
@given(
    st.data(), st.sampled_from([None, -1, 10**9, 0.5, "x", "", True, [], [[]], ["x"], {}, "absent"])
)
def test_an_edited_manifest_works_or_is_called_damaged(varied, tmp_path_factory, data, value):
    run, rows = varied
    path = run.model.save(tmp_path_factory.getbasetemp())
    with zipfile.ZipFile(path) as file:
        manifest = holder = json.loads(file.read("manifest.json"))
    *way, key = data.draw(st.sampled_from(places_in(manifest)))
    for step in way:
        holder = holder[step]
    holder.pop(key) if value == "absent" else holder.__setitem__(key, value)
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("manifest.json", json.dumps(manifest))
        file.writestr("model.onnx", run.model.archive.graph)
    try:
        model = tepal.load(path)
    except tepal.InputError as error:
        assert re.search("damaged|newer", str(error))
        return
    named_graph(model), create_app(model, Access(None), {})
    try:
        assert len(model.predict(rows)) == 20
        model.evaluate(rows)
    except tepal.InputError as error:  # an edited name is simply another name
        assert re.search("lacks|no class|must be", str(error))


@pytest.mark.parametrize(
    "text",
    [
        'data = "iris"\nruns = [1]',
        'data = "iris\\u0000"',
        'data = "~nobody-at-all/t.csv"',
        'data = "iris"\nformat = "one"',
        'data = "iris"\n[[runs]]\nmodels = [{ family = "estimator" }]',
        'data = "iris"\n[[runs]]\nmodels = [{ family = "bagging", settings = { base = "x" } }]',
        'data = "iris"\n[[runs]]\nmodels = [{ family = "knn", settings = { k = 2024-01-31 } }]',
        'data = "iris"\n[[runs]]\nfolds = [[]]',
        'data = "iris"\ntype = { 1 = 2 }',
        "data = ",
    ],
)
def test_an_edited_study_is_never_called_a_fault_in_tepal(tmp_path, text):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(tepal.InputError):
        tepal.study(tmp_path / "study.toml")
