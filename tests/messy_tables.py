"""A table with every kind of column, and a pool with every kind of derived column."""

import numpy as np
import pandas as pd
from projects import table

TREES = {
    "family": "symmetric_trees",
    "params": {"rounds": 30, "learning_rate": 0.2},
    "grid": {"stage": [0.5, 1]},
}
EVERY_KIND = [
    {**TREES, "derive": ["means", "crosses", "arithmetic", "neighbours"]},
    {"family": "network", "derive": ["means"], "target": "auto", "params": {"width": 8, "max_steps": 30}},
    {"family": "gaussian_process", "scaling": "rank", "max_rows": 60},
    {"family": "knn", "scaling": "learnt"},
]


def messy(rows=240, labels=("no", "yes"), seed=0):
    """With gaps, a short and a long list of categories, and free text, all of which bear on the target."""
    frame, rng = table(rows, labels, seed), np.random.default_rng(seed)
    high = frame.target.rank(pct=True) + rng.normal(0, 0.3, rows) > 0.5
    filler = [" ".join(rng.choice(list("abcdefghijklmnopqrstuvw"), 9)) for _ in range(rows)]
    return frame.assign(
        b=frame.b.mask(rng.random(rows) < 0.1),
        colour=np.where(high, rng.choice(["red", "blue"], rows), rng.choice(["blue", "green", None], rows)),
        shop=[f"s{code}" for code in rng.integers(40, size=rows) + 10 * high],
        note=pd.Series(np.where(high, "a fine buy ", "it broke soon ")) + filler,
    )
