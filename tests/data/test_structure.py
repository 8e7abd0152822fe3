"""Subjects, time and copies, found with no option; and tables that have none."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from support.examples import blobs, in_time, subjects

import tepal
from tepal.data.load import load_dataset

SUBJECT = np.arange(240) // 8
WORDS = [
    a + b for a in ("an", "bo", "cy", "di", "ed", "fa") for b in ("la", "mo", "ni", "ro", "sa")
]


def validation(frame, **options):
    return tuple(tepal.explore(frame, "label", **options).validation.values())


def kinds(frame, **options):
    return {finding.kind for finding in tepal.explore(frame, "label", **options).findings}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("PatientID", SUBJECT + 1001),
        ("animal", [f"m{it}" for it in SUBJECT]),
        ("Customer no.", SUBJECT * 7919 % 1000),
        ("rig", [f"R-{it}" for it in SUBJECT]),
        ("k", SUBJECT + 1),
        ("who", [WORDS[it] for it in SUBJECT]),
        ("name", [f"phon_R01_S{it:02}_{row % 8}" for row, it in enumerate(SUBJECT)]),
        ("file", [f"scans/{WORDS[it]}/img{row}.png" for row, it in enumerate(SUBJECT)]),
        ("code", [f"P{it}v{row % 8}" for row, it in enumerate(SUBJECT)]),
    ],
)
@pytest.mark.parametrize("dropped", [False, True])
def test_a_subject_is_found_however_it_is_written(name, cells, dropped):
    frame = subjects().assign(**{name: cells}).sample(frac=1, random_state=0)
    table = tepal.explore(frame, "label", drop=[name] * dropped)
    assert table.validation == {"kind": "group", "column": name}
    assert name not in table.to_json()["features"]


def test_a_dozen_rows_are_enough_if_the_name_is_plain():
    assert validation(subjects(4, 3).assign(patient=np.arange(12) // 3)) == ("group", "patient")


def test_a_handful_of_subjects_of_mixed_classes_is_enough():
    frame = subjects(count=5, each=60, mixed=True)
    assert validation(frame.assign(device=np.arange(300) // 60)) == ("group", "device")


@pytest.mark.parametrize("name", ["state", "product_type", "product_id", "flavour"])
def test_an_ordinary_category_stays_an_input(name):
    random = np.random.default_rng(0)
    levels = random.integers(30, size=600)
    frame = blobs(600).assign(**{name: [WORDS[it] for it in levels]})
    table = tepal.explore(frame.assign(label=levels % 2 ^ (random.random(600) < 0.05)), "label")
    assert (table.validation["kind"], name in table.to_json()["features"]) == ("shuffled", True)


def test_a_named_subject_whose_rows_are_independent_changes_no_fold():
    table = tepal.explore(
        blobs(300).assign(customer=np.random.default_rng(0).integers(40, size=300)), "label"
    )
    assert (table.validation["kind"], list(table.to_json()["dropped"])) == (
        "shuffled",
        ["customer"],
    )


def test_a_stem_that_is_the_class_is_no_subject():
    frame = blobs(240, 6)
    assert (
        validation(frame.assign(file=frame["label"] + "_" + frame.index.astype(str)))[0]
        == "shuffled"
    )


def test_group_takes_the_stems_of_a_column_of_row_names():
    frame = subjects().assign(take=[f"S{it}_{row}" for row, it in enumerate(SUBJECT)])
    assert load_dataset(frame, target="label", group="take").fold_groups.max() + 1 == 30


@pytest.mark.parametrize("order", ["forward", "backward", "shuffled"])
@pytest.mark.parametrize("dropped", [False, True])
def test_time_is_found_in_any_order(order, dropped):
    frame = in_time()
    frame = {"forward": frame, "backward": frame[::-1]}.get(
        order, frame.sample(frac=1, random_state=0)
    )
    assert validation(frame, drop=["seen"] * dropped) == ("time", "seen")


def test_a_found_time_is_an_input_only_if_it_helps_on_later_rows():
    frame = in_time()
    assert "seen" not in tepal.explore(frame, "label").to_json()["features"]
    hours = pd.date_range("2024", periods=len(frame), freq="h")
    by_night = frame.assign(seen=hours, label=frame["label"] + 2 * (hours.hour < 10))
    table = tepal.explore(by_night, "label")
    assert table.validation["kind"] == "time" and "seen" in table.to_json()["features"]


def test_a_counter_with_a_times_name_and_a_date_with_gaps_are_times():
    frame = in_time()
    assert validation(frame.drop(columns="seen").assign(day=frame.index)) == ("time", "day")
    assert validation(frame.assign(seen=frame["seen"].mask(frame.index % 25 == 0))) == (
        "time",
        "seen",
    )


def test_none_turns_each_search_off():
    assert validation(in_time(), time="none") == ("shuffled", None)
    table = tepal.explore(
        subjects().assign(patient=[f"P{it}" for it in SUBJECT]), "label", group="none"
    )
    assert (table.validation["kind"], "patient" in table.to_json()["features"]) == (
        "shuffled",
        True,
    )


def test_independent_rows_in_date_order_seldom_change_the_folds():
    frames = (blobs(300, seed=seed).sample(frac=1, random_state=seed) for seed in range(30))
    dates = pd.date_range("2024", periods=300)
    assert sum(validation(it.assign(seen=dates))[0] != "shuffled" for it in frames) <= 1


def test_order_alone_keeps_the_folds_and_raises_a_question():
    for frame in (subjects(), in_time().drop(columns="seen"), subjects().assign(sex=SUBJECT < 15)):
        assert validation(frame)[0] == "shuffled"
        assert "row_order" in kinds(frame)


@pytest.mark.parametrize("keys", [["label"], ["proline"], ["label", "alcohol"], ["tone", "hue"]])
def test_a_table_that_is_merely_sorted_raises_none(keys):
    wine = (
        load_wine(as_frame=True)
        .frame.rename(columns={"target": "label"})
        .sample(frac=1, random_state=0)
    )
    wine["tone"] = np.where(wine["color_intensity"] > 4, "dark", "light")
    assert "row_order" not in kinds(wine.sort_values(keys, kind="stable", ascending=len(keys) == 1))


def test_a_common_pattern_is_no_group_of_copies():
    frame = blobs(300)
    frame.loc[:89, list("xyz")] = 0
    assert load_dataset(frame, target="label").fold_groups is None
    with_copies = load_dataset(pd.concat([frame, frame[200:]]), target="label").fold_groups
    assert (np.bincount(with_copies).max(), len(set(with_copies))) == (2, 300)


@pytest.mark.parametrize("count", [6, 30])
def test_a_pattern_that_every_subject_has_does_not_chain_them(count):
    frame = subjects(count).assign(subject=np.arange(count * 8) // 8)
    frame.loc[::8, frame.columns[:4]] = 0
    assert len(set(load_dataset(frame, target="label", group="subject").fold_groups)) == count
