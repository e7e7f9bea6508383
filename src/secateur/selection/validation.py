"""A blend beside the best single model, both chosen and scored by the same cross-validation."""

import numpy as np

from secateur.scoring.uncertainty import Answers, Contest
from secateur.selection.baselines import best_single
from secateur.selection.problem import Setting
from secateur.selection.selector import Selector


def cross_validated_scores(selector: Selector, setting: Setting) -> tuple[float, float]:
    """Of the blend and of the best single model. Thresholds too come from the other folds."""
    scale, metric = selector.scale, selector.metric
    rows, blended = selector.validate(setting)
    models = np.flatnonzero(scale.given.usable)
    # Each model stands as the user gave it, unless it gave scores.
    values = scale.given.members(models)
    scores = scale.given.scores[models]
    values[:, scores] = scale.predictions.members(models[scores])
    singles = []
    for train, held in selector.pairs():
        labels = selector.labels(train)
        best = values[:, best_single(values, labels, metric)]
        singles.append(Answers.of(best[held], metric.rule(labels, best)))
    ours, theirs = (Contest(metric, scale.labels[rows], (each,)) for each in (blended, Answers.join(singles)))
    return ours.value(), theirs.value()
