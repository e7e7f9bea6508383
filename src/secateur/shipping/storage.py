"""A model as a folder: manifest.json, and a file per fitted member. Nothing is pickled."""

import hashlib
import json
import os
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

from secateur.errors import InputError
from secateur.files import atomic
from secateur.grafting.formula import Formula
from secateur.pool.spec import Recipe
from secateur.scoring.decision import Decision
from secateur.selection.blend import Blend
from secateur.shipping.model import Model
from secateur.shipping.predictors import EnsemblePredictor, FormulaPredictor
from secateur.split.preprocessing import Preprocessor
from secateur.tables.columns import Schema
from secateur.tables.target import Target
from secateur.versions import library_versions

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def save(model: Model, folder: Path) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "versions": library_versions(),
        "columns": [column.name for column in model.schema.columns],
        "ids": model.ids,
        "target": model.target.to_json(),
        "decision": asdict(model.decision),
    }
    with atomic(folder) as scratch:
        scratch.mkdir()
        if isinstance(predictor := model.predictor, FormulaPredictor):
            manifest |= {
                "formula": predictor.formula.to_json(),
                "preprocessor": predictor.preprocessor.to_json(),
            }
        else:
            manifest |= {
                "members": predictor.members,
                "blend": asdict(predictor.blend),
                "external": predictor.external,
            }
            manifest["fits"] = [_save_fit(fit, scratch, number) for number, fit in enumerate(predictor.fits)]
        manifest["schema"] = model.schema.to_json()
        manifest = json.loads(json.dumps(manifest))
        text = json.dumps({**manifest, "sha256": _checksum(manifest)}, indent=1, ensure_ascii=False)
        (scratch / MANIFEST).write_text(text + "\n", encoding="utf-8")


def load(path: str | os.PathLike[str], trusted: Collection[str] = ()) -> Model:
    """Open a saved model. No code runs from it, except classes whose dotted names are in `trusted`."""
    folder = Path(path).parent if Path(path).name == MANIFEST else Path(path)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{path} is not a saved model, which is a folder with {MANIFEST}, like results/NAME/model."
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {manifest['format_version']}, which is newer than this Secateur "
                f"reads ({FORMAT_VERSION}). Upgrade Secateur."
            )
        if manifest.pop("sha256") != _checksum(manifest):
            raise ValueError(f"{MANIFEST} does not match its checksum")
        return _model(manifest, folder, [trusted] if isinstance(trusted, str) else trusted)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{path} needs a module that cannot be imported here: {error}") from error
    except Exception as error:
        raise InputError(f"The model in {path} is damaged: {type(error).__name__}: {error}") from error


def _model(manifest: dict[str, Any], folder: Path, trusted: Collection[str]) -> Model:
    predictor: EnsemblePredictor | FormulaPredictor
    if "formula" in manifest:
        predictor = FormulaPredictor(
            Preprocessor(**manifest["preprocessor"]), Formula.from_json(manifest["formula"])
        )
    else:
        fits = [_load_fit(entry, folder, trusted) for entry in manifest["fits"]]
        predictor = EnsemblePredictor(fits, manifest["external"], Blend(**manifest["blend"]))
    schema, target = Schema.from_json(manifest["schema"]), Target.from_json(manifest["target"])
    return Model(
        manifest["method"], schema, target, manifest["ids"], Decision(**manifest["decision"]), predictor
    )


def _save_fit(fit: Any, folder: Path, number: int) -> dict[str, Any]:
    from secateur.pool.fitting import family_module

    module = family_module(fit.recipe)
    if fit.state is not None and hasattr(module, "dumps"):
        name, data = f"fit-{number}.{module.SUFFIX}", module.dumps(fit.state)
    else:
        from zipfile import ZIP_DEFLATED

        import skops.io

        name, data = (
            f"fit-{number}.skops",
            skops.io.dumps(fit.state, compression=ZIP_DEFLATED, compresslevel=1),
        )
    (folder / name).write_bytes(data)
    plain = {key: value for key, value in vars(fit).items() if key != "state"}
    plain |= {"recipe": asdict(fit.recipe), "preprocessor": fit.preprocessor.to_json()}
    return {"file": name, "sha256": hashlib.sha256(data).hexdigest(), **plain}


def _load_fit(entry: dict[str, Any], folder: Path, trusted: Collection[str]) -> Any:
    from secateur.pool.fitting import Fit, family_module

    file, recipe = folder / Path(entry.pop("file")).name, Recipe(**entry.pop("recipe"))
    data = file.read_bytes()
    if hashlib.sha256(data).hexdigest() != entry.pop("sha256"):
        raise ValueError(f"{file.name} does not match its checksum")
    if file.suffix == ".skops":
        from secateur.shipping import trust

        state = trust.loads(data, trusted)
    else:
        state = family_module(recipe).loads(data)
    return Fit(recipe, Preprocessor(**entry.pop("preprocessor")), state, **entry)


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
