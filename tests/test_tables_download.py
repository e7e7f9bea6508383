import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.error import URLError

import pandas as pd
import pytest

from secateur.errors import InputError
from secateur.tables.download import fetch, fetch_openml
from secateur.tables.reading import read_table

BODY = b"x,y\n1,a\n2,b\n"
DIGEST = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(fault=None, requests=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            if state.fault == "stall":
                time.sleep(0.3)
                return
            self.send_response(404 if state.fault == "absent" else 200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({"cut": BODY[:5], "changed": BODY.upper()}.get(state.fault, BODY))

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
        ("cut", "cut short after 5 of 12"),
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


def test_openml_is_saved_with_its_target_last_and_then_works_offline(monkeypatch, tmp_path):
    frame = pd.DataFrame({"class": pd.Categorical(["1", "2"]), "v": [0.5, 1.5]})
    bunch = SimpleNamespace(frame=frame, feature_names=["v"], target_names=["class"])
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda **_: bunch)
    path = fetch_openml(7, tmp_path)
    assert list(read_table(path).frame.to_dict("list").items()) == [("v", [0.5, 1.5]), ("class", ["1", "2"])]

    def offline(**_):
        raise URLError("no network")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", offline)
    assert fetch_openml(7, tmp_path) == path
    with pytest.raises(InputError, match=r"data set 8.*no network"):
        fetch_openml(8, tmp_path)
