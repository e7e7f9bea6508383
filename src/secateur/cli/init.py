"""`secateur init`."""

import shutil
from argparse import Namespace
from pathlib import Path

from secateur.config.location import CONTENTS, workflow_root
from secateur.errors import InputError


def execute(arguments: Namespace) -> None:
    folder, root = Path(arguments.folder), workflow_root()
    if taken := [name for name in CONTENTS if (folder / name).exists()]:
        raise InputError(
            f"{folder} already has {', '.join(taken)}. Nothing was changed; choose another folder."
        )
    for entry in (root / name for name in CONTENTS):
        for file in entry.rglob("*") if entry.is_dir() else [entry]:
            if file.is_file() and "__pycache__" not in file.relative_to(root).parts:
                copy = folder / file.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                # Without its permissions: an installed package may be read-only.
                shutil.copyfile(file, copy)
    print(f"The workflow is in {folder}. Edit config.yaml there, then run: snakemake --cores 2")
