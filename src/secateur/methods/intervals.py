"""Fit conformal intervals to a method's held-out residuals, with a small model of each row's difficulty."""

from dataclasses import replace

import numpy as np

from secateur.methods.contract import HeldOut
from secateur.model.fit import Members
from secateur.model.intervals import Intervals, difficulty_inputs
from secateur.pool.fitting import fit_recipe
from secateur.pool.spec import Recipe
from secateur.selection.drift import design_effect
from secateur.split.view import TrainingView

# With fewer rows every interval is equally wide, and more than the most add nothing.
FEWEST_ROWS, MOST_ROWS = 100, 20_000
KEPT_RESIDUALS = 1_999
# Beyond this many columns, difficulty is judged by the prediction alone.
MOST_COLUMNS = 300
CROSS_FITS = 3
# With more rows than this sharing each error, the drift outweighs what the columns say of difficulty.
CLEAR_DRIFT = 8
# No row is taken to be easier than this share of the average, in the root of the residual's size.
EASIEST = 0.3
DIFFICULTY = Recipe(
    "xgboost",
    {"max_depth": 3, "learning_rate": 0.08, "min_child_weight": 20, "max_bin": 32, "gamma": 4.0},
    [{"n_estimators": 50}],
)


def fit_intervals(view: TrainingView, held_out: HeldOut) -> Intervals:
    places = np.flatnonzero(view.labels(held_out.rows).weight)
    if len(places) > MOST_ROWS:
        places = np.sort(np.random.default_rng(view.seed).choice(places, MOST_ROWS, replace=False))
    rows, predictions = held_out.rows[places], held_out.predictions[places, 0]
    residuals, weight = view.y[rows] - predictions, view.weight[rows]
    # Roots keep a few wild residuals from deciding the whole fit.
    roots = np.sqrt(np.abs(residuals))
    if len(rows) < FEWEST_ROWS or not np.ptp(roots):
        return Intervals(_quantiles(residuals, weight))
    if view.ordered and _drifts(view, rows, residuals):
        # The next period's level may move either way, and the rows that erred most did so for their dates.
        return Intervals(_quantiles(np.append(residuals, -residuals), np.tile(weight, 2)))

    from secateur.pool.families import boosting  # noqa: F401 (puts its code in the cache key)

    plain = view.schema.plain_width
    columns = plain if isinstance(view.X, np.ndarray) and plain <= MOST_COLUMNS else 0
    X = view.X[rows]
    inputs = difficulty_inputs(X, columns, predictions)
    categorical = [column for column in view.categorical if column < columns]

    def difficulty(part: np.ndarray) -> Members:
        return fit_recipe(DIFFICULTY, inputs[part], roots[part], weight[part], 0, categorical, view.seed)

    # Each residual is scaled by a model that never saw it, as a new row's will be.
    whole = Intervals(np.zeros(1), difficulty(np.arange(len(rows))), columns, EASIEST * float(roots.mean()))
    groups = view.groups(rows)
    units = np.arange(len(rows)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if units.max() < CROSS_FITS:
        units = np.arange(len(rows))
    fold = np.random.default_rng(view.seed).permutation(units.max() + 1)[units] % CROSS_FITS
    scales = np.empty(len(rows))
    for number in range(CROSS_FITS):
        held = fold == number
        scales[held] = replace(whole, difficulty=difficulty(~held)).scales(X[held], predictions[held])
    return replace(whole, residuals=_quantiles(residuals / scales, weight))


def _drifts(view: TrainingView, rows: np.ndarray, residuals: np.ndarray) -> bool:
    assert view.cells is not None
    period = np.empty(len(view.y), int)
    period[view.held_rows] = view.cells
    return design_effect((view.weight[rows] * residuals)[:, None], period[rows]) > CLEAR_DRIFT


def _quantiles(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """With equal weights and few enough values, the values themselves in order."""
    count = min(len(values), KEPT_RESIDUALS)
    return np.quantile(values, np.arange(1, count + 1) / (count + 1), weights=weight, method="inverted_cdf")
