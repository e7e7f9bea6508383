"""The fits behind the formula methods: lam is chosen on held-out rows, then all rows are fitted at it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from secateur.grafting.bags import fit_bags
from secateur.grafting.fit import fit_formula
from secateur.grafting.formula import Formula
from secateur.grafting.path import choose_lam
from secateur.grafting.settings import Settings
from secateur.methods.contract import HeldOut
from secateur.methods.settings import BagDraw, FormulaSettings
from secateur.scoring.labels import Labels, narrow
from secateur.split.preprocessing import Preprocessor
from secateur.split.view import TrainingView

# With more features than this there are over 11,000 pairs, to be tested for hundreds of bags.
PAIR_FEATURES = 150


@dataclass(frozen=True)
class FormulaPart:
    """Labelled rows of a view, with their finite features."""

    rows: np.ndarray
    X: Any
    labels: Labels
    groups: np.ndarray | None

    def fit(self, lam: float, settings: Settings) -> Formula:
        return fit_formula(self.X, self.labels.y, self.labels.classes, lam, settings, self.labels.weight)

    def held_out(self, formula: Formula) -> HeldOut:
        return HeldOut(self.rows, narrow(formula.predict(self.X)))


@dataclass(frozen=True)
class FormulaRows:
    """A view as grafting uses it. It tunes on the last inner fold, which keeps to groups and time order."""

    view: TrainingView

    @cached_property
    def preprocessor(self) -> Preprocessor:
        view = self.view
        return Preprocessor.fit(view.X[view.labelled(view.rows)], view.categorical, "none")

    @cached_property
    def whole(self) -> FormulaPart:
        return self.part(self.view.rows)

    @cached_property
    def fitting(self) -> FormulaPart:
        return self.part(self.view.inner[-1].train)

    @cached_property
    def tuning(self) -> FormulaPart:
        return self.part(self.view.inner[-1].held)

    def part(self, rows: np.ndarray) -> FormulaPart:
        view = self.view
        rows = view.labelled(np.sort(rows))
        return FormulaPart(
            rows, self.preprocessor.transform(view.X[rows]), view.labels(rows), view.groups(rows)
        )


@dataclass(frozen=True)
class Graft:
    """`tuned` was fitted without the tuning rows, and `whole` on all rows. `held_out` covers every fold."""

    settings: Settings
    lam: float
    tuned: Formula
    whole: Formula
    held_out: HeldOut


def graft(rows: FormulaRows, asked: FormulaSettings) -> Graft:
    fitting, tuning = rows.fitting, rows.tuning
    given = {field.name: getattr(asked, field.name) for field in fields(Settings)}
    given["degree"] = asked.degree or (2 if fitting.X.shape[1] <= PAIR_FEATURES else 1)
    settings = Settings(**given)
    if asked.lam is None:
        lam, tuned = choose_lam(
            fitting.X,
            fitting.labels.y,
            tuning.X,
            tuning.labels.y,
            rows.view.classes,
            settings,
            sample_weight=fitting.labels.weight,
            tune_weight=tuning.labels.weight,
        )
    else:
        lam, tuned = asked.lam, fitting.fit(asked.lam, settings)
    parts = [
        rows.part(fold.held).held_out(rows.part(fold.train).fit(lam, settings))
        for fold in rows.view.inner[:-1]
    ]
    parts.append(tuning.held_out(tuned))
    held_out = HeldOut(
        np.concatenate([part.rows for part in parts]), np.concatenate([part.predictions for part in parts])
    )
    return Graft(settings, lam, tuned, rows.whole.fit(lam, settings), held_out)


def graft_bags(
    rows: FormulaRows, graft: Graft, draw: BagDraw, numbers: Sequence[int], on_all_rows: bool = False
) -> list[Formula]:
    """The bags with these numbers: without the tuning rows, to be ranked on them, or on all rows, to ship."""
    part, start = (rows.whole, graft.whole) if on_all_rows else (rows.fitting, graft.tuned)
    return fit_bags(
        part.X,
        part.labels.y,
        rows.view.classes,
        graft.lam,
        graft.settings,
        remove=draw.remove,
        rate=draw.rate,
        bags=numbers,
        seed=rows.view.seed,
        sample_weight=part.labels.weight,
        start=start,
        groups=part.groups,
    )
