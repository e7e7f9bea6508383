"""Predictions as the table that users get."""

from typing import Any

import numpy as np
import pandas as pd

from secateur.scoring.decision import Decision
from secateur.scoring.labels import all_classes
from secateur.tables.table import match_column
from secateur.tables.target import Target


def prediction_frame(
    source: Any,
    ids: list[str],
    outputs: np.ndarray,
    target: Target,
    decision: Decision,
    bounds: np.ndarray | None = None,
) -> pd.DataFrame:
    """Those id columns that `source` has, `prediction`, and each class's probability or the `bounds`."""
    columns = {"prediction": target.decode(decision.classify(outputs) if target.classes else outputs[:, 0])}
    if target.classes:
        columns |= {
            f"probability_{c}": p for c, p in zip(target.classes, all_classes(outputs).T, strict=True)
        }
    if bounds is not None:
        columns |= {"lower": bounds[:, 0], "upper": bounds[:, 1]}
    found = {name: match_column(name, list(getattr(source, "columns", []))) for name in ids}
    carried = {
        f"{name}_id" if name in columns else name: source[spelt].array
        for name, spelt in found.items()
        if spelt
    }
    return pd.DataFrame(carried | columns, source.index if isinstance(source, pd.DataFrame) else None)
