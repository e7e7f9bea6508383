"""The files and libraries behind a model class of the user's."""

import os
import re
import sys
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

from secateur.cache.imports import imported_names, loads_by_hand, string_literals
from secateur.versions import version

INSTALLED = {"site-packages", "dist-packages"}
PATH_OR_NAME = re.compile(r"/?[\w.][\w ./-]{0,200}")


@dataclass
class UserCode:
    """Gathers source `files` and the versions of installed `libraries`, looking for modules in `folders`."""

    folders: list[str]
    files: set[Path] = field(default_factory=set)
    libraries: dict[str, str] = field(default_factory=dict)

    def add_module(self, dotted: str) -> None:
        """Add a module, or the whole package that it is in, and all that this imports in turn."""
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names or top in self.libraries or top == "__main__":
            return
        # The second look finds editable installs, which are not on the path.
        spec = PathFinder.find_spec(top, self.folders) or find_spec(top)
        if spec is None:
            return
        if top == "secateur" or _is_installed(spec):
            changed = Path(spec.origin).stat().st_mtime_ns if spec.has_location and spec.origin else ""
            self.libraries[top] = version(top) or str(changed)
            return
        inside = [path for folder in spec.submodule_search_locations or () for path in _sources(Path(folder))]
        for path in [*inside, *([Path(spec.origin)] if spec.has_location and spec.origin else [])]:
            self._add_file(path)

    def _add_file(self, path: Path) -> None:
        if path in self.files:
            return
        self.files.add(path)
        if loads_by_hand(path):
            self._add_all_within_reach(path)
        for name in imported_names(path):
            self.add_module(name)

    def _add_all_within_reach(self, path: Path) -> None:
        """Only running the file would tell what it loads, so take its neighbours and all that it names."""
        literals = sorted(text for text in string_literals(path) if PATH_OR_NAME.fullmatch(text))
        places = [path.parent]
        for text in literals:
            named = {Path(os.path.realpath(base / text)) for base in (path.parent.parent, *places)}
            places += sorted(place for place in named - set(places) if os.access(place, os.R_OK))
        self.folders += [str(place) for place in places if place.is_dir() and str(place) not in self.folders]
        for place in places:
            for file in sorted(place.glob("*.py")) if place.is_dir() else [place]:
                if file.suffix == ".py" and file.is_file():
                    self._add_file(file)
        for text in literals:
            if text.partition(".")[0].isidentifier():
                self.add_module(text)


def _is_installed(spec: ModuleSpec) -> bool:
    places = [spec.origin or "", *(spec.submodule_search_locations or ())]
    return any(INSTALLED & set(Path(place).parts) for place in places)


def _sources(package: Path) -> list[Path]:
    """Without editors' lock files and checkpoints, which are hidden."""
    found = sorted(package.rglob("*.py"))
    return [path for path in found if path.is_file() and "/." not in f"/{path.relative_to(package)}"]
