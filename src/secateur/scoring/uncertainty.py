"""How far a score would move on another sample of rows: the Poisson bootstrap, over rows or groups.

A resample cannot hold a kind of row that the sample lacks, so no errors in 40 rows would prove a model
perfect. `resample` therefore adds about one unlucky and one lucky row, as the binomial's uniform prior does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels, all_classes, narrow
from secateur.scoring.metrics import Metric

DRAWS, FEWEST_DRAWS = 200, 20
# Beyond this many rows x outputs the draws use a sample, and their spread is scaled to the full count.
MAX_CELLS = 30_000
# The sample keeps this many right and wrong rows of each of a few classes, and ten times as many groups or
# largest misses.
FEWEST = 200
# An unlucky value is missed by this many times the largest miss seen, and counts as this much of a row.
UNLUCKY_MISS, UNLUCKY_SHARE = 1.5, 0.5
# A challenger is the best of many on the rows that judge it, so its lead must be this many standard errors.
MARGIN = 2.5
# The fewest draws almost never overstate a standard error so much that this share of the margin is a proof.
HOPELESS = 0.6
# Fewer rows outside the largest class say too little about their own standard error.
FEWEST_OF_OTHER_CLASSES = 10


@dataclass(frozen=True)
class Answers(Decision):
    """Predictions with the class that each row was given, so that folds with different rules can join."""

    predictions: np.ndarray = field(kw_only=True)
    chosen: np.ndarray = field(kw_only=True)

    @classmethod
    def of(cls, predictions: np.ndarray, decision: Decision) -> "Answers":
        return cls(predictions=predictions.astype(float), chosen=decision.classify(predictions))

    @classmethod
    def join(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(
            predictions=np.concatenate([part.predictions for part in parts]),
            chosen=np.concatenate([part.chosen for part in parts]),
        )

    def __getitem__(self, rows: np.ndarray) -> "Answers":
        return Answers(predictions=self.predictions[rows], chosen=self.chosen[rows])

    def classify(self, predictions: np.ndarray) -> np.ndarray:
        return self.chosen


@dataclass(frozen=True)
class Contest:
    """One method's answers on some rows, or two methods' on the same rows. `groups` are dependent rows."""

    metric: Metric
    labels: Labels
    answers: tuple[Answers, ...]
    groups: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray) -> "Contest":
        groups = None if self.groups is None else self.groups[rows]
        return Contest(self.metric, self.labels[rows], tuple(each[rows] for each in self.answers), groups)

    @property
    def units(self) -> np.ndarray:
        """A number from 0 for each independent row or group."""
        if self.groups is None:
            return np.arange(len(self.labels.y))
        return np.unique(self.groups, return_inverse=True)[1]

    def value(self, weight: np.ndarray | None = None) -> float:
        """The score of one method, or how much better the first of two is."""
        labels = self.labels if weight is None else replace(self.labels, weight=weight)
        scores = [self.metric.score(labels, each.predictions, each) for each in self.answers]
        if len(scores) == 1:
            return scores[0]
        return scores[0] - scores[1] if self.metric.higher_is_better else scores[1] - scores[0]


def resample(contest: Contest, imagine: bool = True, share: float = 1) -> np.ndarray:
    """The contest's value on a `share` of `DRAWS` resamples, but for those on which it is undefined."""
    random = np.random.default_rng(0)
    whole = contest.value()
    contest, kept = _thinned(contest[np.flatnonzero(contest.labels.weight)], random)
    units, weight = contest.units, contest.labels.weight / kept
    centre = contest.value(weight)
    imagined_weight, shares = np.empty(0), np.empty(0)
    if imagine:
        contest, imagined_weight, shares = _with_imagined_rows(contest)
    values = np.empty(max(round(share * DRAWS), FEWEST_DRAWS))
    for draw in range(len(values)):
        # A kept row stands for 1 / kept rows, each of which is drawn a Poisson number of times.
        counts = random.poisson(1 / kept) if contest.groups is None else _group_counts(units, kept, random)
        imagined = imagined_weight * random.gamma(shares)
        values[draw] = contest.value(np.concatenate([weight * kept * counts, imagined]))
    return values[np.isfinite(values)] + (whole - centre)


def proven_lead(contest: Contest, margin: float = MARGIN) -> float:
    """The first method's advantage, less `margin` standard errors. Never above 0 unless it is proven."""
    labels, lead = contest.labels, contest.value()
    counts = np.bincount(labels.y[labels.weight > 0]) if labels.classes else None
    if not lead > 0 or (counts is not None and counts.sum() - counts.max() < FEWEST_OF_OTHER_CLASSES):
        return 0.0
    # Most leads are far from proven, which a few draws show as well as all.
    values = resample(contest, imagine=False, share=0)
    if len(values) and lead > HOPELESS * margin * values.std():
        values = resample(contest, imagine=False)
    return lead - margin * float(values.std()) if len(values) else 0.0


