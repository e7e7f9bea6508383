"""After a fault, the same command finishes with a clean run's results and keeps finished work."""

import hashlib
import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import psutil
import pytest
import yaml
from projects import POOL, TINY, Project, call, program, table

from secateur.cache.upkeep import lock
from secateur.workflow.dag import CACHE_VARIABLE

pytestmark = pytest.mark.slow
FLAKY = """
import os
from sklearn.naive_bayes import GaussianNB

class Flaky(GaussianNB):
    def fit(self, X, y):
        if os.path.exists("unwell"):
            os._exit(3)
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("clean"))
    project.run()
    return project


def finished_work(project):
    stored = project.results.glob(".cache/store/[0-9a-f]*")
    return {(item.name, item.stat().st_mtime_ns) for item in stored}


def kill(process):
    """SIGKILL a process and all of its descendants."""
    with suppress(psutil.NoSuchProcess):
        for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(signal.SIGKILL)
    process.wait()


def test_sigkill_at_twenty_random_moments(clean, tmp_path):
    random, kills, attempt = np.random.default_rng(0), 0, 0
    while kills < 20:
        attempt += 1
        project, kept = Project(tmp_path / str(attempt)), set()
        while kills < 20:
            # Timed by the jobs that have begun, so that the kills fall all over a run on any machine.
            before, jobs = project.logs(), random.integers(0, 7)
            process = subprocess.Popen(project.command(), cwd=project.folder, stderr=subprocess.DEVNULL)
            while process.poll() is None and len({log for log, _ in project.logs() - before}) < jobs:
                time.sleep(0.02)
            with suppress(subprocess.TimeoutExpired):
                assert process.wait(random.uniform(0, 0.2 if jobs else 2)) == 0
                break
            kill(process)
            kills += 1
            kept |= finished_work(project)
        project.run()
        assert project.outputs() == clean.outputs()
        assert kept <= finished_work(project)


@pytest.mark.parametrize("kilobytes", [200, 500, 800])
def test_a_full_disk(clean, tmp_path, kilobytes):
    project = Project(tmp_path)
    project.results.mkdir()
    if call(
        "mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", project.results, check=False
    ).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        done, kept = project.run(check=False), finished_work(project)
        assert done.returncode and "No space left" in done.stdout
        call("mount", "-o", "remount,size=50m", project.results)
        project.run()
        assert project.outputs() == clean.outputs() and kept <= finished_work(project)
    finally:
        call("umount", project.results)


@pytest.mark.parametrize(("fault", "message"), [("short", "table.csv"), ("wrong", "SHA-256")])
def test_a_bad_download(clean, tmp_path, fault, message):
    good = table().to_csv(index=False).encode()
    answers = [good[:500] if fault == "short" else good[::-1]]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(good)))
            self.end_headers()
            self.wfile.write(answers[-1])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = {
            "url": f"http://127.0.0.1:{server.server_port}/table.csv",
            "sha256": hashlib.sha256(good).hexdigest(),
        }
        project = Project(tmp_path, datasets=[source])
        done = project.run(check=False)
        assert done.returncode and message in done.stdout and "Traceback" not in done.stdout
        assert not list(tmp_path.glob("data/*"))
        answers.append(good)
        project.run()
        server.shutdown()
    assert project.outputs() == clean.outputs()


def test_the_command_refuses_a_live_lock(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(TINY))
    command = [program("secateur"), "run", "table.csv", "--config", "tiny.yaml"]
    with lock(project.results / ".cache"):
        done = call(*command, cwd=tmp_path, check=False)
    assert done.returncode and "Another run is using" in done.stdout


def test_the_command_recovers_from_a_killed_runs_lock(clean, tmp_path):
    project = Project(tmp_path)
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(TINY))
    command = [program("secateur"), "run", "table.csv", "--config", "tiny.yaml"]
    process = subprocess.Popen(command, cwd=tmp_path)
    while not finished_work(project):
        assert process.poll() is None
        time.sleep(0.05)
    # Its jobs live on, as they do when only the main process is killed.
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    call(*command, cwd=tmp_path)
    assert project.outputs() == clean.outputs()


def test_an_interrupt_leaves_no_process_behind(tmp_path):
    project = Project(tmp_path)
    process = subprocess.Popen(project.command(), cwd=tmp_path, start_new_session=True)
    while not finished_work(project):
        assert process.poll() is None
        time.sleep(0.05)
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) != 0
    _, left = psutil.wait_procs(family, timeout=5)
    assert family and all(each.status() == psutil.STATUS_ZOMBIE for each in left)


@pytest.mark.parametrize("edited", ["config.yaml", "table.csv"])
def test_a_job_on_a_cluster_reads_neither_the_config_nor_the_data(clean, tmp_path, edited):
    project = Project(tmp_path)
    project.run("--until", "split")
    (tmp_path / edited).write_text("seed: 7")
    key = next(clean.results.glob(".cache/graph/*")).name
    # As an executor starts Snakemake on a node.
    command = [program("snakemake"), "-s", project.root / "Snakefile", "--configfiles", "config.yaml"]
    command += ["--mode", "remote", "--cores", 1, "--force-use-threads", "--no-hooks", "--allowed-rules"]
    command += ["graph", "--target-jobs", f"graph:stage=graph,key={key}"]
    call(*command, cwd=tmp_path, env={**os.environ, CACHE_VARIABLE: "results/.cache"})
    built, expected = (each.results / ".cache/graph" / key / "result.pickle" for each in (project, clean))
    assert built.read_bytes() == expected.read_bytes()


def test_code_edited_during_a_run_is_not_cached_as_the_old_code(tmp_path):
    project = Project(tmp_path, pool=[{"family": "flaky.Flaky"}], branches="rse")
    (tmp_path / "flaky.py").write_text(FLAKY.replace("os._exit(3)", "print('#', file=open(__file__, 'a'))"))
    (tmp_path / "unwell").touch()
    done = project.run(check=False)
    assert done.returncode and "flaky.py was edited during the run" in done.stdout
    assert not finished_work(project)


def test_a_passing_fault_is_not_cached(tmp_path):
    project = Project(tmp_path, pool=[*POOL, {"family": "flaky.Flaky"}], branches="rse")
    (tmp_path / "flaky.py").write_text(FLAKY)
    (tmp_path / "unwell").touch()
    assert "flaky.Flaky(): crashed its process (exit code 3)" in project.run().stdout
    (tmp_path / "unwell").unlink()
    assert "crashed" not in project.run().stdout
    assert project.ran.count("train") == 1
    mended = project.outputs()
    project.results.rename(tmp_path / "aside")
    project.run()
    assert mended == project.outputs()
