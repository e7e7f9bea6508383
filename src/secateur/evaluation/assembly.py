"""From the chosen outcome of the final split to a model."""

from secateur.evaluation.outcome import Outcome
from secateur.shipping.model import Model
from secateur.split.dataset import Dataset


def assemble(dataset: Dataset, shipped: Outcome) -> Model:
    predictor = shipped.fit.design.predictor(dataset.view(dataset.folds.final))
    return Model(shipped.method, dataset.schema, dataset.target, dataset.ids, shipped.fit.decision, predictor)
