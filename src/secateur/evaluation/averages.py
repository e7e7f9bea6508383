"""The grafting branch's results: bags averaged at every rate and count, both chosen on the tuning set."""

import time
from dataclasses import replace
from typing import Any

from secateur.cache.task import Store
from secateur.evaluation.formulas import Graft
from secateur.evaluation.outcome import Branch, Outcome
from secateur.evaluation.tuning_split import TuningSplit
from secateur.grafting.averaging import rank_bags, top_averages
from secateur.grafting.formula import Formula
from secateur.grafting.tuning import squared_error
from secateur.split.dataset import Dataset


def average_bags(
    dataset: Dataset,
    grafts: dict[str, Graft],
    store: Store,
    series: list[dict[str, Any]],
    counts: list[int],
    metric: str,
) -> Branch:
    branch = Branch()
    stored = [[store[key] for key in each["keys"]] for each in series]
    for split in dataset.folds.splits:
        part, whole = TuningSplit(dataset, split, metric), grafts[split.name]
        smooth = squared_error(part.tune.y, len(part.tune.y), dataset.classes, part.tune.weight)
        candidates: dict[str, list[tuple[Formula, dict[str, Any]]]] = {"grafting": [(whole.formula, {})]}
        for each, fitted in zip(series, stored, strict=True):
            bags = [bag[split.name] for bag in fitted]
            order = rank_bags(bags, part.X_tune, part.tune.y, part.loss, part.tune.weight)
            for count, formula in zip(counts, top_averages(bags, order, counts), strict=True):
                tags = {"rate": each["rate"], "count": count}
                candidates.setdefault(each["method"], []).append((formula, tags))
                if split.test:
                    point = part.outcome(each["method"], formula.predict, size=formula.size, tags=tags)
                    branch.plot("bags", replace(point, validation=None))
        for method, options in candidates.items():
            losses = [
                (part.loss(p), smooth(p)) for p in (formula.predict(part.X_tune) for formula, _ in options)
            ]
            formula, tags = options[losses.index(min(losses))]
            branch.outcomes.append(_outcome(part, method, formula, {"lam": whole.lam, **tags}))
    if grafts["final"].settings.degree == 1:
        branch.notes.append("Grafting uses single features, not products (see `grafting.degree`).")
    return branch


def _outcome(part: TuningSplit, method: str, formula: Formula, tags: dict[str, Any]) -> Outcome:
    start = time.process_time()
    formula.predict(part.X_tune)
    latency = 1e6 * (time.process_time() - start) / len(part.tune_rows)
    design = (part.preprocessor, formula)
    return part.outcome(method, formula.predict, size=formula.size, latency=latency, tags=tags, design=design)
