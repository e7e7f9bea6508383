"""What a Python file imports, read from its syntax without running it."""

import ast
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# A file that uses one of these can load code that no import statement leads to.
LOADERS = {"importlib", "pkgutil", "runpy", "site", "__import__", "exec", "sys.path"}


@cache
def imported_names(path: Path) -> list[str]:
    """The dotted names in a file's absolute imports. `from a import b` gives `a` and `a.b`."""
    names = []
    for statement in _statements(_syntax(path)):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            names += [statement.module, *(f"{statement.module}.{alias.name}" for alias in statement.names)]
    return names


def loads_by_hand(path: Path) -> bool:
    """Whether a file imports by a call, or changes where imports look."""
    used = set(imported_names(path))
    used |= {name.partition(".")[0] for name in used}
    for node in ast.walk(_syntax(path)):
        if isinstance(node, ast.Name):
            used.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            used.add(f"{node.value.id}.{node.attr}")
    return not used.isdisjoint(LOADERS)


def string_literals(path: Path) -> set[str]:
    constants = (node.value for node in ast.walk(_syntax(path)) if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def _syntax(path: Path) -> ast.AST:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        # A compiled module, or a mistake that the job which imports it will report.
        return ast.Module([], [])


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Statements at any depth. Passing over the expressions saves most of the time of `ast.walk`."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)
