"""The weighted median."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.shape import predictions
from secateur.export.onnx.translation import translates
from secateur.model.medians import WeightedMedian


@translates(WeightedMedian)
def weighted_median(part: WeightedMedian, X: Tensor) -> Tensor:
    ordered, order = X.graph.outputs(2, "TopK", predictions(part.voters, X), [len(part.weights)], largest=0)
    weight_so_far = order.look_up(part.weights).op("CumSum", 2)
    middle = (weight_so_far >= weight_so_far.take([-1], axis=2) / 2).doubles().op("ArgMax", axis=2)
    return ordered.op("GatherElements", middle, axis=2)
