"""The default formula: its Elo on TabArena, its length on Telco, and what it makes of noise columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.arena import OURS, arena_sets, standing
from benchmarks.measure import DATA, Row
from secateur import GraftingClassifier, GraftingRegressor

NOISY_SETS = ["diabetes", "credit-g", "concrete_compressive_strength", "healthcare_insurance_expenses"]
NOISY_SETS += ["maternal_health_risk", "airfoil_self_noise", "wine_quality", "Bank_Customer_Churn", "jm1"]


def formula_for(task: str, **settings: object) -> GraftingClassifier | GraftingRegressor:
    return (GraftingRegressor if task == "regression" else GraftingClassifier)(**settings)


def arena(rival: str, lead: int, **settings: object) -> Iterator[Row]:
    errors, sizes = {}, []
    for data in arena_sets():
        formula = formula_for(data.task, **settings).fit(data.X, data.y)
        errors[data.name] = data.error(formula)
        sizes.append(len(formula.terms_))
    elo, low, high = standing(pd.Series(errors), rival)
    yield Row(
        f"Formula, TabArena, {settings or 'defaults'}: Elo on {len(errors)} sets",
        f"{elo[OURS]:.0f}, with a median of {np.median(sizes):.0f} terms and at most {max(sizes)}",
        f"{rival}: {elo[rival]:.0f}",
        f"{elo[OURS] - elo[rival]:+.0f} ({low:+.0f} to {high:+.0f})",
        f"{lead:+d}",
    )


def telco() -> Iterator[Row]:
    X = pd.read_csv(DATA / "exports" / "telco.csv", na_values=" ").drop(columns="customerID")
    y = X.pop("Churn") == "Yes"
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(),
    )
    formula, linear = GraftingClassifier(), make_pipeline(columns, LogisticRegression(max_iter=1000))
    chances, sizes = np.empty((2, len(y))), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        for place, model in enumerate((formula, linear)):
            chances[place, test] = model.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])[:, 1]
        sizes.append(len(formula.terms_))
    ours, theirs = (f"log loss {log_loss(y, each):.4f}, AUC {roc_auc_score(y, each):.4f}" for each in chances)
    whole = len(formula.fit(X, y).terms_)
    terms = f"{whole} terms; {min(sizes)} to {max(sizes)} in the folds"
    yield Row("Formula, Telco, 5 folds", ours, f"logistic regression: {theirs}", terms, "no worse, 30 terms")


def noise() -> Iterator[Row]:
    random, counts = np.random.default_rng(0), {}
    for data in arena_sets(NOISY_SETS):
        added = pd.DataFrame(random.normal(size=(len(data.y), 10)), data.X.index).add_prefix("noise")
        terms = formula_for(data.task).fit(data.X.join(added), data.y).terms_
        counts[data.name] = (sum(max(term) >= data.X.shape[1] for term in terms), len(terms))
    noisy, total = np.sum(list(counts.values()), axis=0)
    worst = max(counts, key=lambda name: counts[name][0] / counts[name][1])
    yield Row(
        f"Formula, ten noise columns added to {len(counts)} sets: terms that use one",
        f"{noisy} of {total}; at worst {counts[worst][0]} of {counts[worst][1]}, on {worst}",
        ratio=f"{noisy / total:.1%}",
        target="5%",
    )


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        yield from telco()
        yield from noise()
        yield from arena("EBM (default)", 0)
        yield from arena("LR (tuned)", 150, max_terms=20)
