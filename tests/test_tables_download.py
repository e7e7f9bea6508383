import gzip
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from secateur.errors import InputError
from secateur.split.roles import Roles
from secateur.tables.download import fetch
from secateur.tables.openml import fetch_openml
from secateur.tables.reading import read_table
from secateur.tables.schema import Schema

BODY = b"x,y\n1,a\n2,b\n"
DIGEST = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("secateur.tables.download.BACKOFF", 0)
    state = SimpleNamespace(fault=None, requests=0, failures=0, pages={}, path=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            state.path = self.path
            if state.fault == "stall":
                time.sleep(0.3)
                return
            body = state.pages.get(self.path, BODY)
            busy = state.requests <= state.failures
            self.send_response(503 if busy else 404 if state.fault == "absent" else 200)
            if state.fault == "gzip":
                body = gzip.compress(body, mtime=0)
                self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"cut": body[:5], "changed": body.upper()}.get(state.fault, body))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        state.root = f"http://127.0.0.1:{http.server_port}"
        state.url = f"{state.root}/sets/my%20data.csv?raw=1"
        yield state
        http.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    path = fetch(server.url, DIGEST.upper(), tmp_path)
    assert (path, path.read_bytes()) == (tmp_path / "my data.csv", BODY)
    assert fetch(server.url, DIGEST, tmp_path) == path
    assert server.requests == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cut", "cut short"),
        ("changed", "wrong checksum"),
        ("absent", "404"),
        ("stall", "timed out"),
    ],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(server, tmp_path, fault, message):
    server.fault = fault
    with pytest.raises(InputError, match=message):
        fetch(server.url, DIGEST, tmp_path, timeout=0.05 if fault == "stall" else 10)
    assert list(tmp_path.iterdir()) == []
    server.fault = None
    assert fetch(server.url, DIGEST, tmp_path).read_bytes() == BODY


def test_another_file_of_the_same_name_is_kept(server, tmp_path):
    mine = tmp_path / "my data.csv"
    mine.write_bytes(b"mine")
    path = fetch(server.url, DIGEST, tmp_path)
    assert (mine.read_bytes(), path.read_bytes(), path.name) == (b"mine", BODY, mine.name)
    assert (fetch(server.url, DIGEST, tmp_path), server.requests) == (path, 1)


def test_the_name_stays_inside_the_folder(server, tmp_path):
    assert fetch(f"{server.root}/..%2Fup.csv", DIGEST, tmp_path) == tmp_path / "up.csv"


def test_bad_addresses_and_checksums_are_refused(server, tmp_path):
    with pytest.raises(InputError, match="must start with http"):
        fetch((tmp_path / "a.csv").as_uri(), DIGEST, tmp_path)
    with pytest.raises(InputError, match="64 hexadecimal"):
        fetch(server.url, "abc", tmp_path)


def test_a_busy_server_is_asked_again_but_not_for_ever(server, tmp_path):
    server.failures = 6
    with pytest.raises(InputError, match="503"):
        fetch(server.url, DIGEST, tmp_path)
    assert server.requests == 4
    assert (fetch(server.url, DIGEST, tmp_path).read_bytes(), server.requests) == (BODY, 7)


def test_an_address_is_quoted_once(server, tmp_path):
    assert fetch(f"{server.root}/my sets/a%20b é.csv", DIGEST, tmp_path).name == "a b é.csv"
    assert server.path == "/my%20sets/a%20b%20%C3%A9.csv"


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
@pytest.mark.parametrize("checked", [BODY, gzip.compress(BODY, mtime=0)], ids=["decoded", "as sent"])
def test_content_encoding(server, tmp_path, name, checked):
    server.fault = "gzip"
    path = fetch(f"{server.root}/{name}", hashlib.sha256(checked).hexdigest(), tmp_path)
    assert path.read_bytes() == checked
    assert read_table(path).frame["y"].tolist() == ["a", "b"]


@pytest.fixture
def openml(server, tmp_path):
    """Serve 104 rows as OpenML does, with these flags on their columns, and fetch them."""
    header = (
        "@relation r\n@attribute row numeric\n"
        f"@attribute letter {{{','.join(map(str, range(1, 27)))}}}\n"
        "@attribute offer {'10% off',NA}\n@attribute zone {1,2,10}\n@attribute size real\n@data\n"
    )
    offers, zones = ["'10% off'", "NA"], [1, 2, 10]
    rows = [f"{at},{at % 26 + 1},{offers[at % 2]},{zones[at % 3]},{at / 8}\n" for at in range(104)]
    arff = "".join([header, *rows]).encode()

    def fetch_with(checksum=None, **flags):
        features = [
            {"name": name, **{flag: str(name in names).lower() for flag, names in flags.items()}}
            for name in ("row", "letter", "offer", "zone", "size")
        ]
        description = {
            "url": f"{server.root}/file",
            "md5_checksum": checksum or hashlib.md5(arff).hexdigest(),
        }
        server.pages = {
            "/data/7": json.dumps({"data_set_description": description}).encode(),
            "/data/features/7": json.dumps({"data_features": {"feature": features}}).encode(),
            "/file": arff,
        }
        return read_table(
            fetch_openml(7, tmp_path, api=server.root, timeout=0.1 if server.fault == "stall" else 10)
        )

    return fetch_with


def test_openml_keeps_nominal_columns_and_then_works_offline(openml, server):
    server.fault, server.failures = "gzip", 1
    table = openml(is_target=["letter"], is_row_identifier=["row"])
    roles = Roles.read(table.frame, {})
    assert (roles.target.name, roles.target.task, len(roles.target.classes)) == ("letter", "multiclass", 26)
    assert roles.y.tolist() == [at % 26 for at in range(104)]
    schema = Schema.infer(table, roles.non_features)
    assert schema.names == ["offer", "zone", "size"]
    assert schema.categories == {0: ["10% off", "NA"], 1: ["1", "10", "2"]}
    assert schema.matrix(table)[:3].tolist() == [[0, 0, 0], [1, 2, 0.125], [0, 1, 0.25]]
    server.fault = "absent"
    assert openml().frame.equals(table.frame)


@pytest.mark.parametrize(("asked", "target"), [(None, "zone"), ("letter", "letter")])
def test_the_other_default_targets_are_no_features(openml, asked, target):
    table = openml(is_target=["letter", "zone"], is_ignore=["row"])
    roles = Roles.read(table.frame, {"target": asked})
    assert (roles.target.name, Schema.infer(table, roles.non_features).names) == (target, ["offer", "size"])


def test_without_a_default_target_one_must_be_named(openml):
    frame = openml().frame
    with pytest.raises(InputError, match=r"no default target.*'letter'"):
        Roles.read(frame, {})
    assert Roles.read(frame, {"target": "size"}).target.task == "regression"


@pytest.mark.parametrize(
    ("fault", "message"), [("stall", "timed out"), ("absent", "404"), (None, "checksum")]
)
def test_openml_faults_leave_nothing(openml, server, tmp_path, fault, message):
    server.fault = fault
    with pytest.raises(InputError, match=f"data set 7.*{message}"):
        openml(checksum="0" * 32)
    assert list(tmp_path.iterdir()) == []
