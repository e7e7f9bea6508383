"""Linear scores of a text."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.translation import translates
from secateur.model.words import WordScores


@translates(WordScores)
def word_scores(part: WordScores, X: Tensor) -> Tensor:
    codes, words = X.part(part.start, part.stop), len(part.squares)
    # Whatever is no word looks up a last row of zeros.
    codes = ((codes >= 0) & (codes < words)).where(codes, words)
    square = codes.look_up(np.append(part.squares, 0)).sum(1, keep=True)
    sums = codes.look_up(np.pad(part.values, [(0, 1), (0, 0)])).sum(1)
    return (square > 0).where(sums / square.op("Sqrt"), 0)
