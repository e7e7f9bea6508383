"""From the chosen outcome of the final split to a model."""

from secateur.evaluation.outcome import Outcome
from secateur.shipping.model import Model
from secateur.shipping.predictors import EnsemblePredictor, FormulaPredictor
from secateur.split.dataset import Dataset
from secateur.tables.columns import Schema
from secateur.tables.target import Target


def assemble(dataset: Dataset, outcome: Outcome, seed: int) -> Model:
    predictor: EnsemblePredictor | FormulaPredictor
    if outcome.method.startswith("grafting"):
        predictor = FormulaPredictor(*outcome.design)
    else:
        members, blend = outcome.design
        predictor = EnsemblePredictor.refit(dataset, members, blend, seed)
    about = dataset.about
    schema, target = Schema.from_json(about["schema"]), Target.from_json(about["target"])
    return Model(outcome.method, schema, target, about["ids"], outcome.decision, predictor)
