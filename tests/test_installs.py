"""The main job from a wheel, from a git URL and in conda, each outside the checkout."""

import shutil
import sys

import pandas as pd
import pytest
import yaml
from projects import ROOT, TINY, Project, call, table

pytestmark = pytest.mark.slow


def files(folder):
    return {(path, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """An empty environment. Whichever test comes first installs the dependencies that it declares."""
    environment = tmp_path_factory.mktemp("installs") / "mes données" / "an env"
    call(sys.executable, "-m", "venv", environment)
    return environment / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_does_the_main_job(programs, tmp_path, source, monkeypatch):
    for variable in ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH"):
        monkeypatch.delenv(variable, raising=False)
    home = tmp_path / "my données"
    project = home / "a projet"
    home.mkdir()
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        package = next(tmp_path.glob("*.whl"))
    call(programs / "pip", "uninstall", "--yes", "secateur")
    # Compiling all of the dependencies would take most of this test's time.
    call(programs / "pip", "install", "--no-compile", package)
    installed = next(programs.parent.glob("lib/*/site-packages/secateur"))
    call(programs / "python", "-m", "compileall", "-q", installed)
    before = files(installed)

    table().to_csv(home / "été 1.csv", index=False)
    (home / "tiny.yaml").write_text(yaml.safe_dump({key: TINY[key] for key in TINY if key != "datasets"}))
    call(programs / "secateur", "run", "été 1.csv", "--config", "tiny.yaml", "--out", "out ü", cwd=home)
    predicted = call(programs / "secateur", "predict", "out ü/été 1/model", "été 1.csv", cwd=home).stdout
    assert len(predicted.splitlines()) == 151

    call(programs / "secateur", "init", project)
    call(programs / "snakemake", "--cores", 2, "--configfile", home / "tiny.yaml", cwd=project)
    assert pd.read_csv(project / "results/phoneme/summary.csv", index_col="method").error["rse-soft"] < 0.15
    assert (project / "results/report.html").exists()
    assert files(installed) == before


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_conda_gives_the_local_summary(tmp_path):
    local, conda = Project(tmp_path / "local"), Project(tmp_path / "conda")
    local.run()
    conda.run("--sdm", "conda", "--conda-prefix", str(tmp_path / "environments"))
    assert list(tmp_path.glob("environments/*/bin/python")) and conda.ran == local.ran
    summaries = (pd.read_csv(project.results / "table/summary.csv") for project in (local, conda))
    pd.testing.assert_frame_equal(*summaries, atol=1e-6)
