"""Tables of text: tepal beside a tuned TF-IDF logistic regression, and beside AutoGluon.

    python benchmarks/text.py CORPORA [unseen] [development] [large]

CORPORA is the `corpora` folder of NLTK's data, unpacked. Defaults were set on `development` alone.
"""

import argparse
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import tables
from harness import Split, print_table, require_shared
from peers import run_peer
from run_tepal import run_tepal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_union

CAP = 600  # seconds for AutoGluon


def _frame(rows: Iterable[tuple[str, str]], most: int | None = None) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=["text", "label"])
    frame = frame.assign(text=frame["text"].str.split().str.join(" "))
    frame = frame[frame["text"] != ""].drop_duplicates("text")
    frame = frame[frame.groupby("label")["label"].transform("size") >= 20]
    return frame.sample(min(most or len(frame), len(frame)), random_state=0)


def _read(file: Path) -> str:
    return file.read_text("latin-1")


def _by_file(files: Iterable[Path], most: int | None = None) -> pd.DataFrame:
    lines = ((line, file.name) for file in sorted(files) for line in _read(file).split("\n"))
    return _frame(((re.sub("</?(Pros|Cons)>", "", text), name) for text, name in lines), most)


def _genres(corpora: Path) -> pd.DataFrame:
    files = sorted(corpora.glob("brown/c[a-r][0-9][0-9]"))
    lines = ((line, file.name[:2]) for file in files for line in _read(file).split("\n"))
    return _frame(((re.sub(r"/\S+", "", text), genre) for text, genre in lines), 6000)


def _questions(corpora: Path) -> pd.DataFrame:
    lines = _read(corpora / "qc/train.txt").splitlines()
    return _frame((line.split(" ", 1)[1], line.split(":")[0]) for line in lines)


def _films(corpora: Path) -> pd.DataFrame:
    return _frame(
        (_read(it), it.parent.name) for it in sorted(corpora.glob("movie_reviews/*/*.txt"))
    )


def _chat(corpora: Path) -> pd.DataFrame:
    files = sorted(corpora.glob("nps_chat/*.xml"))
    posts = (post for file in files for post in ElementTree.parse(file).iter("Post"))
    return _frame((post.text or "", post.attrib["class"]) for post in posts)


def _products(corpora: Path) -> pd.DataFrame:
    """The sentences whose every opinion has one sign."""
    files = sorted(corpora.glob("product_reviews_[12]/*.txt"))
    lines = (line.partition("##") for file in files for line in _read(file).split("\n"))
    signed = ((text, set(re.findall(r"\[([+-])\d", marks))) for marks, _, text in lines)
    return _frame((text, "good" if "+" in it else "bad") for text, it in signed if len(it) == 1)


def _blogs(corpora: Path) -> pd.DataFrame:
    files = sorted(corpora.glob("knbc/corpus2/*.tsv"))
    lines = ((it, file.stem) for file in files for it in file.read_text("euc-jp").splitlines())
    return _frame((line.split("\t")[1], topic) for line, topic in lines if "\t" in line)


def _authors(corpora: Path) -> pd.DataFrame:
    """Lines of books, of which 100,000 are trained on."""
    files = sorted(corpora.glob("gutenberg/*.txt"))
    lines = ((line, file.stem.split("-")[0]) for file in files for line in _read(file).split("\n"))
    return _frame(((text, author) for text, author in lines if len(text) > 20), 166_667)


def splits_of(part: str, corpora: Path) -> list[Split]:
    makers = {
        "development": {
            "subjectivity": partial(_by_file, corpora.glob("subjectivity/*.5000")),
            "pros_cons": partial(_by_file, corpora.glob("pros_cons/Integrated*"), 1500),
            "genres": partial(_genres, corpora),
        },
        "unseen": {
            "product_reviews": partial(_products, corpora),
            "japanese_blogs": partial(_blogs, corpora),
            "film_sentences": partial(_by_file, corpora.glob("sentence_polarity/rt-*")),
            "film_reviews": partial(_films, corpora),
            "questions": partial(_questions, corpora),
            "chat": partial(_chat, corpora),
        },
        "large": {"authors": partial(_authors, corpora)},
    }
    return tables.made(f"text-{part}", makers[part])


def tuned_tfidf(split: Split) -> float:
    train, test = (pd.read_csv(it, keep_default_na=False) for it in (split.train, split.test))
    terms = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
    )
    column = train.columns.drop("label")[0]
    penalties = [1 / it for it in (0.3, 1, 3, 10, 30, 100)]
    search = GridSearchCV(LogisticRegression(max_iter=500), {"alpha": penalties})
    search.fit(terms.fit_transform(train[column]), train["label"])
    return float(search.score(terms.transform(test[column]), test["label"]))


def compare(split: Split, *, with_peers: bool) -> list[object]:
    peer = run_peer("autogluon", split, cap=CAP) if with_peers else {}
    own = run_tepal(split)
    accuracies = (own["accuracy"], tuned_tfidf(split) if with_peers else None, peer.get("accuracy"))
    return [
        split.name,
        f"{len(pd.read_csv(split.train)):,}",
        f"{own['claimed']:.3f}",
        *("" if it is None else f"{it:.3f}" for it in accuracies),
        *(f"{it['seconds']:.0f}" if it else "" for it in (own, peer)),
        f"{own['peak_mb']:,.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("parts", nargs="*", default=["unseen", "large"])
    arguments = parser.parse_args()
    require_shared()
    header = ["Table", "Rows", "Stated", "tepal", "TF-IDF", "AutoGluon", "tepal s", "AutoGluon s"]
    for part in arguments.parts:
        splits = splits_of(part, arguments.corpora)
        print_table([*header, "MB"], [compare(it, with_peers=part != "large") for it in splits])
