"""What `select_weights` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.model.blend import Blend
from secateur.scoring import kinds
from secateur.scoring.decision import Decision
from secateur.scoring.labels import all_classes
from secateur.selection.inputs import as_values, model_names, narrow_models
from secateur.selection.predictions import Predictions
from secateur.selection.selector import Selector, Weighting

# Fewer rows may look like ranks by chance.
SURE_RANKS = 20


@dataclass(frozen=True)
class Selection:
    """An ensemble chosen from a pool.

    Attributes:
        weights: (models,), non-negative and summing to 1.
        gap: An upper bound on `objective` minus the optimum. That is the optimum over all models or,
            where members were pruned away, over those kept.
        objective: The value minimised.
        lam: As given or chosen. Infinite where the squared loss does without a graph.
        classes: The labels in the order of the probabilities; empty for regression.
        blend: The weights of the members, their scale, and the calibration.
        decision: The rule from probabilities to classes that serves the metric or the costs.
    """

    weights: np.ndarray
    gap: float
    objective: float
    lam: float
    classes: np.ndarray
    blend: Blend = field(repr=False)
    decision: Decision = field(repr=False)
    # The pool without its rows, which still says what kind of prediction each model gives.
    _kinds: Predictions = field(repr=False)
    _outputs: int = field(repr=False)
    _names: list[Any] = field(repr=False)

    @classmethod
    def of(
        cls,
        selector: Selector,
        weighting: Weighting,
        classes: np.ndarray,
        outputs: int | None = None,
        names: Sequence[Any] = (),
    ) -> "Selection":
        """`outputs` and `names` describe the predictions as the user gave them."""
        pool = selector.scale.given
        return cls(
            weights=weighting.weights,
            gap=weighting.gap,
            objective=weighting.objective,
            lam=weighting.setting.lam,
            classes=classes,
            blend=weighting.blend,
            decision=weighting.decision,
            _kinds=replace(pool, values=np.empty((0, *pool.values.shape[1:]))),
            _outputs=outputs or pool.values.shape[2],
            _names=list(names),
        )

    @property
    def members(self) -> np.ndarray:
        """The models with a weight above zero."""
        return np.flatnonzero(self.weights)

    @property
    def threshold(self) -> float | None:
        """The probability above which the second of two classes is chosen."""
        return self.decision.threshold if len(self.classes) == 2 else None

    def predict(self, predictions: Any) -> np.ndarray:
        """Blend new predictions, shaped like those fitted on: (rows,), or (rows, classes) for 3-D input.

        A pool of -1/+1 votes gives values in [-1, 1]. Only the members' columns are used; those of a
        DataFrame are found by name.
        """
        blended = self.blend_members(self._members_of(predictions))
        if self._outputs > 1:
            return all_classes(blended)
        votes = (self._kinds.low == -1).all() and (self._kinds.span == 2).all()
        return 2 * blended[:, 0] - 1 if votes else blended[:, 0]

    def classify(self, predictions: Any) -> np.ndarray:
        """(rows,) labels for new predictions, by `decision`."""
        if not len(self.classes):
            raise InputError("A regression has no classes. Use predict.")
        return self.classes[self.decision.classify(self.blend_members(self._members_of(predictions)))]

    def blend_members(self, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """From the members' own (rows, members, outputs) to (rows, outputs). Messages count by `rows`."""
        members = self.members
        names = np.array(model_names(self._names, len(self.weights)))[members]
        if (gaps := ~np.isfinite(values).all(axis=2)).any():
            row, member = np.argwhere(gaps)[0]
            number = 1 + (row if rows is None else rows[row])
            raise InputError(
                f"The member {names[member]} has a missing or infinite prediction in row {number:,}."
            )
        if not len(values):
            return np.empty((0, self._kinds.values.shape[2]))
        if not len(self.classes):
            return self.blend(values)
        scores, ranks = self._kinds.scores[members], self._kinds.ranks[members]
        _check_ranks(values, scores, ranks, names)
        span = np.where(ranks, len(values) + 1, self._kinds.span[members])
        values = (values - self._kinds.low[members, None]) / span[:, None]
        kinds.require_probabilities(values[:, ~scores], names[~scores].tolist(), rows)
        return self.blend(narrow_models(values, scores & ~ranks))

    def _members_of(self, predictions: Any) -> np.ndarray:
        if self._names and hasattr(predictions, "columns"):
            wanted = [self._names[member] for member in self.members]
            if absent := [name for name in wanted if name not in predictions.columns]:
                raise InputError(f"The predictions lack the members {absent}.")
            return as_values(predictions[wanted])
        values = as_values(predictions)
        if values.shape[1:] != (len(self.weights), self._outputs):
            raise InputError(
                f"Expected {len(self.weights)} models with {self._outputs} output(s) each, "
                f"not {values.shape[1]} with {values.shape[2]}."
            )
        return values[:, self.members]


def _check_ranks(values: np.ndarray, scores: np.ndarray, ranks: np.ndarray, names: np.ndarray) -> None:
    """Ranks are read as shares of their own rows, so the new predictions must be of the old kind."""
    found = scores.copy()
    found[scores] = kinds.are_ranks(values[:, scores])
    if (lost := ranks & ~found).any():
        raise InputError(f"{names[lost][0]} gave ranks, so it must rank the {len(values):,} new rows too.")
    if (new := found & ~ranks).any() and len(values) >= SURE_RANKS:
        raise InputError(f"{names[new][0]} ranks the new rows, but did not rank all the old rows together.")
