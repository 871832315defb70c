"""Datasette, started as the manual says, serves the file and the canned queries."""

import contextlib
import http.client
import json
import os
import shlex
import socket
import subprocess
from urllib.parse import urlencode

import pytest
from manual import examples
from support import wait_until

LOOPBACK = "127.0.0.1"
PARAMETERS = {"metric": "grad_unreduced", "target": "layers.0.mlp.fc1.weight"}
# What the first row of each canned query holds, by the faults planted in the samples.
PLAIN = {
    "metrics": {"metric": "forward", "ranks": 4, "last_step": 2},
    "nonfinite": {"rank": 2, "step": 1, "name": "Functional.linear.7.forward.output.0"},
    "peaks": {"rank": 1, "step": 17, "target": "layers.0.mlp.fc1.weight"},
    "history": {"rank": 0, "step": 10},
    "step_time": {"rank": 2, "communication_ms": 0.001},
    "top_kernels": {"op_type": "gemm_kernel", "calls": 8, "total_ms": 3.8},
    "saved_findings": {"severity": "error", "rank": 2, "step": 1},
}
EXTENDED = {
    "diagnose": {"severity": "error", "rank": 2, "step": 1},
    "first_nonfinite": {"rank": 2, "step": 1, "op": "Functional.linear.7.forward"},
    "spikes": {"rank": 1, "step": 17, "metric": "grad_unreduced"},
    "slow_ranks": {"rank": 1},
    "layers": {"layer": "layers.0", "steps": "▁▁▁▁▁▁▁█▁▁"},
}


class Server:
    def __init__(self):
        with socket.socket() as probe:
            probe.bind((LOOPBACK, 0))
            self.port = probe.getsockname()[1]

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def get(self, path, status=200, **parameters):
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port)) as connection:
            connection.request("GET", f"/run~2Etrend{path}?{urlencode(parameters)}")
            response = connection.getresponse()
            body = response.read().decode()
        assert response.status == status, body
        return json.loads(body) if path.endswith(".json") else body


def serve(folder, example):
    server = Server()
    _, *arguments = shlex.split(example.replace("\\\n", ""))
    command = [os.environ["DATASETTE"], *arguments, "--host", LOOPBACK, "--port", str(server.port)]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            wait_until(server.is_listening, process)
            yield server
        finally:
            process.kill()


@pytest.fixture(scope="module")
def plain(folder):
    yield from serve(folder, examples("clients.md", "Datasette")[0])


@pytest.fixture(scope="module")
def extended(folder):
    yield from serve(folder, examples("clients.md", "Datasette")[1])


def assert_first_row(server, query, expected):
    first = server.get(f"/{query}.json", _shape="array", **PARAMETERS)[0]
    assert {name: first[name] for name in expected} == expected


def test_the_titles_tell_which_queries_need_the_extension(plain):
    queries = plain.get(".json")["queries"]
    needs = {query["name"]: "needs the extension" in query["title"] for query in queries}
    assert needs == {name: name in EXTENDED for name in PLAIN | EXTENDED}


@pytest.mark.parametrize("query", PLAIN)
def test_a_query_answers_without_the_extension(plain, query):
    assert_first_row(plain, query, PLAIN[query])


@pytest.mark.parametrize("query", PLAIN | EXTENDED)
def test_a_query_answers_with_the_extension(extended, query):
    assert_first_row(extended, query, (PLAIN | EXTENDED)[query])


def test_every_table_and_view_opens_without_the_extension(plain):
    database = plain.get(".json")
    names = [item["name"] for item in database["tables"] + database["views"]]
    assert {"trends", "kernels", "step_breakdown"} <= set(names)
    for name in names:
        assert name in plain.get(f"/{name}", _size=5, _nosuggest=1)
