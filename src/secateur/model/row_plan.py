"""Predict a single row in few calls.

For one row, a call from Python costs more than the arithmetic in it, and a model has dozens of small parts.
So all their columns and scores get places in one vector of cells, and parts of one kind that are ready at the
same time are joined and run as one.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.model.columns import Copies
from secateur.model.features import Block, Features
from secateur.model.fit import Fit, MeanFit, Members, output_width
from secateur.model.links import LARGEST_EXPONENT, LINKS
from secateur.model.nesting import Fed, Predicted
from secateur.model.part import Part, RowStep
from secateur.model.shape import Separate, Shape


class RowPlan:
    """From a row of the schema's matrix to the (members, outputs) predictions of `fits`."""

    def __init__(self, fits: Sequence[Members], inputs: int) -> None:
        planner, self.inputs = _Planner(inputs), inputs
        first_members = np.cumsum([0, *(len(fit.names) for fit in fits)])
        # Each member of each fit within a mean is a voter.
        voters = [
            (first + member, share, cells, scaling)
            for first, fit in zip(first_members, fits, strict=False)
            for share, table, scaling in planner.voters(fit, 1.0)
            for member, cells in enumerate(table)
        ]
        members, shares, cells, scalings = zip(*voters, strict=True)
        self.steps, place = planner.schedule()
        self.size, self.voters = len(place), place[np.array(cells)]
        self.shares = np.zeros((first_members[-1], len(voters)))
        self.shares[members, np.arange(len(voters))] = shares
        self.centre, self.spread, logged = np.array(scalings).T[:, :, None]
        self.rescaled, self.logged = not fits[0].classes, logged.astype(bool) if logged.any() else None

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if X.shape != (1, self.inputs):
            raise ValueError(f"Expected one row of {self.inputs} columns, not {X.shape}.")
        cells = np.empty((1, self.size))
        cells[:, : self.inputs] = X
        for step, place in self.steps:
            step(cells, cells[place])
        values = cells.take(self.voters)
        if self.rescaled:
            values = values * self.spread + self.centre
        if self.logged is not None:
            np.expm1(np.minimum(values, LARGEST_EXPONENT), out=values, where=self.logged)
        return self.shares @ values


@dataclass(frozen=True)
class _Task:
    """Something to compute from the cells `reads`. Tasks with one `key` are given together to `join`."""

    subject: Any
    key: Hashable
    join: Callable[[list[Any], list[np.ndarray]], RowStep]
    reads: np.ndarray
    writes: np.ndarray


class _Planner:
    """Each method takes the numbers of the cells that a part reads, and returns those of its results."""

    def __init__(self, inputs: int) -> None:
        self.row, self.size = np.arange(inputs), inputs
        self.tasks: list[_Task] = []
        self.derived: dict[tuple[bytes, bytes], np.ndarray] = {}

    def voters(self, fit: Members, share: float) -> Iterator[tuple[float, np.ndarray, tuple[float, ...]]]:
        """Each plain fit's share, its (members, outputs) cells, and its centre, spread and log."""
        if isinstance(fit, MeanFit):
            for each in fit.fits:
                yield from self.voters(each, share / len(fit.fits))
        elif isinstance(fit, Fit) and len(fit.present) == fit.classes and type(fit.features) is Features:
            cells = self.shape(fit.shape, self.features(fit.features, self.row))
            yield share, cells.reshape(len(fit.names), -1), (fit.centre, fit.spread, fit.log_target)
        else:
            cells = self._alone(fit.predict_block, self.row, len(fit.names) * output_width(fit.classes))
            yield share, cells.reshape(len(fit.names), -1), (0.0, 1.0, False)

    def features(self, features: Features, reads: np.ndarray) -> np.ndarray:
        key = (features.digest, reads.tobytes())
        if key not in self.derived:
            reads = self.features(features.source, reads) if features.source else reads
            if features.blocks is not None:
                reads = np.concatenate(
                    [reads[:0], *(self.block(b, reads) for b in features.blocks if b.width)]
                )
            self.derived[key] = reads
        return self.derived[key]

    def block(self, block: Block, reads: np.ndarray) -> np.ndarray:
        if type(block) is Copies:
            return reads[block.columns]
        if isinstance(block, Predicted):
            return self.shape(block.shape, reads)
        if block.row_key is not None:
            return self._joinable(block, reads, block.width)

        def join(_: list[Any], places: list[np.ndarray]) -> RowStep:
            return lambda cells, out: block.write(cells.take(places[0], axis=1), out)

        return self._add(block, len(self.tasks), join, reads, block.width)

    def shape(self, shape: Shape, reads: np.ndarray) -> np.ndarray:
        if isinstance(shape, Fed):
            scores = self.shape(shape.shape, self.features(shape.features, reads))
        elif isinstance(shape, Separate):
            scores = np.concatenate([self.shape(each, reads) for each in shape.shapes])
        elif shape.row_key is not None:
            scores = self._joinable(shape, reads, shape.members * shape.outputs)
        else:
            scores = self._alone(shape.scores, reads, shape.members * shape.outputs)
        if shape.link == "identity":
            return scores

        def join(_: list[Any], places: list[np.ndarray]) -> RowStep:
            return _step(LINKS[shape.link], np.concatenate(places).reshape(-1, shape.outputs))

        return self._add(None, (shape.link, shape.outputs), join, scores, shape.members * shape.predictions)

    def schedule(self) -> tuple[list[tuple[RowStep, Any]], np.ndarray]:
        """The steps, each with the place of its results; and each cell's place.

        A task runs as late as it can, since members are most alike in their last steps.
        """
        needed_before = np.zeros(self.size, int)
        groups: dict[tuple[int, Hashable], list[_Task]] = defaultdict(list)
        for task in reversed(self.tasks):
            turn = needed_before[task.writes].max()
            needed_before[task.reads] = np.maximum(needed_before[task.reads], turn + 1)
            groups[turn, task.key].append(task)
        ordered = [groups[key] for key in sorted(groups, key=lambda key: -key[0])]
        place = np.argsort(np.concatenate([self.row, *(task.writes for group in ordered for task in group)]))
        steps = [
            (
                group[0].join([task.subject for task in group], [place[task.reads] for task in group]),
                np.s_[:, place[group[0].writes[0]] : place[group[-1].writes[-1]] + 1],
            )
            for group in ordered
        ]
        return steps, place

    def _joinable(self, part: Part, reads: np.ndarray, width: int) -> np.ndarray:
        return self._add(part, (part.kind, part.row_key), part.joined, reads, width)

    def _alone(
        self, function: Callable[[np.ndarray], np.ndarray], reads: np.ndarray, width: int
    ) -> np.ndarray:
        return self._add(
            None, len(self.tasks), lambda _, places: _step(function, places[0][None]), reads, width
        )

    def _add(self, subject: Any, key: Hashable, join: Any, reads: np.ndarray, width: int) -> np.ndarray:
        writes = np.arange(self.size, self.size + width)
        self.size += width
        self.tasks.append(_Task(subject, key, join, reads, writes))
        return writes


def _step(function: Callable[[np.ndarray], np.ndarray], places: np.ndarray) -> RowStep:
    def step(cells: np.ndarray, out: np.ndarray) -> None:
        out[0] = function(cells.take(places)).ravel()

    return step
