"""The recall of training rows, from the blend's (rows, outputs) to new ones."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.sorted_runs import last_up_to
from secateur.model.recall import MODULUS, Recall


def recalled(recall: Recall, X: Tensor, blended: Tensor) -> Tensor:
    digits = (X * recall.scales).op("Round").op("Mod", np.float64(MODULUS), fmod=1)
    prints = digits.op("IsNaN").where(MODULUS, digits) @ recall.factors
    key, check = prints.part(0, 1), prints.part(1, 2)
    place = last_up_to(recall.keys, np.array([0, len(recall.keys)]), key)
    found = place.look_up(recall.keys).equals(key) & place.look_up(recall.checks).equals(check)
    known = place.look_up(recall.known).per_row(recall.known.shape[1])
    return found.where(known + place.look_up(recall.kept) * blended, blended)
