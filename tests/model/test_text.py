"""Free text, from training to the export."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from support.examples import command, reviews

import tepal
from tepal.model.export import named_graph

NEW = reviews(200, seed=1)


@pytest.fixture(scope="module")
def run():
    frame = reviews(500)
    frame.loc[:3, "review"] = [f"xylophonist qwertzu {it} zzz" for it in "abcd"]
    return tepal.compare(frame, "label", effort="quick")


def test_text_and_the_other_columns_are_combined(run):
    assert run.to_json()["kinds"] == {"review": "text", "travel": "list", "price": "number"}
    alone = tepal.compare(reviews(500)[["review", "label"]], "label", effort="quick").model
    with_text_alone = alone.evaluate(NEW)["accuracy"]
    assert run.model.evaluate(NEW)["accuracy"] > with_text_alone + 0.03 > 0.7


@pytest.mark.parametrize("family", ["text_linear", "lightgbm"])
@pytest.mark.parametrize(
    ("words", "space"),
    [
        (["хорошо", "плохо", "это", "было", "очень"], " "),
        (["很好", "太差", "这个", "东西", "真的"], ""),
    ],
)
def test_any_script(words, space, family):
    random, labels = np.random.default_rng(0), np.arange(150) % 2
    texts = [
        space.join(random.permutation([words[it], *random.choice(words[2:], 5)])) for it in labels
    ]
    run = tepal.compare(
        {"text": texts, "y": labels}, models=family, effort="quick", diagnostics=False
    )
    assert run.model.predict(
        {"text": [space.join([words[2], it]) for it in words[:2]]}
    ).tolist() == [0, 1]


def test_words_that_tell_nothing_score_as_guessing():
    frame = reviews(300)[["review"]].assign(y=np.random.default_rng(3).permutation(300) % 2)
    run = tepal.compare(frame, "y", effort="quick", diagnostics=False)
    assert run.expected["accuracy"]["value"] < 0.56
    assert "no_signal" in {finding.kind for finding in run.findings}


def test_the_model_keeps_no_word_of_fewer_than_five_rows(run, tmp_path):
    with zipfile.ZipFile(run.model.save(tmp_path)) as file:
        saved = b"".join(map(file.read, file.namelist()))
    assert b"splendid" in saved
    assert not re.search(b"xylo|qwert", saved + named_graph(run.model).SerializeToString())


def test_the_report_gives_the_telling_words(run, tmp_path):
    page = (run.save(tmp_path / "run") / "report.html").read_text("utf-8")
    rows = page.split("Telling words in", 1)[1].split("<tr>")[2:4]
    bad, good = (set(re.findall(r"(\w+) <small>", row)[:3]) for row in rows)
    assert (bad, good) == ({"dreadful", "awful", "poor"}, {"splendid", "lovely", "great"})


def test_notes_say_what_the_model_could_not_use(run):
    row = {"review": "ЖЖЖ", "travel": "Bus;Yak", "price": 0}
    assert run.model.answer(row).notes == [
        [
            "Column 'review' has no word that the model knows.",
            "Column 'travel' has a value not seen in training: 'Bus;Yak'.",
        ]
    ]


def test_a_file_of_one_text_column_needs_no_quotes_and_no_training_library(tmp_path):
    tepal.compare(reviews(300)[["review", "label"]], "label", models="text_linear").model.save(
        tmp_path
    )
    texts = ["splendid, lovely; great", "", "Total: dreadful and awful and poor"]
    (tmp_path / "new.csv").write_text("\n".join(["review", *texts]))
    lines = command("predict", tmp_path, tmp_path / "new.csv").stdout.splitlines()
    assert (len(lines), ",good," in lines[1], ",bad," in lines[3]) == (4, True, True)
    program = (
        f"import sys, tepal; tepal.load({str(tmp_path)!r}).predict({{'review': 'lovely'}}); "
        "print({'scipy', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_the_export_runs_with_the_step_that_the_manual_gives(run):
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text("utf-8")
    names = {}
    exec(
        next(it for it in re.findall(r"```python\n(.*?)```", manual, re.S) if "def terms" in it),
        names,
    )
    rows = NEW[:40].copy()
    rows.loc[:2, "review"] = ["", "ＳＰＬＥＮＤＩＤ!! 很好 a1b2 " + "x" * 50, "qqq"]
    rows.loc[3, "travel"] = ""
    feed = {
        "review": names["padded"]([names["terms"](text) for text in rows["review"]]),
        "travel": names["padded"]([text.split(";") for text in rows["travel"]]),
        "price": rows[["price"]].to_numpy(),
    }
    session = onnxruntime.InferenceSession(named_graph(run.model).SerializeToString())
    np.testing.assert_allclose(session.run(None, feed)[1], run.model.predict_proba(rows), atol=1e-5)
    assert "NFKC" in json.loads(session.get_modelmeta().custom_metadata_map["conventions"])["text"]


def test_short_strings_count_if_they_have_structure():
    random, rows = np.random.default_rng(0), 400
    labels = random.integers(2, size=rows)

    def leaning(options):
        return np.array(options)[
            np.where(random.random(rows) < 0.6, labels, random.integers(3, size=rows))
        ]

    def numbers():
        return random.permutation(9000)[:rows]

    frame = pd.DataFrame(
        {
            "cabin": [
                f"{deck}{it}" for deck, it in zip(leaning(list("ACE")), numbers(), strict=True)
            ],
            "name": [
                f"{title}. N{it}"
                for title, it in zip(leaning(["Mr", "Mrs", "Dr"]), numbers(), strict=True)
            ],
            "permit": np.where(leaning([0, 1, 0]), [f"{it}-{it}" for it in numbers()], None),
            "ticket": [f"{random.choice(list('XYZ'))}{it}" for it in numbers()],
            "key": [random.bytes(8).hex() for _ in range(rows)],
            "file": [
                f"{('cat', 'dog')[label]}{it}.jpg"
                for label, it in zip(labels, numbers(), strict=True)
            ],
            "y": labels,
        }
    )
    assert tepal.explore(frame, "y").to_json()["kinds"] == dict.fromkeys(
        ["cabin", "name", "permit"], "text"
    )


def test_the_family_for_text_says_what_it_needs():
    with pytest.raises(tepal.InputError, match="needs a column of text"):
        tepal.compare(models="text_linear")
