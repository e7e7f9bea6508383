"""LIBSVM files. A file does not state its width, so two of them must be aligned by feature index."""

import codecs
import io
import re
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables.table import Table, feature_names

LABEL = "target"
DENSE_WIDTH = 256
MAX_WIDTH = 5_000_000


def read_libsvm(content: bytes) -> Table:
    from sklearn.datasets import load_svmlight_file

    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
    try:
        features, _ = load_svmlight_file(io.BytesIO(content), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"each line must read like '1 3:0.5 7:2', with rising indices ({error}).") from error
    if features.shape[1] > MAX_WIDTH:
        raise InputError(f"it has feature index {features.shape[1] - 1:,}, and the limit is {MAX_WIDTH:,}.")
    labels = [label.decode() for label in re.findall(rb"(?m)^[^\S\n]*([^\s#]+)", content)]
    return libsvm_table(features, pd.Series(labels, dtype="str"))


def libsvm_table(features: Any, labels: pd.Series) -> Table:
    """Make a table of CSR features whose column j holds feature index j."""
    first = 0 if (features.indices == 0).any() else 1
    features = features[:, first:]
    wide = features.shape[1] > DENSE_WIDTH
    if wide:
        frame = pd.DataFrame({LABEL: labels})
    else:
        frame = pd.DataFrame(features.toarray(), columns=feature_names(first, features.shape[1]))
        frame = pd.concat([frame, labels.rename(LABEL)], axis=1)
    frame.attrs = {"first_index": first, "separator": " "}
    return Table(frame, features if wide else None)


def indexed_features(table: Table, first: int = 0, width: int | None = None) -> Any:
    """Return CSR features for the indices from `first` on, cut or padded with zeros to `width`."""
    from scipy import sparse

    features = table.sparse
    if features is None:
        features = table.frame.filter(regex=r"^f\d+$").to_numpy(np.float64)
    features = sparse.csr_matrix(features, dtype=np.float64)
    shift = table.frame.attrs.get("first_index", first) - first
    if shift > 0:
        features = sparse.hstack([sparse.csr_matrix((features.shape[0], shift)), features], "csr")
    features = features[:, max(0, -shift) :]
    if width is not None:
        features.resize(features.shape[0], width)
    return features
