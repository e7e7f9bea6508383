"""The scale on which a pool's members are weighted, and the blend that carries it to new rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secateur.model.blend import Blend, MemberScale
from secateur.scoring.labels import Labels
from secateur.selection.calibration import platt
from secateur.selection.predictions import Predictions

# Members are surveyed on a sample of about this many cells, within these numbers of rows.
SURVEY_CELLS, FEWEST_ROWS, MOST_ROWS = 4_000_000, 2_000, 50_000
CONTENDERS = 16
# A member is off the scale if a straight line through its predictions saves this share of its loss, and
# the loss of this many rows.
OFF_SHARE, OFF_ROWS = 0.02, 8.0
# Rescaling must let the blend tell the classes apart better, by this many standard errors.
PROOF = 1.0


@dataclass(frozen=True)
class CommonScale:
    """`given` and `labels` are as they came. `members` rescales probabilities; `logarithmic`, values."""

    given: Predictions
    labels: Labels
    members: MemberScale | None = None
    logarithmic: bool = False

    @cached_property
    def predictions(self) -> Predictions:
        """On the common scale, which takes a copy unless that is the scale they came on."""
        return self.given.mapped(self.apply) if self.members or self.logarithmic else self.given

    @cached_property
    def targets(self) -> Labels:
        return replace(self.labels, y=np.log1p(self.labels.y.clip(0))) if self.logarithmic else self.labels

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Put (rows, models, outputs) on the common scale."""
        if self.logarithmic:
            return np.log1p(values.clip(0))
        return self.members(values) if self.members else values

    def restore(self, blended: np.ndarray) -> np.ndarray:
        """From a mean on the common scale to the labels' own."""
        return np.expm1(blended) if self.logarithmic else blended

    def carried(self, blend: Blend, members: np.ndarray) -> Blend:
        """From a blend of `members` on the common scale to one of their predictions as given."""
        scale = self.members and self.members.only(members.tolist())
        return replace(
            blend, scale=scale if scale and any(scale.changed) else None, logarithmic=self.logarithmic
        )

    def rescaled(self, models: np.ndarray) -> "CommonScale":
        """With the marked models, and all that give scores, turned into true probabilities."""
        given, rows = self.given, survey_rows(self.given, self.labels)
        changed = (models | given.scores) & given.usable
        if not changed.any():
            return self
        sample, labels = given[rows], self.labels[rows]
        slopes, biases = np.ones(len(changed)), np.zeros((len(changed), given.values.shape[2]))
        for model in np.flatnonzero(changed):
            slopes[model], biases[model] = platt(sample.members([model])[:, 0], labels, given.scores[model])
        # Turning a model's order round is no change of scale.
        changed &= (slopes > 0) | given.scores
        scale = MemberScale(changed.tolist(), given.scores.tolist(), slopes.tolist(), biases.tolist())
        return replace(self, members=scale)

    @cached_property
    def survey(self) -> "Survey":
        rows = survey_rows(self.given, self.labels)
        return Survey(rows, self.predictions[rows], self.targets[rows])


def survey_rows(predictions: Predictions, labels: Labels) -> np.ndarray:
    rows = np.flatnonzero(labels.weight)
    enough = int(np.clip(SURVEY_CELLS // predictions.values[0].size, FEWEST_ROWS, MOST_ROWS))
    if len(rows) <= enough:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, enough, replace=False))


class Survey:
    """Each model's mean squared error on some `rows`: as it is (`loss`), and on the best line (`lined`).

    `shift` is the part of the loss that comes of predicting a class too often or too seldom.
    """

    def __init__(self, rows: np.ndarray, predictions: Predictions, labels: Labels) -> None:
        self.rows, self.predictions, self.labels = rows, predictions, labels
        self.share = labels.weight / labels.weight.sum()
        self.rates = self.share @ labels.targets
        means, squares, products = predictions.moments(self.share, labels.targets)
        self.loss, self.lined = self._losses(means, squares, products)
        self.shift = np.square(means - self.rates).sum(axis=1)
        self.loss[~predictions.usable] = self.lined[~predictions.usable] = np.inf

    def contenders(self, allowed: np.ndarray) -> np.ndarray:
        """The few `allowed` models among which the best by any metric is likely to be."""
        places = np.minimum(
            *(np.where(allowed, each, np.inf).argsort().argsort() for each in (self.loss, self.lined))
        )
        best = places.argsort(kind="stable")[:CONTENDERS]
        return best[allowed[best]]

    def off_scale(self) -> np.ndarray:
        usable = self.predictions.usable
        loss, lined = self.loss[usable], self.lined[usable]
        off = usable.copy()
        off[usable] = loss - lined > max(OFF_SHARE, OFF_ROWS / self.labels.weight.sum()) * loss
        return off

    def slighted(self, weights: np.ndarray) -> np.ndarray:
        """The best models off the scale that are shifted, as by class weights, or rival this blend."""
        blend = self.blend(weights)
        weighted = self.share[:, None] * blend
        moments = weighted.sum(axis=0), (weighted * blend).sum(), (weighted * self.labels.targets).sum()
        lined = self._losses(*(np.array([each]) for each in moments))[1][0]
        suspects = (self.shift > OFF_SHARE * self.loss) | (self.lined < (1 + OFF_SHARE) * lined)
        models = np.flatnonzero(suspects & self.off_scale())
        models = models[self.lined[models].argsort()[:CONTENDERS]]
        # A vote has no scale.
        return models[~np.isin(self.predictions.members(models), (0, 1)).all(axis=(0, 2))]

    def blend(self, weights: np.ndarray) -> np.ndarray:
        members = np.flatnonzero(weights)
        return np.einsum("rmo,m->ro", self.predictions.members(members), weights[members])

    def tells_more(self, challenger: np.ndarray, blend: np.ndarray) -> bool:
        """Whether the first of two blends has the smaller squared error once both are calibrated."""
        losses = []
        for probabilities in (challenger, blend):
            slope, bias = platt(probabilities, self.labels, False)
            fitted = MemberScale([True], [False], [slope], [bias.tolist()])(probabilities[:, None])[:, 0]
            losses.append(np.square(fitted - self.labels.targets).sum(axis=1))
        saved, weight = losses[1] - losses[0], self.labels.weight
        # Two blends that differ only by rounding have no noise either, so it must also save a row's loss.
        return bool(weight @ saved > max(PROOF * np.sqrt(weight @ saved**2), self.share @ losses[1]))

    def _losses(
        self, means: np.ndarray, squares: np.ndarray, products: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        target_square = self.share @ np.square(self.labels.targets).sum(axis=1)
        variance = np.maximum(squares - np.square(means).sum(axis=1), 1e-6 * squares + 1e-300)
        covariance = np.maximum(products - means @ self.rates, 0)
        explained = covariance**2 / variance
        return squares - 2 * products + target_square, target_square - self.rates @ self.rates - explained
