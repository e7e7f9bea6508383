"""Methods tried on a split: fitted on its training view, then asked about its test rows, still unlabelled."""

from dataclasses import dataclass, field, replace

import numpy as np

from secateur.methods.catalogue import Stage, methods_of
from secateur.methods.contract import Design, Evidence, MethodFit, NewRows, fit_method
from secateur.pool.matrix import Pool
from secateur.split.folds import Split


@dataclass(frozen=True)
class Outcome:
    """One method on one split. `test` is (test rows, outputs), and empty for the final split."""

    split: str
    method: str
    fit: MethodFit
    test: np.ndarray


@dataclass
class Trials:
    """What a stage found. `curves` holds the outcomes behind each figure's points."""

    pool: Pool | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    curves: dict[str, list[Outcome]] = field(default_factory=dict)

    def run(
        self, stage: Stage, split: Split, evidence: Evidence, test: NewRows, studies: bool = True
    ) -> None:
        """Try each method of a stage on one split. The final split needs only those that can ship."""
        for method in methods_of(stage):
            fit = fit_method(method, evidence) if split.test or method.ships else None
            if fit is None:
                continue
            self.outcomes.append(_outcome(split, method.name, fit, test))
            for curve, point in fit.study() if studies and fit.study else ():
                plotted = _outcome(split, method.name, replace(point, held_out=None), test)
                self.curves.setdefault(curve, []).append(plotted)


def _outcome(split: Split, method: str, fit: MethodFit, test: NewRows) -> Outcome:
    if not split.test:
        return Outcome(split.name, method, replace(fit, study=None), np.empty((0, 1)))
    # An outer fold's design has served its turn once it has predicted, and some are large.
    spent = replace(fit, design=Design(), recall=None, study=None)
    return Outcome(split.name, method, spent, fit.predict(test))
