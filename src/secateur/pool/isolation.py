"""Run a model's code in a child process, so that a crash or a hang costs that model alone."""

import multiprocessing
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

Result = TypeVar("Result")


class Crash(Exception):
    """The child ended without a result."""

    def __init__(self, exit_code: int) -> None:
        self.timed_out = exit_code == -signal.SIGALRM
        cause = signal.Signals(-exit_code).name if exit_code < 0 else f"exit code {exit_code}"
        super().__init__(f"crashed its process ({cause})")


def allow(seconds: float) -> None:
    """In the child: have the kernel end this process in so long. That stops compiled code and orphans too."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-3))


def isolated(work: Callable[[], Result]) -> Result:
    # Forked, so that the child needs no imports and shares the data.
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_send, args=(work, receiver, sender))
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except (EOFError, OSError):
        child.join()
        raise Crash(child.exitcode or 0) from None
    finally:
        receiver.close()
        child.kill()
        child.join()


def _send(work: Callable[[], Result], receiver: Connection, sender: Connection) -> None:
    receiver.close()
    result = work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    sender.send(result)
