"""A job as its script sees it: settings, input folders, and an output that is whole or absent."""

import pickle
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from secateur.cache.jobs import DONE, STORE
from secateur.errors import InputError
from secateur.files import atomic, sha256

RESULT = "result.pickle"


@dataclass(frozen=True)
class Store:
    """Small results under their own keys, shared by all jobs.

    `sources` has the checksums of the user's code that those keys were made from.
    """

    folder: Path
    sources: dict[Path, str] = field(default_factory=dict)

    def __contains__(self, key: str) -> bool:
        return (self.folder / key).exists()

    def __getitem__(self, key: str) -> Any:
        return pickle.loads((self.folder / key).read_bytes())

    def __setitem__(self, key: str, value: Any) -> None:
        self.check_sources()
        with atomic(self.folder / key) as scratch:
            scratch.write_bytes(pickle.dumps(value))

    def check_sources(self) -> None:
        """What new code gave must not be kept under the old code's key."""
        for path, checksum in self.sources.items():
            if not path.is_file() or sha256(path) != checksum:
                raise InputError(f"{path} was edited during the run. Run again to use it as it is now.")


@dataclass(frozen=True)
class RunningJob:
    """`settings` is the stage's own dataclass."""

    settings: Any
    context: dict[str, Any]
    inputs: dict[str, Any]
    output: Path
    store: Store

    def read(self, name: str) -> Any:
        """The result of an input job, or a list of them. Inputs that this config lacks give None."""
        folders = self.inputs.get(name)
        if isinstance(folders, list):
            return [read_result(folder) for folder in folders if folder.exists()]
        return folders and read_result(folders)

    def write(self, result: Any) -> None:
        Store(self.output)[RESULT] = result


def read_result(folder: Path) -> Any:
    return Store(folder)[RESULT]


@contextmanager
def current_task() -> Iterator[RunningJob]:
    """Open the job that the file on the command line describes. Errors go to the terminal and the log."""
    file = Path(sys.argv[1])
    spec, cache, start = pickle.loads(file.read_bytes()), file.parents[2], time.perf_counter()
    inputs = {
        name: [cache / folder for folder in value] if isinstance(value, list) else cache / value
        for name, value in spec["inputs"].items()
    }
    if "code_folder" in spec["context"]:
        sys.path.append(spec["context"]["code_folder"])
    with reported(spec["label"]), atomic(cache / spec["folder"]) as output:
        output.mkdir()
        store = Store(cache / STORE, spec["sources"])
        yield RunningJob(spec["settings"], spec["context"], inputs, output, store)
        store.check_sources()
    seconds = time.perf_counter() - start
    print(f"{spec['label']} ({seconds:.1f} s)")
    print(f"{DONE} {seconds:.3f} s", file=sys.stderr)


@contextmanager
def reported(label: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        expected = isinstance(error, InputError | OSError)
        message = f"Error in {label}: {error if expected else repr(error)}"
        print(message, flush=True)
        if expected:
            raise SystemExit(message) from None
        raise
