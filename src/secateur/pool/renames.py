"""Keep a pool's parameters working as scikit-learn renames them."""

import inspect
from typing import Any

import numpy as np

L1_RATIOS = {"l1": 1.0, "l2": 0.0}
# Names that a pool may use, whether or not the installed version still has them, or has them yet.
ALWAYS_KNOWN = {
    "LogisticRegression": ("C", "alpha", "penalty", "n_jobs"),
    "LogisticRegressionCV": ("Cs", "penalty"),
}


def current_params(estimator: type, params: dict[str, Any]) -> dict[str, Any]:
    """The same settings, in the words of the installed version."""
    if not estimator.__module__.startswith("sklearn.") or estimator.__name__ not in ALWAYS_KNOWN:
        return params
    params, accepted = dict(params), inspect.signature(estimator).parameters
    penalty = params.pop("penalty", "elasticnet")
    if estimator.__name__ == "LogisticRegressionCV":
        if penalty in L1_RATIOS:
            params["l1_ratios"] = (L1_RATIOS[penalty],)
        if "Cs" in params and "alphas" in accepted:
            given = params.pop("Cs")
            params["alphas"] = given if isinstance(given, int) else 1 / np.array(given, float)
        return params
    params.pop("n_jobs", None)
    if penalty is None:
        params["C"] = np.inf
    elif penalty in L1_RATIOS:
        params["l1_ratio"] = L1_RATIOS[penalty]
    elif penalty != "elasticnet":
        raise ValueError(f"penalty must be l1, l2, elasticnet or null, not {penalty!r}.")
    # alpha = 1 / C, since version 1.10.
    old, new = ("C", "alpha") if "alpha" in accepted else ("alpha", "C")
    if old in params:
        if new in params or (old == "C" and not params[old] > 0):
            raise ValueError("Give either C, which must be above 0, or alpha.")
        strength = params.pop(old)
        params[new] = 1 / strength if strength else np.inf
    return params
