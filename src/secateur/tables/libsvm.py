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
QUERY = "qid"
DENSE_WIDTH = 256
MAX_WIDTH = 5_000_000


def read_libsvm(content: bytes) -> Table:
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (features := _features(content)) is None:
        # scikit-learn does not say where it failed, so halve the file until one line is left.
        lines = content.split(b"\n")
        low, high = 0, len(lines)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if _features(b"\n".join(lines[low:middle])) is None else (middle, high)
        raise InputError(
            f"each line must read like '1 3:0.5 7:2', with rising indices, but line {low + 1:,} is "
            f"{lines[low].decode()[:80]!r}."
        )
    if features.shape[1] > MAX_WIDTH:
        raise InputError(f"it has feature index {features.shape[1] - 1:,}, and the limit is {MAX_WIDTH:,}.")
    found = re.findall(r"(?m)^[^\S\n]*([^\s#]+)(?:[^\S\n]+qid:([^\s#]+))?", content.decode())
    leads = pd.DataFrame(
        [(query or None, label) for label, query in found], columns=[QUERY, LABEL], dtype="str"
    )
    return libsvm_table(features, leads if leads[QUERY].notna().any() else leads[[LABEL]])


def _features(content: bytes) -> Any:
    """Return the features as CSR, or None if a line is faulty."""
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO(content), zero_based=True)[0]
    except (ValueError, OverflowError):
        return None


def libsvm_table(features: Any, leads: pd.DataFrame) -> Table:
    """Make a table of CSR features whose column j holds feature index j, and of each row's label and qid."""
    first = 0 if (features.indices == 0).any() else 1
    features = features[:, first:]
    wide = features.shape[1] > DENSE_WIDTH
    frame = leads
    if not wide:
        dense = pd.DataFrame(features.toarray(), columns=feature_names(first, features.shape[1]))
        frame = pd.concat([dense, leads], axis=1)
    frame.attrs = {"first_index": first, "separator": " ", "aside": [QUERY] if QUERY in frame else []}
    notes = [f"Column {QUERY!r} is no feature. As the option group, it keeps each query in one fold."]
    return Table(frame, features if wide else None, notes if QUERY in frame else [])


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
