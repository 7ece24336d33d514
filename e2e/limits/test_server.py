"""Limits on what a client sends to the server."""

import http.client
import socket
import subprocess
import time

import pytest
from airflow_up import free_port
from conftest import capped


@pytest.fixture(scope="module")
def port(binary):
    port = free_port()
    command = [binary, "mcp", "--transport", "http", "--port", str(port), "--toolsets", "dags"]
    with subprocess.Popen(command, env={}, preexec_fn=capped) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port
        server.terminate()


@pytest.mark.parametrize(
    ("body", "padding", "status"), [(4 << 20, 0, 413), (0, 140 << 10, 431), (3 << 20, 100 << 10, 200)]
)
def test_a_request(body, padding, status, port):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    ping = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("POST", "/mcp", ping + " " * body, headers | {"X-Padding": "x" * padding})
    assert connection.getresponse().status == status
