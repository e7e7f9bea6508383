"""Every way to weight the pool, tried on every split."""

import numpy as np

from secateur.evaluation.outcome import Trials
from secateur.graph.splits import RowGraph
from secateur.methods.contract import NewRows, metric_of
from secateur.methods.ensembles import PoolEvidence
from secateur.methods.settings import SelectionSettings
from secateur.pool.matrix import Pool, by_row
from secateur.split.dataset import Dataset
from secateur.split.folds import Split


def try_ensembles(
    dataset: Dataset,
    pool: Pool,
    predictions: np.ndarray,
    graphs: dict[str, RowGraph] | None,
    settings: SelectionSettings,
) -> Trials:
    """`predictions` is (members, rows of all fits, outputs)."""
    trials = Trials(pool=pool)
    for split in dataset.folds.splits:
        graph = graphs[split.name] if graphs else None
        evidence, test = split_pool(dataset, split, pool, predictions, graph, settings)
        trials.run("weights", split, evidence, test, settings.studies)
    return trials


def split_pool(
    dataset: Dataset,
    split: Split,
    pool: Pool,
    predictions: np.ndarray,
    graph: RowGraph | None,
    settings: SelectionSettings,
) -> tuple[PoolEvidence, NewRows]:
    """The pool's predictions of a split's training rows, out of fold, and of its test rows."""
    view, folds = dataset.view(split), dataset.folds
    held = by_row(predictions[:, folds.positions(split.inner)])
    test = by_row(predictions[:, folds.positions(((split.train, split.test),))])
    evidence = PoolEvidence(view, metric_of(view, settings.goal), pool, held, graph, settings)
    return evidence, NewRows(dataset.X[folds.rows(split.test)], test)