def _group_counts(units: np.ndarray, kept: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return random.poisson(1 / kept[0], units.max() + 1)[units]


def _thinned(contest: Contest, random: np.random.Generator) -> tuple[Contest, np.ndarray]:
    """A sample of a large contest, and the chance that each of its rows had of being kept."""
    labels, units = contest.labels, contest.units
    chance = np.full(len(units), MAX_CELLS / contest.answers[0].predictions.size)
    if contest.groups is not None:
        chance = np.maximum(chance, 10 * FEWEST / (units.max() + 1))
    elif labels.classes:
        wrong = np.sum([each.chosen != labels.y for each in contest.answers], axis=0)
        kind = 3 * labels.y + wrong
        chance = np.maximum(chance, FEWEST * min(1, 10 / labels.classes) / np.bincount(kind)[kind])
    else:
        # The few largest misses may be most of the score.
        miss = np.max([abs(each.predictions[:, 0] - labels.y) for each in contest.answers], axis=0)
        chance[np.argsort(miss)[-10 * FEWEST :]] = 1
    chance = np.minimum(chance, 1)
    rows = np.flatnonzero(random.random(units.max() + 1)[units] < chance)
    return contest[rows], chance[rows]


def _with_imagined_rows(contest: Contest) -> tuple[Contest, np.ndarray, np.ndarray]:
    """The contest with imagined rows at its end, their weights, and how much of a row each counts as."""
    labels = contest.labels
    y, answers = _imagined_classes(contest) if labels.classes else _imagined_values(contest)
    if labels.classes:
        weight = labels.totals[y] / np.bincount(labels.y)[y]
        shares = np.full(len(y), 2 / len(y))
    else:
        weight, shares = np.full(len(y), labels.weight.mean()), np.full(len(y), UNLUCKY_SHARE)
    # The rows of a group are worth more than one independent row, and less than all of them.
    weight = weight * np.sqrt(len(labels.y) / (contest.units.max() + 1))
    longer = Labels(np.append(labels.y, y), np.append(labels.weight, weight), labels.classes)
    joined = tuple(Answers.join(pair) for pair in zip(contest.answers, answers, strict=True))
    return replace(contest, labels=longer, answers=joined), weight, shares


def _imagined_classes(contest: Contest) -> tuple[np.ndarray, list[Answers]]:
    """Two rows of each class. One method gets the worst answer that it gave any row, and a perfect one.

    Two methods get the answers of the rows on which they differ most, each way.
    """
    present = np.flatnonzero(contest.labels.totals)
    classes = contest.labels.classes
    # A class that was chosen outranks any probability.
    support = [
        (all_classes(each.predictions) + (each.chosen[:, None] == np.arange(classes)))[:, present]
        for each in contest.answers
    ]
    if len(support) == 1:
        perfect = Answers(predictions=narrow(np.eye(classes)[present]), chosen=present)
        return np.tile(present, 2), [Answers.join([contest.answers[0][support[0].argmin(axis=0)], perfect])]
    rows = abs(support[0] - support[1]).argmax(axis=0)
    return np.tile(present, 2), _both_ways(*(each[rows] for each in contest.answers))


def _imagined_values(contest: Contest) -> tuple[np.ndarray, list[Answers]]:
    """One method misses a row by more than it missed any. Two repeat their largest difference, each way."""
    y, metric = contest.labels.y, contest.metric
    scale = (lambda values: np.log1p(values.clip(0))) if metric.fitting_loss == "squared_log" else np.asarray
    misses = [abs(scale(each.predictions[:, 0]) - scale(y)) for each in contest.answers]
    if len(misses) == 2:
        power = 1 if metric.fitting_loss == "absolute" else 2
        row = abs(misses[0] ** power - misses[1] ** power).argmax(keepdims=True)
        return np.tile(y[row], 2), _both_ways(*(each[row] for each in contest.answers))
    row = misses[0].argmax(keepdims=True)
    missed = scale(y[row]) + UNLUCKY_MISS * misses[0][row]
    missed = np.expm1(missed) if metric.fitting_loss == "squared_log" else missed
    return y[row], [Answers.of(missed[:, None], Decision())]


def _both_ways(first: Answers, second: Answers) -> list[Answers]:
    return [Answers.join([first, second]), Answers.join([second, first])]
