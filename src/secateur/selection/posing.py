"""From a pool and a metric to the problem that weights it: the metric's loss, on a common scale."""

import numpy as np

from secateur.scoring.labels import Labels
from secateur.scoring.measures import auc, average_precision
from secateur.scoring.metrics import Metric
from secateur.scoring.rules import most_likely
from secateur.selection.absolute import AbsoluteProblem
from secateur.selection.drift import CHANCE_DRIFT, rows_per_error, steadied
from secateur.selection.hinge import HingeProblem
from secateur.selection.predictions import Predictions
from secateur.selection.problem import RowLinks, Setting, WeightProblem
from secateur.selection.scale import CommonScale
from secateur.selection.squared import SquaredProblem

# Enough to make the optimum unique. More gave larger ensembles, and no better ones.
RIDGE = 1.0


def least_scale(predictions: Predictions, labels: Labels, metric: Metric) -> CommonScale:
    """What no blend can do without: probabilities in place of scores, and logarithms for their loss."""
    if not labels.classes:
        predictions = predictions.tamed(labels.y)
    scale = CommonScale(predictions, labels, logarithmic=metric.fitting_loss == "squared_log")
    return scale.rescaled(predictions.scores)


def may_rescale(metric: Metric, calibrate: bool) -> bool:
    """Without calibration, probabilities keep their scale unless the metric goes by their order alone."""
    return calibrate or metric.measure in (auc, average_precision) or metric.rule is not most_likely


def pose(
    scale: CommonScale, metric: Metric, loss: str, links: RowLinks, rescale: bool
) -> tuple[CommonScale, WeightProblem]:
    """`loss` is "hinge", or "squared" for the metric's own. Probabilities are rescaled only if that helps."""
    if loss == "hinge":
        return scale, HingeProblem(scale.predictions, scale.targets, links)
    if metric.fitting_loss == "absolute":
        return scale, AbsoluteProblem(scale.predictions, scale.targets, links)
    problem = SquaredProblem(scale.predictions, scale.targets, links)
    if rescale and scale.labels.classes and _is_misled(scale, problem):
        scale = scale.rescaled(scale.survey.off_scale())
        problem = SquaredProblem(scale.predictions, scale.targets, links)
    return scale, problem


def against_drift(problem: WeightProblem, steady: np.ndarray, periods: int) -> WeightProblem:
    """The same problem, unless it is of values whose periods err together. See `drift.steadied`."""
    if not problem.links.ordered or problem.labels.classes:
        return problem
    plain = Setting(np.inf, RIDGE)
    if rows_per_error(problem, plain) <= CHANCE_DRIFT:
        return problem
    return type(problem)(steadied(problem, plain, steady, periods), problem.labels, problem.links)


def _is_misled(scale: CommonScale, problem: WeightProblem) -> bool:
    """Whether the squared loss passes over good models for their scale. A trial on a few of them says."""
    survey, plain = scale.survey, Setting(np.inf, RIDGE)
    if not survey.off_scale().any():
        return False
    weights = problem.solve([plain])[0]
    if not len(slighted := survey.slighted(weights)):
        return False
    models = np.union1d(slighted, np.flatnonzero(weights))
    few = CommonScale(Predictions.of(survey.predictions.members(models)), survey.labels)
    rescaled = few.rescaled(survey.off_scale()[models]).predictions
    trial = SquaredProblem(rescaled, survey.labels, RowLinks()).solve([plain])[0]
    return survey.tells_more(np.einsum("rmo,m->ro", rescaled.values, trial), survey.blend(weights))
