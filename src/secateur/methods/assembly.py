"""From a method's fit to the model that users take away."""

from collections.abc import Sequence
from dataclasses import replace

from secateur.methods.background import add_background
from secateur.methods.contract import MethodFit
from secateur.methods.intervals import fit_intervals
from secateur.shipping.model import Model
from secateur.split.view import TrainingView
from secateur.tables.target import Target


def assemble(
    method: str, fit: MethodFit, view: TrainingView, target: Target, ids: Sequence[str] = ()
) -> Model:
    """Fit what the design still needs on the view's rows."""
    predictor = replace(fit.design.predictor(view), recall=fit.recall)
    model = Model(method, view.schema, target, list(ids), fit.decision, predictor)
    return complete(model, fit, view)


def complete(model: Model, fit: MethodFit, view: TrainingView) -> Model:
    """Add all that a model carries beside its predictor. The view's schema must be the model's."""
    extras = {}
    if not view.classes and fit.held_out:
        extras["intervals"] = fit_intervals(view, fit.held_out)
    model = replace(model, extras=extras)
    return add_background(model, fit.design, view)
