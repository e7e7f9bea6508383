"""Digests of settings, code, library versions and data files."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from secateur.cache.imports import imported_names
from secateur.cache.user_code import UserCode
from secateur.errors import InputError
from secateur.files import atomic, sha256
from secateur.versions import version

PACKAGE = Path(__file__).parents[1]
# Libraries that do another's work without being imported by name.
BACK_ENDS = {"cvxpy": {"clarabel"}, "pandas": {"pyarrow", "python_calamine"}, "sklearn": {"numpy", "scipy"}}
# Smaller files are hashed on every run; it takes milliseconds.
REMEMBER_BYTES = 20_000_000


def digest(*parts: Any) -> str:
    """Of JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


@cache
def code_digest(start: Path) -> str:
    """Of a Python file, each module of this package that it reaches, and the libraries they import."""
    files, libraries, waiting = {start}, set(), [start]
    while waiting:
        for name in imported_names(waiting.pop()):
            top, *rest = name.split(".")
            if top != PACKAGE.name:
                libraries |= {top, *BACK_ENDS.get(top, ())}
            elif (path := PACKAGE.joinpath(*rest).with_suffix(".py")) not in files and path.is_file():
                files.add(path)
                waiting.append(path)
    versions = {name: version(name) for name in libraries - sys.stdlib_module_names}
    folders = {path.parent for path in files - {start}}
    assets = {path for folder in folders for path in folder.glob("templates/*")}
    return digest(sorted(map(_source_digest, files | assets)), versions, sys.version_info[:2])


def class_digest(dotted: str, folders: tuple[str, ...]) -> str:
    """Of the code behind a class that a pool names, found in `folders` without importing it."""
    code = _user_code(dotted, folders)
    return digest(sorted((path.name, _source_digest(path)) for path in code.files), code.libraries)


def class_sources(dotted: str, folders: tuple[str, ...]) -> dict[Path, str]:
    """The SHA-256 of each file that went into `class_digest`."""
    return {path.absolute(): _source_digest(path) for path in _user_code(dotted, folders).files}


@cache
def _user_code(dotted: str, folders: tuple[str, ...]) -> UserCode:
    code = UserCode(list(folders))
    code.add_module(dotted)
    return code


@cache
def _source_digest(path: Path) -> str:
    return sha256(path)


def file_digest(path: Path, notes: Path) -> str:
    """A data file's SHA-256. A large file's is remembered in `notes` until the file system sees a change."""
    if not path.is_file():
        raise InputError(f"There is no data file at {path}.")
    status = path.stat()
    if status.st_size < REMEMBER_BYTES:
        return sha256(path)
    note = notes / digest(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if not note.exists():
        with atomic(note) as scratch:
            scratch.write_text(sha256(path), encoding="ascii")
    return note.read_text(encoding="ascii")
