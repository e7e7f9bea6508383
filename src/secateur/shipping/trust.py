"""Estimators that stay objects, as skops files. Loading builds only known and trusted types."""

import json
import warnings
from collections.abc import Collection, Iterator, Mapping
from io import BytesIO
from pkgutil import resolve_name
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from secateur.errors import InputError
from secateur.shipping.skops_contents import read_contents
from secateur.versions import version

# Parts of fitted scikit-learn and XGBoost models that skops does not trust by itself.
KNOWN = (
    "sklearn.tree._tree.",
    "sklearn.neural_network._stochastic_optimizers.",
    "sklearn._loss.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.neighbors._kd_tree.",
    "sklearn.neighbors._ball_tree.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.gaussian_process.",
    "sklearn.calibration.",
    "sklearn.model_selection._split.",
    "sklearn.metrics._scorer.",
    "xgboost.sklearn.",
    "xgboost.core.Booster",
    "secateur.pool.plain.voters.MetricVoters",
    "secateur.pool.plain.pretrained.InContext",
)
HARMLESS = (
    "numpy.dtype",
    "collections.OrderedDict",
    "sklearn.utils._bunch.Bunch",
    *(f"scipy.sparse._{form}.{form}_{kind}" for form in ("csr", "csc") for kind in ("matrix", "array")),
)
# skops judges the types in these libraries. A file that names any other is refused before skops sees it.
LIBRARIES = ("builtins", "collections", "numpy", "scipy", "sklearn", "xgboost")
LIBRARY_NAMES = {"sklearn": "scikit-learn", "xgboost": "XGBoost"}


def dumps(estimator: Any) -> bytes:
    import skops.io

    data = skops.io.dumps(estimator, compression=ZIP_DEFLATED, compresslevel=1)
    if local := sorted(name for name in _named_types(data) if name.endswith(".<lambda>")):
        raise InputError(f"A member uses {local[0]}, which cannot be saved. Define it with def, in a module.")
    return data


def loads(data: bytes, trusted: Collection[str], versions: Mapping[str, str]) -> Any:
    """`versions` are those of the libraries when the file was saved."""
    names = _named_types(data)
    outside = {name for name in names if name.partition(".")[0] not in LIBRARIES}
    _require_trust(outside, trusted)
    _check_trees(read_contents(data))
    import skops.io

    changes = [
        f"{title} {versions[module]} (this is {version(module)})"
        for module, title in LIBRARY_NAMES.items()
        if any(name.startswith(f"{module}.") for name in names) and versions[module] != version(module)
    ]
    try:
        types = skops.io.get_untrusted_types(data=data)
        _require_trust(types, trusted)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Trying to unpickle estimator")
            estimator = skops.io.loads(data, trusted=types)
    except InputError:
        raise
    except Exception as error:
        if not changes:
            raise
        raise InputError(
            f"The model's {type(read_contents(data)).__name__} was saved with {' and '.join(changes)}, "
            f"and does not load here: {error}. Install that version, or train the model again."
        ) from error
    if changes:
        warnings.warn(
            f"The model's {type(estimator).__name__} was saved with {' and '.join(changes)}, "
            "and may predict differently here.",
            stacklevel=2,
        )
    return estimator


def _named_types(data: bytes) -> set[str]:
    """The dotted name of every class and function in a file."""
    names: set[str] = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(node.get("__module__"), str):
            names.add(f"{node['__module__']}.{node.get('__class__')}")
        return node

    with ZipFile(BytesIO(data)) as archive:
        json.loads(archive.read("schema.json"), object_hook=note)
    return names


def _require_trust(names: Collection[str], trusted: Collection[str]) -> None:
    if unknown := sorted(name for name in names if name not in trusted and not _known(name)):
        raise InputError(
            f"The model uses {', '.join(unknown)}, and loading it would run that code. If you trust it, "
            f"pass {' '.join(f'--trust {name}' for name in unknown)}, or trusted={unknown} in Python."
        )


def _known(name: str) -> bool:
    """A class defined there, and not something that the module merely imports."""
    if not name.startswith(KNOWN):
        return name in HARMLESS
    found = resolve_name(name)
    return isinstance(found, type) and f"{found.__module__}.{found.__name__}".startswith(KNOWN)


def _objects(value: Any, width: int | None = None) -> Iterator[tuple[Any, int | None]]:
    """Every object at any depth, with the number of features of the estimator that holds it."""
    if hasattr(value, "__dict__") and not hasattr(value, "tocsr"):
        width = getattr(value, "n_features_in_", width)
        yield value, width
        value = vars(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.ravel().tolist()
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(item, width)


def _check_trees(contents: Any) -> None:
    """scikit-learn follows a tree's indices without checking them."""
    for part, width in _objects(contents):
        name = f"{type(part).__module__}.{type(part).__name__}"
        if name == "sklearn.tree._tree.Tree":
            nodes, columns = part.nodes, ("left_child", "right_child", "feature")
            splits = np.flatnonzero(nodes["left_child"] != -1)
        elif name == "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor":
            nodes, columns = part.nodes, ("left", "right", "feature_idx")
            splits = np.flatnonzero(nodes["is_leaf"] == 0)
        else:
            continue
        left, right, feature = (nodes[column][splits].astype(np.int64) for column in columns)
        inside = (splits < np.minimum(left, right)) & (np.maximum(left, right) < len(nodes))
        whole = 0 < len(nodes) == getattr(part, "node_count", len(nodes))
        if not (whole and (inside & (feature >= 0) & (feature < (width or np.inf))).all()):
            raise ValueError("a tree points outside itself")
