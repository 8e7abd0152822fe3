import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from support.examples import command, not_on_windows
from support.servers import SETOSA, serving

from tepal.errors import InputError
from tepal.serve.server import access_for


def connect(server):
    return http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)


def test_listens_on_loopback_by_default(iris):
    assert iris.url.startswith("http://127.0.0.1:")
    assert iris.client.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("other.example", 400), ("localhost.example", 400)],
)
def test_checks_the_host_header(iris, host, status):
    assert iris.client.get("/model", headers={"host": host}).status_code == status


def test_any_other_address_gets_a_fresh_token():
    first, second = access_for("0.0.0.0", None), access_for("0.0.0.0", "")
    assert len(first.token) >= 32 and first.token != second.token
    assert access_for("::1", None).token is None


def test_a_token_must_fit_a_header():
    with pytest.raises(InputError, match="no space"):
        access_for("127.0.0.1", "two words")


def test_token_from_the_environment_guards_the_model(iris_file):
    environment = os.environ | {"TEPAL_TOKEN": "sesame"}
    with serving(iris_file, "--allow-host", "Models.example", env=environment) as server:
        get = server.client.get
        assert server.predict(SETOSA).status_code == 401
        assert get("/health", headers={"host": "models.example"}).is_success
        for path in ("/model", "/openapi.json"):
            for token, status in {b"sesame": 200, b"sesam": 401, b"\xe9": 401}.items():
                assert (
                    get(path, headers={"authorization": b"Bearer " + token}).status_code == status
                )


def test_declared_length_is_refused_before_the_body_is_sent(iris):
    connection = connect(iris)
    connection.request("POST", "/predict", headers={"content-length": str(2**30)})
    assert connection.getresponse().status == 413
    connection.close()


def test_undeclared_length_is_refused_at_the_limit(iris):
    response = iris.client.post("/predict", content=(b" " * 2**20 for _ in range(11)))
    assert response.status_code == 413
    assert "10 MB" in response.json()["detail"]


def test_upload_of_undeclared_length_is_refused_at_the_limit(iris):
    start = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    headers = {"content-type": "multipart/form-data; boundary=x"}
    body = iter([start, *[b"1" * 2**20] * 51])
    assert iris.client.post("/predict/file", content=body, headers=headers).status_code == 413


def test_too_many_rows_are_refused(iris):
    most = iris.client.get("/model").json()["limits"]["rows"]
    assert iris.predict(*[{}] * (most + 1)).status_code == 413


def test_port_in_use_gets_a_plain_message(iris_file):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = command("serve", iris_file, "--port", port)
    assert result.returncode == 2
    assert result.stderr.startswith(f"Error: Port {port} is in use.")


@not_on_windows
def test_sigterm_lets_a_running_request_finish(iris_file):
    body = json.dumps({"rows": [SETOSA]}).encode()
    with serving(iris_file) as server:
        connection = connect(server)
        connection.request("POST", "/predict", body[:10], {"content-length": str(len(body))})
        server.client.get("/health")  # by its answer, the server has seen the first request
        server.process.send_signal(signal.SIGTERM)
        time.sleep(0.4)
        connection.send(body[10:])
        assert json.load(connection.getresponse())["predictions"][0]["label"] == "setosa"
        assert server.process.wait(30) == 0
        connection.close()


def test_loads_no_training_library(iris_file):
    script = (
        "import sys, tepal.cli, tepal.serve.app, tepal.serve.server as server\n"
        "tepal.serve.app.create_app(tepal.load(sys.argv[1]), server.Access(None), {})\n"
        "print({'sklearn', 'lightgbm', 'jax'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, iris_file]).strip() == b"set()"


def test_without_a_model_serves_iris_and_writes_nothing(tmp_path):
    with serving(cwd=tmp_path) as server:
        assert server.predict(SETOSA).json()["predictions"][0]["label"] == "setosa"
    assert not list(tmp_path.iterdir())


def test_folder_with_no_picture_of_a_class_is_refused(iris_file, tmp_path):
    (tmp_path / "rose.png").touch()
    result = command("serve", iris_file, "--port", 0, "--pictures", tmp_path)
    assert result.returncode == 2
    assert "'setosa.png'" in result.stderr
