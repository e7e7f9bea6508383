"""Out-of-fold prediction, for the workflow and the estimators alike. Predictions are kept, and models not."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from secateur.pool.learners import Learner
from secateur.pool.record import Record
from secateur.split.view import TrainingView

# A fit to make: what it may learn from, and the rows that it must predict.
Fits = Iterable[tuple[TrainingView, np.ndarray]]
BLOCK_ROWS = 32_768
LATE = Record("late", "not finished within the time limit")


class OutOfTime(Exception):
    """A learner's fits would not all end in time."""


def until(
    remaining: Callable[[], float], fits: Sequence[tuple[TrainingView, np.ndarray]]
) -> Iterator[tuple[TrainingView, np.ndarray]]:
    """The fits, for as long as their pace says that all will end in the `remaining` seconds."""
    pace = 0.0
    for done, fit in enumerate(fits):
        started = time.time()
        if pace * (len(fits) - done) > remaining():
            raise OutOfTime
        yield fit
        # The quickest so far, as the first may have included compiling.
        pace = min(pace or np.inf, time.time() - started)


def cross_predict(learner: Learner, fits: Fits, timed: bool = False) -> list[Record]:
    """Each member's predictions for all the fits, end to end. With `timed`, also its time to predict."""
    blocks, microseconds, largest = [], np.zeros(len(learner.names)), None
    for view, rows in fits:
        fitted = learner.fit(view)
        for first in range(0, len(rows), BLOCK_ROWS):
            values = learner.predict(fitted, view, rows[first : first + BLOCK_ROWS])
            # Regression keeps float64, as a target's offset can dwarf its spread.
            blocks.append(values.astype(np.float32) if view.classes else values)
        # The fit on the most rows is the most like the one that would ship.
        if timed and (largest is None or len(view.rows) > len(largest[1].rows)):
            largest = fitted, view, rows
    if largest:
        microseconds = learner.microseconds(*largest)
    return [
        Record("trained", predictions=member, microseconds=float(taken))
        if np.isfinite(member).all()
        else Record("failed", "gave NaN or infinite predictions")
        for member, taken in zip(np.concatenate(blocks, axis=1), microseconds, strict=True)
    ]


def attempt(learner: Learner, fits: Fits, timed: bool = False) -> list[Record]:
    """Like `cross_predict`, but an exception becomes the members' record."""
    try:
        return cross_predict(learner, fits, timed)
    except OutOfTime:
        return [LATE] * len(learner.names)
    except Exception as error:
        # Bad values and types come again with the same data and code. Anything else may pass.
        status: Literal["failed", "fault"] = (
            "failed" if isinstance(error, ValueError | TypeError) else "fault"
        )
        return [Record(status, f"{type(error).__name__}: {error}")] * len(learner.names)


def together_or_alone(learner: Learner, train: Callable[[Learner], Sequence[Record]]) -> list[Record]:
    """Train members together and, if that fails, apart: one bad member must not take the others with it."""
    records = list(train(learner))
    if len(records) > 1 and all(
        record.status in ("failed", "fault") and not record.slow for record in records
    ):
        return [train(learner.only([member]))[0] for member in range(len(records))]
    return records
