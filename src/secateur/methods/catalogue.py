"""The methods. An entry here, and the function that it names, are all that a new one needs.

The config and the Snakefile import this module, so it names the functions and does not import them.
"""

from dataclasses import dataclass
from typing import Literal

# The stage that fits a method decides what its function is given: a `PoolEvidence` in `weights`, a
# `FormulaEvidence` in `averages` and `comparisons`, and a plain `Evidence` in `evaluate`.
Stage = Literal["evaluate", "weights", "averages", "comparisons"]
CLASSES = ("binary", "multiclass")


@dataclass(frozen=True)
class Method:
    """`fit` names a function from evidence to a `MethodFit`, or to None where the method has nothing to add.

    A method that `ships` can be saved. One that `competes` is considered by `ship: auto`, so its held-out
    predictions must not have shaped it. `colour` and `marker` are its look in figures.
    """

    name: str
    description: str
    stage: Stage
    fit: str
    ships: bool = False
    competes: bool = False
    tasks: tuple[str, ...] = (*CLASSES, "regression")
    colour: str = "#767676"
    marker: str = "h"

    @property
    def is_formula(self) -> bool:
        """Whether its size counts terms rather than models."""
        return self.stage == "averages"

    @property
    def branch(self) -> str:
        return "rse" if self.stage == "weights" else "grafting"


# In the order of the tables. The colours are Okabe and Ito's; markers repeat the distinction, for print.
_ENTRIES = [
    Method(
        "constant",
        "The same answer for every row. A model that cannot beat it has learnt nothing.",
        "evaluate",
        "secateur.methods.constant:constant",
        marker="x",
    ),
    Method(
        "best-single",
        "The one model of the pool that did best on training rows.",
        "weights",
        "secateur.methods.baselines:best_single",
        ships=True,
        competes=True,
        colour="#000000",
        marker="s",
    ),
    Method(
        "average-all",
        "Every model of the pool, with equal weights.",
        "weights",
        "secateur.methods.baselines:average_all",
    ),
    Method(
        "greedy",
        "Models added one at a time, each time the one that helps most.",
        "weights",
        "secateur.methods.baselines:greedy",
        ships=True,
        colour="#E69F00",
        marker="D",
    ),
    Method(
        "stacking",
        "A linear model on top of every model of the pool.",
        "weights",
        "secateur.methods.baselines:stacking",
    ),
    Method(
        "rse",
        "An equal vote of the models that rse-w keeps.",
        "weights",
        "secateur.methods.rse:equal_vote",
        ships=True,
        tasks=("binary",),
        colour="#56B4E9",
        marker="v",
    ),
    Method(
        "rse-w",
        "A weighted vote of a few models, chosen on their yes-or-no answers.",
        "weights",
        "secateur.methods.rse:weighted_vote",
        ships=True,
        tasks=("binary",),
        colour="#009E73",
        marker="^",
    ),
    Method(
        "rse-soft",
        "A weighted blend of a few models, chosen on their probabilities or values.",
        "weights",
        "secateur.methods.rse:soft",
        ships=True,
        competes=True,
        colour="#0072B2",
        marker="o",
    ),
    Method(
        "grafting",
        "One formula: a sum of bends, steps and categories of the columns, and their products.",
        "averages",
        "secateur.methods.formulas:plain",
        ships=True,
        competes=True,
        colour="#D55E00",
        marker="P",
    ),
    Method(
        "grafting-rows",
        "The average of formulas without bends, fitted to random subsets of the rows.",
        "averages",
        "secateur.methods.bagging:without_rows",
        ships=True,
        competes=True,
        colour="#CC79A7",
        marker="X",
    ),
    Method(
        "grafting-features",
        "The average of formulas without bends, fitted to random subsets of the features.",
        "averages",
        "secateur.methods.bagging:without_features",
        ships=True,
        competes=True,
        colour="#882255",
        marker="p",
    ),
    Method(
        "grafting-online",
        "For comparison: a formula without bends, which looks at each candidate term only once.",
        "comparisons",
        "secateur.methods.comparisons:online",
    ),
    Method(
        "grafting-batch",
        "For comparison: one formula without bends, like those that are averaged.",
        "comparisons",
        "secateur.methods.comparisons:batch",
    ),
    Method(
        "bayes-point",
        "For comparison: an average of perceptrons on the plain columns.",
        "comparisons",
        "secateur.methods.comparisons:bayes_point",
        tasks=CLASSES,
    ),
    Method(
        "logistic-regression",
        "For comparison: a linear model on the plain columns.",
        "comparisons",
        "secateur.methods.comparisons:logistic_regression",
        tasks=CLASSES,
    ),
    Method(
        "ridge-regression",
        "For comparison: a linear model on the plain columns.",
        "comparisons",
        "secateur.methods.comparisons:ridge_regression",
        tasks=("regression",),
    ),
    Method(
        "svm",
        "For comparison: one support vector machine.",
        "comparisons",
        "secateur.methods.comparisons:svm",
    ),
]
METHODS = {method.name: method for method in _ENTRIES}


def methods_of(stage: Stage) -> list[Method]:
    return [method for method in METHODS.values() if method.stage == stage]
