"""What to expect of the shipped model on new rows, from its method's outcomes on the outer folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secateur.evaluation.outcome import Outcome
from secateur.scoring.intervals import Span, next_period_interval, sampling_interval
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric
from secateur.scoring.uncertainty import Answers, Contest, resample
from secateur.split.dataset import Dataset

# Folds share training rows, so their mean varies more than its rows suggest, and the shipped model is yet
# another fit. A lead feels that more, because what the two methods share has cancelled.
REFIT_WIDENING, REFIT_WIDENING_OF_LEAD = 1.2, 1.4
# A lead rests on the few rows where two methods differ.
LEAD_WIDENING = 1.1
# A loss can leap from one period to the next, but falls in proportion: this root is nearly a logarithm.
FALLING_ROOT = 16
# With no event in n rows, its rate may still be this many in n.
RULE_OF_THREE = 3


@dataclass(frozen=True)
class Expectation:
    """`methods` has each fold's outcome of one method, for its score, or of two, for the first one's lead."""

    dataset: Dataset
    metric: Metric
    methods: Sequence[Sequence[Outcome]]

    @cached_property
    def mean(self) -> float:
        """Over the folds. AUC is undefined on a fold with one class, and may be so on each of them."""
        values = np.array([fold.value() for fold in self._folds])
        return float(self._pooled.value() if np.isnan(values).all() else np.nanmean(values))

    def interval(self) -> tuple[float, float]:
        """For new rows like the old or, in time order, for the next period."""
        if np.isnan(self.mean):
            return np.nan, np.nan
        periods = self._periods() if self.dataset.folds.ordered else []
        ends = self._next_period(periods) if len(periods) > 1 else self._like_rows()
        low, high = min(ends[0], self.mean), max(ends[1], self.mean)
        return float(max(low, self._span.floor)), float(min(high, self._span.ceiling))

    def is_positive(self) -> bool:
        """Whether a lead was more than noise on the test rows. The next period's may still be negative."""
        return not np.isnan(self.mean) and bool(self._like_rows()[0] > 0)

    @cached_property
    def _span(self) -> Span:
        ceiling = self.metric.highest(self.dataset.classes)
        return Span(0 if len(self.methods) == 1 else -ceiling, ceiling)

    @cached_property
    def _test_rows(self) -> list[np.ndarray]:
        folds = self.dataset.folds
        blocks = {split.name: split.test for split in folds.outer}
        return [folds.rows(blocks[outcome.split]) for outcome in self.methods[0]]

    @cached_property
    def _folds(self) -> list[Contest]:
        return [
            self._contest(rows, [Answers.of(outcome.test, outcome.fit.decision) for outcome in outcomes])
            for rows, *outcomes in zip(self._test_rows, *self.methods, strict=True)
        ]

    @cached_property
    def _pooled(self) -> Contest:
        by_method = zip(*(fold.answers for fold in self._folds), strict=True)
        return self._contest(np.concatenate(self._test_rows), [Answers.join(each) for each in by_method])

    def _contest(self, rows: np.ndarray, answers: list[Answers]) -> Contest:
        dataset = self.dataset
        labels = Labels.of(dataset.truth[rows], dataset.weight[rows], dataset.classes)
        groups = None if dataset.group is None else dataset.group[rows]
        return Contest(self.metric, labels, tuple(answers), groups)

    def _like_rows(self) -> np.ndarray:
        contest, pooled = self._pooled, self._pooled.value()
        widening = 1.0 if len(self.methods) == 1 else LEAD_WIDENING
        if len(self._folds) > 1:
            widening *= REFIT_WIDENING if len(self.methods) == 1 else REFIT_WIDENING_OF_LEAD
        units = len(np.unique(contest.units[contest.labels.weight > 0]))
        ends = sampling_interval(_draws(contest), pooled, units, widening, self._span)
        # The folds' mean and the pooled value differ where folds are small or their models differ in scale.
        centres = [self.mean, pooled, pooled + self._gain_from_more_rows()]
        shifts = self._span.even(centres) - self._span.even(pooled)
        return self._span.restore(self._span.even(ends) + np.array([shifts.min(), shifts.max()]))

    def _gain_from_more_rows(self) -> float:
        """What the outer fits gained over the inner ones, carried on to the shipped model's rows."""
        folds = self.dataset.folds
        split = folds.outer[0]
        inner, outer, shipped = (
            len(folds.rows(each)) for each in (split.inner[0][0], split.train, folds.final.train)
        )
        if folds.ordered or shipped == outer:
            return 0.0
        gains = [
            gain for gain in map(self._gain_of_outer_fits, range(len(self._folds))) if not np.isnan(gain)
        ]
        # A score is taken to improve evenly with the logarithm of the rows.
        return float(np.mean(gains) * np.log(shipped / outer) / np.log(outer / inner)) if gains else 0.0

    def _gain_of_outer_fits(self, fold: int) -> float:
        """On the rows that a fold's inner fits held out, which are other folds' test rows."""
        if not (inner := self._inner(fold)):
            return np.nan
        rows, answers = inner
        places = np.intersect1d(rows, np.concatenate(self._test_rows), return_indices=True)[2]
        outer = [
            Answers.of(each.predictions[places], method[fold].fit.decision)
            for each, method in zip(self._pooled.answers, self.methods, strict=True)
        ]
        return self._contest(rows, outer).value() - self._contest(rows, answers).value()

    def _inner(self, fold: int) -> tuple[np.ndarray, list[Answers]] | None:
        """The training rows of a fold that every method held out, in order, and the answers for them."""
        fits = [method[fold].fit for method in self.methods]
        held = [fit.held_out for fit in fits if fit.held_out]
        if len(held) < len(fits) or not len(rows := np.intersect1d(held[0].rows, held[-1].rows)):
            return None
        answers = []
        for fit, each in zip(fits, held, strict=True):
            places = np.intersect1d(rows, each.rows, return_indices=True)[2]
            answers.append(Answers.of(each.predictions[places], fit.decision))
        return rows, answers

    def _periods(self) -> list[Contest]:
        """The test folds. A lone one comes after the periods that its training rows were held out in."""
        periods = list(self._folds)
        if len(periods) < 3 and (inner := self._inner(0)):
            earlier, block = self._contest(*inner), self.dataset.folds.block[inner[0]]
            periods[:0] = [earlier[np.flatnonzero(block == number)] for number in np.unique(block)]
        return [period for period in periods if not np.isnan(period.value())]

    def _next_period(self, periods: list[Contest]) -> np.ndarray:
        values = np.array([period.value() for period in periods])
        draws = [_draws(period, 1 / len(periods)) for period in periods]
        low, high = (
            next_period_interval(values, np.array([span.even(each).std() for each in draws]), span)
            for span in (replace(self._span, root=FALLING_ROOT), self._span)
        )
        return np.array([low[0], high[1]])


def _draws(contest: Contest, share: float = 1) -> np.ndarray:
    """The bootstrap's or, if that shows no doubt, as far apart as unseen kinds of row could move it."""
    draws, labels = resample(contest, share=share), contest.labels
    unseen = RULE_OF_THREE / np.count_nonzero(labels.weight)
    if not labels.classes:
        score = replace(contest, answers=contest.answers[:1]).value()
        unseen *= score or contest.metric.score(labels, np.full((len(labels.y), 1), labels.mean(labels.y)))
    if len(draws) and np.ptp(draws) > 1e-9 * unseen:
        return draws
    return contest.value() + unseen * np.array([-0.5, 0.5])
