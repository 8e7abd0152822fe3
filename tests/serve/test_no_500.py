"""Search for a request that the server cannot answer properly."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.servers import ODD_ROW

_SPELLINGS = ["", "?", "1,5", "-inf", "1e999", "01/02/2020", "0000-00-00", "9999-12-31", "5 kg"]
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(),
    st.text(),
    st.sampled_from([*_SPELLINGS, 10**400, -(2**63) - 1, 1.7e308, -1.7e308, "\ud800", "\0"]),
)
values = st.recursive(
    scalars, lambda it: st.lists(it) | st.dictionaries(st.text(), it), max_leaves=4
)
changes = st.dictionaries(st.sampled_from(list(ODD_ROW)), scalars | values, max_size=2)
rows = changes.map(lambda change: ODD_ROW | change)


def check(response):
    assert response.status_code < 500
    if response.is_error:
        assert response.json()["detail"]


@settings(max_examples=400)
@given(st.lists(rows, max_size=3), st.sampled_from([1, 40]))
@example([ODD_ROW | {"size {x}": 1.7e308, "size (x)": -1.7e308}], 1)
@example([ODD_ROW | {"2031": 10**400}, ODD_ROW], 40)
def test_any_rows(odd, batch, repeats):
    response = odd.client.post("/predict", content=json.dumps({"rows": batch * repeats}))
    check(response)
    for answer in response.json().get("predictions", []):
        assert sum(answer["probabilities"].values()) == pytest.approx(1)


@settings(max_examples=150)
@given(rows)
def test_any_row_to_explain(odd, row):
    check(odd.client.post("/explain", content=json.dumps({"rows": [row]})))


@settings(max_examples=150)
@given(
    st.sampled_from(["/predict", "/explain", "/predict/file"]),
    st.binary() | (values | st.fixed_dictionaries({"rows": values})).map(json.dumps),
    st.sampled_from(["application/json", "multipart/form-data", "multipart/form-data; boundary=x"]),
)
def test_any_body(odd, path, body, content_type):
    check(odd.client.post(path, content=body, headers={"content-type": content_type}))


@settings(max_examples=200)
@given(
    st.sampled_from(
        [b"", b"PK\x03\x04", b"PAR1\0", b"\x1f\x8b", b'[{"', b"@relation x\n"]
        + [b"sepal_length,sepal_width,petal_length,petal_width\n1,2,3,"] * 4
    ),
    st.binary() | st.text().map(str.encode),
    st.sampled_from(["a.csv", "a.json", "a.xlsx", "a.arff", "..", "é\n"]),
    st.fixed_dictionaries(
        {"format": st.sampled_from(["csv", "xlsx", "parquet", "json"])},
        optional={"encoding": st.sampled_from(["utf-16", "hex", "idna", "\0", "none"])},
    ),
)
def test_any_upload(iris, start, rest, name, options):
    check(iris.client.post("/predict/file", files={"file": (name, start + rest)}, params=options))
