"""Collect the stored members' predictions into one file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from secateur.cache.jobs import RETRY
from secateur.cache.task import Store, read_result
from secateur.model.blend import Blend
from secateur.model.timing import batch_microseconds
from secateur.pool.learners import ExternalLearner, Learner, RecipeLearner
from secateur.pool.matrix import Pool, gather
from secateur.pool.record import Record
from secateur.pool.training import cross_predict
from secateur.split.dataset import Dataset
from secateur.tables.specimens import reading_microseconds
from secateur.workflow.stages.keyed_pool import MatrixSettings

FILE = "predictions.npy"
TYPICAL_MEMBERS = 3


def collect(
    dataset: Dataset, settings: MatrixSettings, store: Store, unsettled: Mapping[str, Record], folder: Path
) -> Pool:
    """Write (members, rows of all fits, outputs) to `folder`, and say who is in it and who was left out."""
    trained: list[tuple[Learner, list[Record]]] = []
    largest = max(len(view.labelled(view.rows)) for view in map(dataset.view, dataset.folds.splits))
    notes = set()
    for group in settings.groups:
        recipe, untrained = group.recipe, Record("fault", "was not trained")
        records = [store[key] if key in store else unsettled.get(key, untrained) for key in group.keys]
        trained.append((RecipeLearner(recipe), records))
        statuses = {record.status for record in records}
        if "fault" in statuses:
            (folder / RETRY).touch()
        if "trained" in statuses and recipe.max_rows and largest > recipe.max_rows:
            notes.add(f"Some {recipe.family} models train on a random sample of {recipe.max_rows:,} rows.")
    for (name, columns), values in zip(dataset.external.items(), dataset.external_values, strict=True):
        learner = ExternalLearner(name, columns, np.array(values))
        trained.append((learner, cross_predict(learner, dataset.fits())))
    pool, predictions = gather(trained)
    np.save(folder / FILE, predictions)
    return replace(pool, notes=tuple(sorted(notes)), overhead=_overhead(dataset, predictions.shape[2]))


def _overhead(dataset: Dataset, outputs: int) -> float:
    """Measured here, with the members' own times, so that every limit on the time sees the same figures."""
    count = TYPICAL_MEMBERS
    blend = Blend([1 / count] * count)
    if dataset.classes:
        blend = replace(blend, coefficients=[0.1] * (3 + 2 * count), bias=[0.0] * outputs)
    members = np.random.default_rng(0).random((200, count, outputs))
    return reading_microseconds(dataset.schema, dataset.X) + batch_microseconds(blend, members)


def load_matrix(folder: Path) -> tuple[Pool, np.ndarray]:
    return read_result(folder), np.asarray(np.load(folder / FILE, mmap_mode="r"))
