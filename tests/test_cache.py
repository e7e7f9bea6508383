import math
import sys
import time

import pytest

from secateur.cache import clock, imports, keys

IMPORTS = {
    "second of two": ("import os, helper", "helper.py"),
    "renamed": ("import os as system, helper as h", "helper.py"),
    "after a semicolon": ("x = 1; import helper", "helper.py"),
    "on one line with try": ("try: import helper\nexcept ImportError: pass", "helper.py"),
    "continued": ("from \\\n  helper import x", "helper.py"),
    "in a method": ("class A:\n  def fit(self):\n    if self: from helper import x", "helper.py"),
    "after a byte order mark": ("\ufeffimport helper", "helper.py"),
    "in a folder": ("from tools.deep import helper", "tools/deep/helper.py"),
    "by a call": ("from importlib import import_module as load\nload('tools.helper')", "tools/helper.py"),
    "by a computed name": ("__import__('HELPER'.lower())", "helper.py"),
    "from an added path": ("import sys\nsys.path.append(HERE / 'lib')\nimport helper", "lib/helper.py"),
    "by its file": ("import runpy\nrunpy.run_path('lib/helper.py')", "lib/helper.py"),
}


def model_digest(folder):
    for remembered in (keys._user_code, keys._source_digest, imports.imported_names):
        remembered.cache_clear()
    return keys.class_digest("mine.Model", (str(folder), *sys.path))


@pytest.mark.parametrize("way", IMPORTS)
def test_a_models_key_follows_its_helpers_and_theirs(tmp_path, way):
    source, helper = IMPORTS[way]
    (tmp_path / helper).parent.mkdir(parents=True, exist_ok=True)
    for name, text in (("mine.py", source), (helper, "import re, last"), ("last.py", "import mine")):
        (tmp_path / name).write_text(text, encoding="utf-8")
    digests = [model_digest(tmp_path), model_digest(tmp_path)]
    for name in (helper, "last.py"):
        with (tmp_path / name).open("a") as file:
            file.write("\nx = 2")
        digests.append(model_digest(tmp_path))
    assert digests[0] == digests[1] and len(set(digests)) == 3


def test_a_models_key_ignores_files_that_it_does_not_import(tmp_path):
    (tmp_path / "mine.py").write_text('"""\nimport other\n"""\nimport numpy')
    before = model_digest(tmp_path)
    (tmp_path / "other.py").write_text("x = 1")
    assert model_digest(tmp_path) == before


@pytest.fixture
def batch(tmp_path, monkeypatch):
    """Starts a batch of a pool with a limit of 60 s. Its `at` sets the time."""

    def at(seconds):
        monkeypatch.setattr(time, "time", lambda: seconds)

    def start(seconds, scheduler="one machine"):
        at(seconds)
        monkeypatch.setenv(clock.SCHEDULER, scheduler)
        return clock.Clock(tmp_path, 60)

    start.at = at
    return start


def test_the_time_limit_runs_only_while_some_batch_trains(batch):
    first, second = batch(0), batch(5)
    batch.at(10)
    assert first.remaining() == math.inf
    first.note_finished()
    batch.at(20)
    assert second.remaining() == 40
    third = batch(1000)
    batch.at(1015)
    assert third.remaining() == 25


def test_a_batch_from_a_queue_has_the_whole_time_limit(batch):
    first = batch(0, "node 1")
    batch.at(70)
    first.note_finished()
    assert first.remaining() == -10
    second = batch(70, "node 2")
    batch.at(75)
    assert second.remaining() == 55
