"""Numbers looked up by the values of columns."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.sorted_runs import last_up_to
from secateur.export.onnx.translation import translates
from secateur.model.lookups import BASE, FIRST_LEVEL, GAP, NEW, Lookups


@translates(Lookups)
def lookups(part: Lookups, X: Tensor) -> Tensor:
    x = X.take(part.columns)
    place = last_up_to(part.levels, part.level_starts, x)
    known = place + (FIRST_LEVEL - part.level_starts[:-1])
    digits = place.look_up(part.levels).equals(x).where(known, x.op("IsNaN").where(GAP, NEW))
    key = X.each_row(np.zeros(len(part.crossed)))
    for columns in part.crossed.T:
        key = key * np.where(columns >= 0, BASE, 1) + digits.take(columns.clip(0)) * (columns >= 0)
    place = last_up_to(part.keys, part.key_starts, key)
    found = place.look_up(part.keys).equals(key).with_axis(2)
    return found.where(place.look_up(part.values), 0).per_row(part.width)
