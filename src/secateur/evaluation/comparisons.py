"""The methods that the grafting paper names as comparisons, on grafting's own training and tuning rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from secateur.evaluation.formulas import Graft, graft
from secateur.evaluation.outcome import Branch, Outcome
from secateur.evaluation.tuning_split import TuningSplit
from secateur.grafting.bayes_point import fit_bayes_point
from secateur.pool.families import kernel, single  # noqa: F401 (puts their code in this stage's key)
from secateur.pool.fitting import Fit, fit_recipe
from secateur.pool.spec import FAMILIES, Recipe
from secateur.split.dataset import Dataset

LOGISTIC = [Recipe("logistic_regression", {"C": C, "max_iter": 300}, [{}]) for C in (0.01, 1.0, 100.0)]
RIDGE = [Recipe("ridge", {"alpha": alpha}, [{}]) for alpha in (0.01, 1.0, 100.0)]
SVM = [Recipe("svm", {}, [{"C": 1.0}, {"C": 10.0}], max_rows=FAMILIES["svm"].max_rows)]


def compare(dataset: Dataset, grafts: dict[str, Graft], metric: str, seed: int) -> Branch:
    branch = Branch()
    for split in dataset.folds.outer:
        part, whole = TuningSplit(dataset, split, metric), grafts[split.name]
        mode = "online" if whole.settings.mode == "batch" else "batch"
        formulas = {f"grafting-{mode}": graft(part, replace(whole.settings, mode=mode), whole.lam).formula}
        if dataset.classes:
            formulas["bayes-point"] = fit_bayes_point(
                part.X, part.fit.y, dataset.classes, part.fit.weight, seed=seed
            )
        linear = ("logistic-regression", LOGISTIC) if dataset.classes else ("ridge-regression", RIDGE)
        outcomes = [
            part.outcome(method, formula.predict, size=formula.size) for method, formula in formulas.items()
        ]
        outcomes += [_best(part, method, recipes, seed) for method, recipes in (linear, ("svm", SVM))]
        branch.outcomes += [replace(outcome, validation=None) for outcome in outcomes]
    if len(part.fit_rows) > (SVM[0].max_rows or np.inf):
        branch.notes.append(f"The `svm` comparison trains on a random sample of {SVM[0].max_rows:,} rows.")
    return branch


def _best(part: TuningSplit, method: str, recipes: list[Recipe], seed: int) -> Outcome:
    options = []
    for recipe in recipes:
        fit = fit_recipe(recipe, part.X, part.fit.y, part.fit.weight, part.dataset.classes, [], seed)
        options += [
            (part.loss(tuned), partial(_member, fit, m))
            for m, tuned in enumerate(fit.predict(part.X_tune)[0])
        ]
    return part.outcome(method, min(options, key=lambda option: option[0])[1], size=1)


def _member(fit: Fit, member: int, X: np.ndarray) -> np.ndarray:
    return fit.predict(X)[0][member]
