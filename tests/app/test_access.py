"""Only the person who started the app can use it, and only on its own folder."""

import contextlib

import httpx
import pytest

import tepal
from tepal.app.controls import as_control
from tepal.mentions import option, spell


@pytest.fixture
def clients(launch, folder):
    tepal.compare(models="lda", out=folder / "iris")
    address, token = launch()[1].split("/#token=")
    with (
        httpx.Client(base_url=address, trust_env=False) as stranger,
        httpx.Client(
            base_url=address, trust_env=False, headers={"Authorization": f"Bearer {token}"}
        ) as owner,
    ):
        yield stranger, owner


def test_nothing_but_the_page_is_given_without_the_token(clients):
    stranger, owner = clients
    assert str(owner.base_url).startswith("http://127.0.0.1:") and stranger.get("/").is_success
    for method, path in [
        ("GET", "/runs"),
        ("POST", "/runs"),
        ("POST", "/tables/file"),
        ("DELETE", "/runs/iris"),
        ("GET", "/runs/iris/model/model"),
        ("GET", "/runs/iris/files/report"),
    ]:
        assert stranger.request(method, path).status_code == 401
    assert owner.get("/runs", headers={"Host": "example.test"}).status_code == 400
    link = owner.get("/runs/iris").json()["links"]["report"]
    assert stranger.get(link).headers["content-security-policy"].startswith("sandbox")
    assert stranger.get(link.replace("report", "model.tepal")).status_code == 401


def test_requests_stay_within_the_folder_and_its_limits(clients, folder):
    _, owner = clients
    tepal.compare(models="lda", out=folder.parent / "outside")
    assert not owner.delete("/runs/..%2Foutside").is_success
    assert owner.get("/runs/iris/files/record.zip").status_code == 422
    for asked in (
        {"table": "../outside/study.toml"},
        {"study": "../outside"},
        {"table": "iris", "options": {"out": "x"}},
    ):
        assert owner.post("/runs", json=asked).status_code == 422
    blocks = (b"0" * 2**20 for _ in range(101))
    with contextlib.suppress(httpx.TransportError):  # it may hang up before all is sent
        assert owner.post("/tables/file", content=blocks).status_code == 413
    assert list(folder.glob(".tepal-*/*")) == []
    assert [it["name"] for it in owner.get("/runs").json()["runs"]] == ["iris"]


def test_advice_without_a_control_is_left_out():
    drop, pick, sheet = option("outliers", "drop"), option("pick"), option("sheet")
    message = f"They were kept; {drop} drops them. Try {pick}. See {sheet}."
    assert spell(message, as_control) == "They were kept. See “Sheet”."
