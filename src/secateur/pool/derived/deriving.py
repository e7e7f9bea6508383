"""From a recipe's `derive` to its columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from secateur.model.columns import Copies
from secateur.model.features import Features
from secateur.pool.derived.combinations import arithmetic, crosses
from secateur.pool.derived.extension import Extension, pilot_gains, pilot_rows
from secateur.pool.derived.means import MeansTable, Tabulator
from secateur.pool.derived.neighbours import neighbour_means
from secateur.pool.derived.words import word_scores
from secateur.pool.sample import Sample
from secateur.tables.schema import WordColumns

# So many numbers are tested for being codes.
SUSPECTED = 32


def derive(sample: Sample, kinds: Collection[str], texts: Sequence[WordColumns]) -> tuple[Features, Sample]:
    """The features, and the sample in their columns: the table's plain ones first, then the derived ones."""
    width = min((text.start for text in texts), default=sample.X.shape[1])
    extensions = [Extension(Copies(np.arange(width)), sample.X[:, :width])]
    extensions += [word_scores(sample, text) for text in texts]
    if width and kinds:
        extensions += _from_plain_columns(sample, kinds, width)
    features = Features(sample.X.shape[1], tuple(extension.block for extension in extensions))
    return features, replace(sample, X=np.hstack([extension.values for extension in extensions]))


def _from_plain_columns(sample: Sample, kinds: Collection[str], width: int) -> list[Extension]:
    tabulator, categories = Tabulator(sample), set(sample.categorical)
    numbers = [column for column in range(width) if column not in categories]
    if "means" in kinds or "crosses" in kinds:
        categories |= set(filter(tabulator.acts_as_codes, numbers[:SUSPECTED]))
    tables = [
        tabulator.table((column,)) for column in sorted(categories) if len(tabulator.levels(column)) > 2
    ]
    extensions = [tabulator.extension(tables)] if tables and "means" in kinds else []
    if not set(kinds) & {"crosses", "arithmetic", "neighbours"}:
        return extensions
    rows = pilot_rows(sample)
    known = np.hstack([sample.X[rows, :width], *(table.own[rows] for table in tables)])
    leading = _leading(pilot_gains(sample, known), width, tables)
    numbers = [c for c in leading if c not in sample.categorical and len(tabulator.levels(c)) > 2]
    if "crosses" in kinds:
        varied = [c for c in leading if c in categories and len(tabulator.levels(c))]
        extensions += crosses(sample, tabulator, varied, known)
    if "arithmetic" in kinds:
        extensions += arithmetic(sample, numbers, known)
    if "neighbours" in kinds:
        extensions += neighbour_means(sample, numbers)
    return extensions


def _leading(gains: np.ndarray, width: int, tables: Sequence[MeansTable]) -> list[int]:
    """The useful columns, best first. A category is credited with the gains of its means."""
    sources = [*range(width), *(table.columns[0] for table in tables for _ in table.own.T)]
    totals = np.bincount(sources, gains)
    return [column for column in np.argsort(-totals, kind="stable").tolist() if totals[column] > 0]
