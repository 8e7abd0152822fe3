"""Clients on loopback that connect and then keep the server waiting."""

import contextlib
import socket
import subprocess

import psutil
import pytest
from support.examples import not_on_windows
from support.servers import SETOSA, serving

POST = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


def connected(server, stack, count):
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    return [stack.enter_context(socket.create_connection(address, 30)) for _ in range(count)]


@not_on_windows
def test_silent_connections_neither_stop_it_nor_fill_its_log(iris_file):
    import resource

    files = resource.RLIMIT_NOFILE
    resource.setrlimit(
        files, (max(resource.getrlimit(files)[0], 2048), resource.getrlimit(files)[1])
    )
    options = {"preexec_fn": lambda: resource.setrlimit(files, (1024, 1024))}
    with (
        serving(iris_file, stderr=subprocess.PIPE, **options) as server,
        contextlib.ExitStack() as stack,
    ):
        connected(server, stack, 1050)
        assert server.predict(SETOSA).is_success
        server.process.kill()
        assert len(server.process.stderr.read()) < 200


def test_stalled_clients_hold_little_memory_and_are_dropped(iris_file):
    with serving(iris_file) as server, contextlib.ExitStack() as stack:
        server.predict(SETOSA)
        before = psutil.Process(server.process.pid).memory_info().rss
        silent, halfway, endless, *stalled = connected(server, stack, 63)
        halfway.sendall(b"GET /health HT")
        with pytest.raises(ConnectionError):
            endless.sendall(b"GET /health HTTP/1.1\r\nX: " + b"x" * 2**26)
        for each in stalled:
            each.settimeout(0.1)
            with contextlib.suppress(TimeoutError):
                each.sendall(POST % 10**7 + b" " * (10**7 - 1))
        assert psutil.Process(server.process.pid).memory_info().rss - before < 200 * 2**20
        assert server.predict(SETOSA).is_success
        stalled[0].settimeout(30)
        assert stalled[0].recv(100).startswith(b"HTTP/1.1 408")
        for each in (silent, halfway):
            with contextlib.suppress(ConnectionResetError):
                assert each.recv(100) == b""


def test_a_proxys_name_needs_a_token_and_its_port(iris_file):
    with serving(
        iris_file, "--allow-host", "a.example:8443", "--allow-host", "b.example:443"
    ) as server:
        token = {"authorization": f"Bearer {server.process.stdout.readline().split()[-1]}"}
        assert server.predict(SETOSA).status_code == 401
        hosts = {"a.example:8443": 200, "a.example:1": 400, "a.example": 400, "b.example": 200}
        for host, status in hosts.items():
            assert server.client.get("/model", headers=token | {"host": host}).status_code == status
