"""Format 2: what it refuses, and that a reader always gets a whole model."""

import inspect
import json
import pkgutil
import sys
import zipfile
from importlib import import_module
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from projects import ROOT
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from test_model_conversion import problem, shipped

import secateur.model
from secateur import InputError, load
from secateur.export.onnx.translation import translator_of
from secateur.model.features import Block
from secateur.model.given import Foreign
from secateur.model.shape import Shape
from secateur.shipping import encoding, storage, trust

SAVED = ROOT / "tests" / "saved"
FIXTURES = sorted(path.parent for path in SAVED.glob("*/*/manifest.json"))
NEW = pd.read_csv(SAVED / "version-1" / "new.csv")
pytestmark = pytest.mark.filterwarnings("ignore:Column 'town'")


@pytest.fixture
def in_files(monkeypatch):
    """Even small models put their arrays in a file."""
    monkeypatch.setattr(encoding, "INLINE_NUMBERS", 0)


def edit_manifest(folder, change):
    """Make a change that the checksum does not show."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    del manifest["sha256"]
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps({**manifest, "sha256": storage.checksum(manifest)}))


def entries(value, key):
    """Every dict within some JSON that has this key."""
    if isinstance(value, dict) and key in value:
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from entries(item, key)


@pytest.mark.parametrize("folder", FIXTURES, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_saved_models_predict_the_same_and_save_again(folder, tmp_path, in_files):
    model = load(folder)
    pd.testing.assert_frame_equal(
        model.predict_frame(NEW), pd.read_csv(folder.with_suffix(".csv")), atol=1e-5
    )
    model.save(tmp_path)
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".json", ".npz"]
    pd.testing.assert_frame_equal(
        load(tmp_path).predict_frame(NEW), model.predict_frame(NEW), check_exact=True
    )


@pytest.mark.parametrize("folder", FIXTURES, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_row_alone_gets_what_it_gets_in_a_batch(folder):
    model = load(folder)
    alone = np.concatenate([model.outputs(row) for row in NEW.to_dict("records")])
    np.testing.assert_allclose(alone, model.outputs(NEW), rtol=1e-6)


def test_every_block_and_shape_is_in_a_fixture_and_has_a_translator():
    """A saved model names its parts and their fields, so the fixtures keep those from changing unnoticed."""
    for module in pkgutil.iter_modules(secateur.model.__path__):
        import_module(f"secateur.model.{module.name}")
    kinds, waiting = set(), [Block, Shape]
    while waiting:
        waiting += (kind := waiting.pop()).__subclasses__()
        if "__dataclass_fields__" in vars(kind) and not inspect.isabstract(kind):
            kinds.add(kind)
    saved = {type(part) for folder in SAVED.glob("version-2/*/") for part in load(folder).predictor.walk()}
    assert kinds - saved == {Foreign}
    assert all(map(translator_of, kinds))


def test_the_members_that_hold_training_rows_are_named():
    held = load(SAVED / "version-1" / "binary").training_rows
    assert [name.partition("(")[0] for name in held] == ["knn", "svm"]
    assert load(SAVED / "version-1" / "formula").training_rows == {}


@pytest.mark.parametrize(
    "folder", [SAVED / "version-1" / "multiclass", *SAVED.glob("version-2/*/")], ids=lambda f: f.name
)
def test_every_index_and_shape_is_checked(folder):
    """Each array in turn loses its last row or, if it holds indices, gets one that is far out of range."""
    predictor, unchecked = load(folder).predictor, set()
    saved = json.loads(json.dumps(encoding.encode(predictor)[0]))
    for fit in saved["fields"]["fits"]:
        for part in entries(fit, "part"):
            for name, field in part["fields"].items():
                array = field.get("array") if isinstance(field, dict) else None
                if not array or not array["values"]:
                    continue
                sound, values, (rows, *rest) = dict(array), array["values"].split(), array["shape"]
                if array["dtype"].startswith(("int", "uint")):
                    array["values"] = " ".join([*values[:-1], str(np.iinfo(array["dtype"]).max)])
                else:
                    array |= {"shape": [rows - 1, *rest], "values": " ".join(values[: -len(values) // rows])}
                try:
                    encoding.Decoder({}, (), {}).decode(fit)
                    unchecked.add(f"{part['part']}.{name}")
                except ValueError:
                    pass
                array |= sound
    assert not unchecked


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("later.Shape", "Upgrade"),
        ("part.import_module", "Upgrade"),
        ("os.system", "Upgrade"),
        ("blend.Blend", "damaged"),
    ],
)
def test_a_manifest_can_name_only_parts(kind, message, tmp_path):
    load(SAVED / "version-1" / "formula").save(tmp_path)
    edit_manifest(tmp_path, lambda manifest: manifest["predictor"].update(part=kind))
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_a_changed_or_lost_file_is_named(tmp_path, in_files):
    load(SAVED / "version-1" / "binary").save(tmp_path)
    (arrays,) = tmp_path.glob("*.npz")
    arrays.write_bytes(arrays.read_bytes()[:-9])
    with pytest.raises(InputError, match=f"damaged.*{arrays.name} does not match"):
        load(tmp_path)
    arrays.unlink()
    with pytest.raises(InputError, match=f"damaged.*{arrays.name}"):
        load(tmp_path)


def test_a_model_that_is_replaced_while_it_loads_is_read_again(tmp_path, in_files, monkeypatch):
    old, new = (load(SAVED / "version-1" / kind) for kind in ("binary", "multiclass"))
    old.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    waiting, read_files = [new], storage._files

    def replace_first(manifest, folder):
        if waiting:
            waiting.pop().save(folder)
        return read_files(manifest, folder)

    monkeypatch.setattr(storage, "_files", replace_first)
    assert list(load(tmp_path).classes_) == list(new.classes_)
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".json", ".npz", ".txt"]


@pytest.fixture(scope="module")
def nested_forest():
    X, y = problem(2)
    return CalibratedClassifierCV(RandomForestClassifier(2, random_state=0), cv=2).fit(X, y), X, y


@pytest.mark.parametrize(("field", "value"), [("left_child", 10**6), ("right_child", 0), ("feature", 5)])
def test_a_bad_index_in_a_nested_tree_is_refused(nested_forest, field, value):
    sound, damaged = zipfile.ZipFile(BytesIO(trust.dumps(nested_forest[0]))), BytesIO()
    (*_, tree) = entries(json.loads(sound.read("schema.json")), "nodes")
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in sound.namelist():
            with archive.open(name, "w") as stream:
                if name == tree["nodes"]["file"]:
                    nodes = np.load(BytesIO(sound.read(name)))
                    nodes[field][0] = value
                    np.save(stream, nodes)
                else:
                    stream.write(sound.read(name))
    with pytest.raises(ValueError, match="points outside"):
        trust.loads(damaged.getvalue(), (), {})


def test_an_object_from_another_version_says_so(nested_forest, tmp_path, monkeypatch):
    estimator, X, y = nested_forest
    shipped([estimator], X, y).save(tmp_path)
    edit_manifest(tmp_path, lambda manifest: manifest["versions"].update(sklearn="1.2.3"))
    with pytest.warns(UserWarning, match="CalibratedClassifierCV was saved with scikit-learn 1.2.3"):
        np.testing.assert_allclose(load(tmp_path).predict_proba(X), estimator.predict_proba(X))
    monkeypatch.setattr("skops.io.loads", lambda data, trusted: int("its class has changed"))
    with pytest.raises(InputError, match=r"^The model's .* scikit-learn 1\.2\.3 .* Install that version"):
        load(tmp_path)


def test_no_module_is_imported_before_it_is_trusted(tmp_path, monkeypatch):
    (tmp_path / "own_steps.py").write_text("def double(X):\n    return 2 * X\n")
    monkeypatch.syspath_prepend(tmp_path)
    X, y = problem(0)
    pipeline = make_pipeline(FunctionTransformer(import_module("own_steps").double), Ridge()).fit(X, y)
    shipped([pipeline], X, y).save(tmp_path / "model")
    del sys.modules["own_steps"]
    with pytest.raises(InputError, match=r"pass --trust own_steps\.double,"):
        load(tmp_path / "model")
    assert "own_steps" not in sys.modules
    np.testing.assert_allclose(load(tmp_path / "model", "own_steps.double").predict(X), pipeline.predict(X))
