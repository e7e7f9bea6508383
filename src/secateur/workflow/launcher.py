"""Start jobs as forks of one process that has their libraries loaded.

On a small table, most of a job's time would otherwise go on imports.
"""

import atexit
import os
import sys
from collections.abc import Iterable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from subprocess import DEVNULL, CalledProcessError, Popen
from threading import Lock

from secateur.workflow.forking import SUCCESS, Launch

# The variables that Snakemake sets for a job with one thread. Libraries read them as they load.
ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
    + ["VECLIB_MAXIMUM_THREADS"],
    "1",
)


class Launcher:
    """Its server starts on first use, and ends when this process closes it or dies. Threads may share it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._server: tuple[Popen[bytes], Connection] | None = None
        self._used = False
        atexit.register(self.close)

    def prepare(self, scripts: Iterable[Path]) -> None:
        """Have what these scripts need loaded while no job is waiting to start."""
        with self._lock:
            self._connection().send([script.absolute() for script in scripts])

    def run(self, script: Path, job: Path, log: Path) -> None:
        """As `python -P script job 2> log` would, on one thread."""
        launch = Launch(script.absolute(), job, log, Path.cwd(), {**os.environ, **ONE_THREAD})
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as outcome:
            with self._lock, os.fdopen(writing, "wb"):
                self._used = True
                self._connection().send(launch)
                send_handle(self._connection(), writing, None)
            if outcome.read(len(SUCCESS)) != SUCCESS:
                raise CalledProcessError(1, [script, job])

    def close(self) -> None:
        if self._server:
            (process, connection), self._server = self._server, None
            connection.close()
            if not self._used:
                process.kill()
            process.wait()

    def _connection(self) -> Connection:
        if not self._server:
            ours, theirs = Pipe()
            with theirs:
                command = [sys.executable, "-P", "-m", "secateur.workflow.forking", str(theirs.fileno())]
                environment = {**os.environ, **ONE_THREAD}
                self._server = (
                    Popen(command, stdin=DEVNULL, pass_fds=[theirs.fileno()], env=environment),
                    ours,
                )
        return self._server[1]


LAUNCHER = Launcher()
