"""Publishing by itself, on made-up outputs."""

import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from secateur.files import model_files
from secateur.workflow import records
from secateur.workflow.previous import compare_verdicts
from secateur.workflow.publishing import Publication


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        str(name): (folder / name).read_text(errors="replace") for name in files if "/." not in f"/{name}"
    }


def verdict(score, metric="error"):
    return f"Ship rse. Expect {metric} {score:.2f} (95%: {score - 0.02:.2f} to {score + 0.02:.2f})."


def parts(version):
    manifest = json.dumps({"format_version": 2, "files": [f"{version}.npy"]})
    return {
        "tables": {"verdict.txt": verdict(0.1 * version), f"only-{version}.csv": "x", "same.csv": "same"},
        "model": {"model/manifest.json": manifest, f"model/{version}.npy": "arrays"},
        "drivers": {"importance.csv": f"columns {version}"},
        "figures": {"figures/methods.png": f"picture {version}"},
    }


def whole(version):
    return {name: text for files in parts(version).values() for name, text in files.items()}


@pytest.fixture
def publish(tmp_path):
    def run(version, only=("tables", "model", "drivers", "figures"), **changes):
        internal = {"result.pickle": "", "embedded/methods.svg": "", ".snakemake_timestamp": ""}
        sources = {p: write(tmp_path / "cache" / f"{p}{version}", parts(version)[p] | internal) for p in only}
        publication = Publication(tmp_path / "t", tmp_path / "previous/t", ["config"], ())
        return " ".join(replace(publication, **changes).publish(sources))

    return run


def test_a_new_model_keeps_the_old_one_and_the_users_files(publish, tmp_path):
    assert publish(1) == "" and read(tmp_path / "t") == whole(1)
    mine = {"model/notes.txt": "a", "figures/mine.png": "b", "figures/old/x.png": "c", "terms.csv": "d"}
    write(tmp_path / "t", mine)
    said = publish(2)
    assert read(tmp_path / "t") == whole(2) | mine and read(tmp_path / "previous/t-1") == whole(1)
    assert f"{tmp_path}/previous/t-1/model" in said and "error is clearly higher" in said
    assert "Your own" not in said


def test_each_model_is_kept_once(publish, tmp_path):
    said = [publish(version) for version in (1, 1, 2, 1, 2)]
    assert said[1] == "" and "t-1/model" in said[-1]
    assert {path.name: read(path) for path in (tmp_path / "previous").iterdir()} == {
        "t-1": whole(1),
        "t-2": whole(2),
    }


def test_tables_alone_leave_the_model_and_keep_its_verdict(publish, tmp_path):
    publish(1)
    publish(2, only=["tables"])
    assert model_files(tmp_path / "t/model") == ["1.npy"]
    assert "error 0.10 (95%: 0.08 to 0.12), and the new one error 0.20" in publish(2)
    assert [read(path) for path in (tmp_path / "previous").iterdir()] == [whole(1)]


def test_tables_of_the_same_config_are_replaced_and_those_of_another_kept(publish, tmp_path):
    assert [publish(version, only=["tables"]) for version in (1, 2)] == ["", ""]
    assert "another config or file" in publish(3, only=["tables"], origin=["other"])
    assert [read(path) for path in (tmp_path / "previous").iterdir()] == [parts(2)["tables"]]


@pytest.mark.parametrize("name", ["same.csv", "only-1.csv", "only-2.csv"])
def test_a_file_that_the_user_wrote_or_edited_is_kept(publish, tmp_path, name):
    publish(1, only=["tables"])
    write(tmp_path / "t", {name: "mine"})
    assert f"versions of {name}" in publish(2, only=["tables"])
    assert read(tmp_path / "previous/t-1") == {name: "mine"} and read(tmp_path / "t") == parts(2)["tables"]


def test_a_manifest_that_is_not_a_models_is_kept(publish, tmp_path):
    write(tmp_path / "t", {"model/manifest.json": "{}"})
    publish(1)
    assert read(tmp_path / "previous/t-1") == {"model/manifest.json": "{}"} and read(tmp_path / "t") == whole(
        1
    )


def test_inputs_stay_where_they_are(publish, tmp_path):
    publish(1)
    write(tmp_path / "t", {"only-2.csv": "data"})
    (tmp_path / "link.csv").symlink_to("t/only-2.csv")
    said = publish(2, inputs=(tmp_path / "t/only-1.csv", tmp_path / "link.csv"))
    assert read(tmp_path / "t") == whole(2) | {"only-1.csv": "x", "only-2.csv": "data", "only-2.new.csv": "x"}
    assert "only-2.new.csv" in said


def test_a_linked_model_folder_stays_a_link(publish, tmp_path):
    write(tmp_path, {"served/app.py": "", "t/x": ""})
    (tmp_path / "t/model").symlink_to(tmp_path / "served")
    publish(1), publish(2)
    assert set(read(tmp_path / "served")) == {"app.py", "manifest.json", "2.npy"}


def test_results_of_version_0_1_are_carried_on_from(publish, tmp_path):
    folder = write(
        tmp_path / "t", {"verdict.txt": verdict(0.3), "terms.csv": "old", "figures/bags.png": "old"}
    )
    shutil.copytree(Path(__file__).parent / "saved/version-1/binary", folder / "model")
    before = read(folder)
    listed = {
        "tables": ["verdict.txt", "terms.csv"],
        **{
            part: [part, *(name for name in before if name.startswith(part))] for part in ("model", "figures")
        },
    }
    write(
        folder / ".published", {f"{part}.json": json.dumps(["key", names]) for part, names in listed.items()}
    )
    write(folder, {"model/notes.txt": "mine"})
    said = publish(1)
    assert "error is clearly lower" in said and "Your own" not in said
    assert read(tmp_path / "previous/t-1") == before
    assert read(folder) == whole(1) | {"model/notes.txt": "mine"}


def test_a_fault_at_any_step_leaves_a_whole_model_and_loses_nothing(publish, tmp_path, monkeypatch):
    move = Path.replace
    for fatal in count():
        for name in ("t", "previous"):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
        publish(1)
        steps = count()

        def move_or_fail(source, target, steps=steps, fatal=fatal):
            if next(steps) == fatal:
                raise OSError("No space left")
            return move(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", move_or_fail)
            try:
                publish(2)
                break
            except OSError:
                left = read(tmp_path / "t")
        assert all(f"model/{name}" in left for name in model_files(tmp_path / "t/model"))
        for part in parts(1):
            assert (
                not records.holds(tmp_path / "t", part, f"{part}1") or parts(1)[part].items() <= left.items()
            )
        publish(2)
        assert read(tmp_path / "t") == whole(2)
        assert [read(path) for path in (tmp_path / "previous").iterdir()] == [whole(1)]
    assert fatal > 8


@pytest.mark.parametrize(
    ("later", "words"),
    [
        (verdict(0.13), "may be chance"),
        (verdict(0.05), "clearly lower"),
        (verdict(0.9, "auc"), "metrics differ"),
    ],
)
def test_the_comparison_claims_no_more_than_the_intervals_show(tmp_path, later, words):
    write(tmp_path, {"earlier": verdict(0.1), "later": later})
    assert words in compare_verdicts(tmp_path / "earlier", tmp_path / "later")[-1]
