"""Grafting's test accuracy: the paper's table 1, the best formulas on ijcnn1, and bagging on other tables.

Every choice (lam, rate, count, weights, the peers' settings) is made on the tuning rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBClassifier

from benchmarks.grafting_data import Part, accuracy, libsvm, paper_split, shuffled, suite
from benchmarks.measure import Row
from secateur.grafting.averaging import PAPER_COUNTS, bag_weights, rank_bags, top_averages
from secateur.grafting.bags import fit_bags
from secateur.grafting.bayes_point import fit_bayes_point
from secateur.grafting.fit import fit_formula
from secateur.grafting.formula import Formula, average
from secateur.grafting.path import choose_lam
from secateur.grafting.settings import REMOVALS, Settings
from secateur.grafting.tuning import squared_error

SEEDS = range(3)
PAPER_RATES = (0.5, 0.7, 0.8, 0.9)
PAPER_LAM = 1e-3
PAPER_TABLE = {"plain": "93.09%", "rows": "93.61%", "features": "93.78%"}
BEST = Settings(degree=3, max_terms=600)


def summary(accuracies: list[float], sizes: list[int] | None = None) -> str:
    spread = f" ({min(accuracies):.2%} to {max(accuracies):.2%})" if len(accuracies) > 1 else ""
    return f"{np.mean(accuracies):.2%}{spread}" + (f", {'/'.join(map(str, sizes))} terms" if sizes else "")


def bagged(train: Part, tune: Part, lam: float, settings: Settings, remove: str, seed: int) -> Formula:
    """The paper's procedure: 40 bags at each rate, with rank, rate and count set by tuning accuracy."""

    def error(probabilities: np.ndarray) -> float:
        return np.mean(probabilities.argmax(axis=1) != tune[1])

    start, averages = fit_formula(*train, 2, lam, settings), []
    for rate in PAPER_RATES:
        bags = fit_bags(*train, 2, lam, settings, remove, rate, range(40), seed, start=start)
        averages += top_averages(bags, rank_bags(bags, *tune, error), PAPER_COUNTS)
    return averages[rank_bags(averages, *tune, error)[0]]


def table_one() -> Iterator[Row]:
    regimes = {"paper's regime": Settings(standardize=False, mode="online"), "tuned": Settings()}
    for regime, settings in regimes.items():
        accuracies, sizes = defaultdict(list), defaultdict(list)
        for seed in SEEDS:
            train, tune, test = paper_split(seed)
            lam = choose_lam(*train, *tune, 2, settings)[0] if regime == "tuned" else PAPER_LAM
            formulas = {"plain": fit_formula(*train, 2, lam, settings)}
            formulas |= {remove: bagged(train, tune, lam, settings, remove, seed) for remove in REMOVALS}
            for method, formula in formulas.items():
                accuracies[method].append(accuracy(formula, *test))
                sizes[method].append(formula.size)
        for method, values in accuracies.items():
            paper = f"paper: {PAPER_TABLE[method]}" if method in PAPER_TABLE else ""
            target = "98.2%" if (regime, method) == ("tuned", "plain") else ""
            yield Row(
                f"ijcnn1 pairs, {regime}, {method}", summary(values, sizes[method]), paper, target=target
            )


def peers(train: Part, tune: Part) -> dict[str, Any]:
    def tuned(models: list[Any]) -> Any:
        fitted = [make_pipeline(StandardScaler(), model).fit(*train) for model in models]
        return max(fitted, key=lambda model: model.score(*tune)) if len(fitted) > 1 else fitted[0]

    return {
        "logistic regression": tuned([LogisticRegression(C=C, max_iter=1000) for C in (0.01, 1, 100)]),
        "linear SVM": tuned([LinearSVC(C=C) for C in (0.01, 1, 100)]),
        "RBF SVM (C = 10)": tuned([SVC(C=10, cache_size=1000)]),
        "XGBoost (300 trees of depth 8)": tuned([XGBClassifier(n_estimators=300, max_depth=8)]),
    }


def comparisons(name: str, splits: list[list[Part]], targets: dict[str, str]) -> Iterator[Row]:
    accuracies, sizes = defaultdict(list), defaultdict(list)
    for train, tune, test in splits:
        lam, pairs = choose_lam(*train, *tune, 2)
        formulas = {"batch pairs": pairs, "batch triples": choose_lam(*train, *tune, 2, BEST)[1]}
        formulas["online pairs at the batch lam"] = fit_formula(*train, 2, lam, Settings(mode="online"))
        formulas["Bayes point machine"] = fit_bayes_point(*train, 2)
        for method, formula in formulas.items():
            accuracies[method].append(accuracy(formula, *test))
            sizes[method].append(formula.size)
        for method, model in peers(train, tune).items():
            accuracies[method].append(model.score(*test))
    for method, values in accuracies.items():
        yield Row(f"ijcnn1, {name}, {method}", summary(values, sizes[method]), target=targets.get(method, ""))


def best_formulas() -> Iterator[Row]:
    targets = {"batch pairs": "98.2%", "batch triples": "99.0%, 600 terms"}
    yield from comparisons("paper's split", [paper_split(seed) for seed in SEEDS], targets)
    (X, y), (X_test, y_test) = libsvm("ijcnn1")
    official = [*shuffled(X.toarray(), y, [40_000], seed=0), (X_test.toarray(), y_test)]
    yield from comparisons("official split", [official], {})


def bagging_elsewhere() -> Iterator[Row]:
    """Brier score relative to one tuned fit, on the suite's classification sets."""
    ratios = defaultdict(list)
    for X, y, classes in suite():
        scores = defaultdict(float)
        for seed in SEEDS:
            train, tune, test = shuffled(X, y, [len(y) // 2, 7 * len(y) // 10], seed)
            brier = squared_error(test[1], len(test[1]), classes)
            lam, start = choose_lam(*train, *tune, classes)
            plain = brier(start.predict(test[0]))
            for remove in REMOVALS:
                for rate in (0.2, 0.5):
                    bags = fit_bags(*train, classes, lam, None, remove, rate, range(20), seed, start=start)
                    formulas = {
                        "all 20": average(bags),
                        "top 5": top_averages(bags, rank_bags(bags, *tune), [5])[0],
                        "weighted": average(bags, bag_weights(bags, *tune)),
                    }
                    for how, formula in formulas.items():
                        scores[f"{rate:.0%} of {remove} removed, {how}"] += (
                            brier(formula.predict(test[0])) / plain
                        )
        for method, total in scores.items():
            ratios[method].append(total / len(SEEDS))
    for method, values in ratios.items():
        wins = f"better on {sum(value < 1 for value in values)} of {len(values)}"
        mean = np.exp(np.mean(np.log(values)))
        yield Row(f"Suite, {method}", wins, ratio=f"{mean:.3f} ({min(values):.2f} to {max(values):.2f})")


def run() -> Iterator[Row]:
    for section in (table_one, best_formulas, bagging_elsewhere):
        yield from section()
