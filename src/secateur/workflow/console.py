"""What a run says on the terminal, besides each job's own line."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from secateur.cache.jobs import DONE
from secateur.errors import InputError

# Snakemake's lines about its scheduler, and its account of a failed shell command, which names no cause.
CHATTER = ("Select jobs to execute", "Execute ", "Finished jobid", "RuleException:\nCalledProcessError")
TRACEBACK_LINES = 15


def is_news(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith(CHATTER)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Exit with the message alone. Snakemake would show any other exception with a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(2) from None


def show_failures(logs: Iterable[tuple[str, Path]], since: float) -> None:
    """Print the cause of each job that started and did not finish, wherever it ran."""
    for label, log in logs:
        if not log.exists() or log.stat().st_mtime < since:
            continue
        text = log.read_text(encoding="utf-8", errors="replace").strip()
        if not text:
            text = "It ended without a message, as when it is killed, or memory or the disk is full."
        if (start := text.rfind(f"Error in {label}")) >= 0:
            print(f"\n{text[start:]}", file=sys.stderr)
        elif not text.splitlines()[-1].startswith(DONE):
            print(
                f"\nError in {label} ({log}):",
                *text.splitlines()[-TRACEBACK_LINES:],
                sep="\n",
                file=sys.stderr,
            )
