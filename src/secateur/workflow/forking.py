"""The launcher's server: it loads libraries, and forks once for each job."""

import gc
import multiprocessing
import os
import runpy
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path

from secateur.workflow.preloading import preload, wanted_by

SUCCESS = b"done"


@dataclass(frozen=True)
class Launch:
    script: Path
    job: Path
    log: Path
    directory: Path
    environment: dict[str, str]


def serve(connection: Connection) -> None:
    """A message is a list of scripts to prepare for, or a `Launch` and then a pipe for its outcome."""
    # Ctrl-C is for the jobs and for Snakemake, which then closes the connection.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    waiting: list[str] = []
    with suppress(EOFError, ConnectionError):
        while True:
            while waiting and not connection.poll():
                preload(waiting.pop(0))
            message = connection.recv()
            if isinstance(message, list):
                waiting += [name for script in message for name in wanted_by(script)]
            else:
                _fork(message, recv_handle(connection), connection)
    # Waiting for the jobs makes their processor time count as the run's.
    for job in multiprocessing.active_children():
        job.join()


def _fork(launch: Launch, outcome: int, connection: Connection) -> None:
    for name in wanted_by(launch.script):
        preload(name)
    # The job's collector then passes over the libraries' objects, and leaves their pages shared.
    gc.freeze()
    multiprocessing.get_context("fork").Process(target=_run, args=(launch, outcome, connection)).start()
    os.close(outcome)


def _run(launch: Launch, outcome: int, connection: Connection) -> None:
    connection.close()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(launch.directory)
    os.environ.update(launch.environment)
    with launch.log.open("wb") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    sys.argv = [str(launch.script), str(launch.job)]
    runpy.run_path(str(launch.script), run_name="__main__")
    sys.stdout.flush()
    os.write(outcome, SUCCESS)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
