"""A model as a folder: manifest.json, and the files that it names. Nothing is pickled."""

import hashlib
import json
import os
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

from secateur.errors import InputError
from secateur.files import MANIFEST, replace_model
from secateur.scoring.decision import Decision
from secateur.shipping.encoding import Decoder, encode
from secateur.shipping.latency import Latency
from secateur.shipping.model import Model
from secateur.tables.schema import Schema
from secateur.tables.target import Target

FORMAT_VERSION = 2


def save(model: Model, folder: str | os.PathLike[str]) -> None:
    """Write the model in place of any in that folder. Other files there are left alone."""
    from secateur.versions import library_versions

    (predictor, extras), files = encode([model.predictor, dict(model.extras)])
    manifest = {
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "versions": library_versions(),
        "columns": [column.name for column in model.schema.columns],
        "ids": model.ids,
        "target": model.target.to_json(),
        "decision": asdict(model.decision),
        "members": model.members,
        "training_rows": model.training_rows,
        "latency": model.latency and asdict(model.latency),
        "files": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        "schema": model.schema.to_json(),
        "predictor": predictor,
        "extras": extras,
    }
    manifest = json.loads(json.dumps(manifest))
    text = json.dumps({**manifest, "sha256": checksum(manifest)}, indent=1, ensure_ascii=False)
    replace_model(Path(folder), f"{text}\n".encode(), files)


def load(path: str | os.PathLike[str], trusted: Collection[str] = ()) -> Model:
    """Open a saved model. No code runs from it, except classes whose dotted names are in `trusted`."""
    folder = Path(path).parent if Path(path).name == MANIFEST else Path(path)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{path} is not a saved model, which is a folder with {MANIFEST}, like results/NAME/model."
        )
    try:
        manifest, files = _read(folder)
        return _model(manifest, files, [trusted] if isinstance(trusted, str) else trusted)
    except (InputError, PermissionError, MemoryError):
        raise
    except ImportError as error:
        raise InputError(f"{path} needs a module that cannot be imported here: {error}") from error
    except Exception as error:
        raise InputError(f"The model in {path} is damaged: {type(error).__name__}: {error}") from error


def checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest and its files, all of one model, even if another is being saved in its place."""
    while True:
        with (folder / MANIFEST).open("rb") as stream:
            manifest = _manifest(stream.read(), folder)
            try:
                return manifest, _files(manifest, folder)
            except (FileNotFoundError, ValueError):
                # The file is compared, and not its text, as the same model may have been saved again.
                if os.path.samestat(os.fstat(stream.fileno()), (folder / MANIFEST).stat()):
                    raise


def _manifest(text: bytes, folder: Path) -> dict[str, Any]:
    manifest = json.loads(text)
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {manifest['format_version']}, which is newer than this Secateur "
            f"reads ({FORMAT_VERSION}). Upgrade Secateur."
        )
    if manifest.pop("sha256") != checksum(manifest):
        raise ValueError(f"{MANIFEST} does not match its checksum")
    return manifest


def _files(manifest: dict[str, Any], folder: Path) -> dict[str, bytes]:
    if manifest["format_version"] == 1:
        checksums = {fit["file"]: fit["sha256"] for fit in manifest.get("fits", ())}
    else:
        checksums = manifest["files"]
    files = {name: (folder / Path(name).name).read_bytes() for name in checksums}
    for name, data in files.items():
        if hashlib.sha256(data).hexdigest() != checksums[name]:
            raise ValueError(f"{name} does not match its checksum")
    return files


def _model(manifest: dict[str, Any], files: dict[str, bytes], trusted: Collection[str]) -> Model:
    schema, target = Schema.from_json(manifest["schema"]), Target.from_json(manifest["target"])
    if manifest["format_version"] == 1:
        from secateur.shipping.version_1 import migrate

        predictor, extras = migrate(manifest, files, len(schema.names), trusted), {}
    else:
        decoder = Decoder(files, trusted, manifest["versions"])
        predictor, extras = decoder.decode([manifest["predictor"], manifest["extras"]])
    latency = Latency(**manifest["latency"]) if manifest.get("latency") else None
    decision = Decision(**manifest["decision"])
    return Model(manifest["method"], schema, target, manifest["ids"], decision, predictor, latency, extras)
