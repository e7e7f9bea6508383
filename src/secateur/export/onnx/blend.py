"""The blend, from (rows, members, outputs) to (rows, outputs)."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.links import logistic, softmax
from secateur.model.blend import FLOOR, Blend, MemberScale


def blended(blend: Blend, members: Tensor, outputs: int) -> Tensor:
    if blend.scale:
        members = _scaled(blend.scale, members, outputs)
    if blend.votes:
        members = _hard_votes(members, outputs)
    if blend.logarithmic:
        return _weighted((members.maximum(0) + 1).op("Log"), np.array(blend.weights)).op("Exp") - 1
    if blend.coefficients is None:
        return _weighted(members, np.array(blend.weights))
    members = members.maximum(0).minimum(1)
    mean = _weighted(members, np.array(blend.weights))
    of_logits, of_members, constant = blend.gathered
    logits = _weighted(logit(members, outputs), of_logits[:-1]) + of_logits[-1] * logit(mean, outputs)
    scores = logits + _weighted(members, of_members) + constant
    return logistic(scores) if outputs == 1 else softmax(scores)


def logit(probabilities: Tensor, outputs: int) -> Tensor:
    raised = probabilities + FLOOR
    return (raised / (1 + FLOOR - probabilities) if outputs == 1 else raised).op("Log")


def _scaled(scale: MemberScale, members: Tensor, outputs: int) -> Tensor:
    changed, scores, slopes, biases = (np.reshape(each, (len(each), -1)) for each in scale.contents.values())
    values = members.graph.constant(scores).where(members, logit(members.maximum(0).minimum(1), outputs))
    link = logistic if outputs == 1 else softmax
    return members.graph.constant(changed).where(link(slopes * values + biases), members)


def _weighted(members: Tensor, weights: np.ndarray) -> Tensor:
    return (members * weights[:, None]).sum(1)


def _hard_votes(members: Tensor, outputs: int) -> Tensor:
    if outputs == 1:
        return (members > 0.5).doubles()
    return members.op("ArgMax", axis=2).op("Equal", np.arange(outputs)).doubles()
