import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from projects import call

from secateur.errors import InputError
from secateur.files import MANIFEST, atomic, model_files, replace_model


def write(path, text):
    with atomic(path) as scratch:
        scratch.write_text(text)


def manifest(*names):
    return json.dumps({"format_version": 2, "files": names}).encode()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write(tmp_path / ("x" * 255), "old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / ("x" * 255)) as scratch:
        scratch.write_text("new")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_goes_through_a_link_and_keeps_permissions(tmp_path):
    link, real = tmp_path / "link", tmp_path / "real"
    link.symlink_to("real")
    write(link, "first")
    real.chmod(0o600)
    write(link, "second")
    assert link.is_symlink() and real.read_text() == "second" and real.stat().st_mode & 0o777 == 0o600


def test_a_write_goes_into_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe, "through")
    assert pipe.is_fifo() and os.read(reader, 99) == b"through"
    os.close(reader)


def test_a_write_to_redirected_output_keeps_what_is_printed_around_it(tmp_path):
    code = """
from pathlib import Path
from secateur.files import atomic
print("before", flush=True)
with atomic(Path("out")) as scratch:
    scratch.write_text("file ")
print("after")
"""
    call("bash", "-c", '"$0" -c "$1" > out', sys.executable, code, cwd=tmp_path)
    assert (tmp_path / "out").read_text() == "before\nfile after\n"


def test_writing_a_folder_keeps_its_other_files(tmp_path):
    write(tmp_path / "folder/mine", "mine")
    with atomic(tmp_path / "folder") as scratch:
        write(scratch / "new", "new")
    assert {path.name for path in (tmp_path / "folder").iterdir()} == {"mine", "new"}


def test_a_new_model_removes_only_the_old_models_files(tmp_path):
    released = Path(__file__).parent / "saved/version-1/binary"
    names = model_files(released)
    assert set(names) == {path.name for path in released.glob("fit-*")}
    replace_model(tmp_path, (released / MANIFEST).read_bytes(), {name: released / name for name in names})
    write(tmp_path / "fit-99.skops", "mine")
    replace_model(tmp_path, manifest("a"), {"a": b"a"})
    assert {path.name for path in tmp_path.iterdir()} == {"fit-99.skops", "a", MANIFEST}


def test_another_programs_manifest_is_not_replaced(tmp_path):
    write(tmp_path / MANIFEST, '{"name": "my app"}')
    with pytest.raises(InputError, match="not a saved model's"):
        replace_model(tmp_path, manifest("a"), {"a": b"a"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"name": "my app"}']


def test_the_manifest_on_disk_always_names_a_whole_model(tmp_path):
    def save(number):
        replace_model(
            tmp_path, manifest(f"{number}a", f"{number}b"), {f"{number}a": b"a", f"{number}b": b"b"}
        )

    save(0)
    with ThreadPoolExecutor(1) as writer:
        saving = writer.submit(lambda: [save(number) for number in range(1, 100)])
        while not saving.done():
            names = model_files(tmp_path)
            assert all((tmp_path / name).exists() for name in names) or model_files(tmp_path) != names
    assert model_files(tmp_path) == ["99a", "99b"]
