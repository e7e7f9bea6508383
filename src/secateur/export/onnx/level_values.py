"""A number for each level of a category."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.translation import translates
from secateur.model.level_values import LevelValues


@translates(LevelValues)
def level_values(part: LevelValues, X: Tensor) -> Tensor:
    codes = X.take(part.columns)
    listed = (codes >= 0) & (codes < part.sizes)
    return (listed.where(codes, part.sizes) + part.starts).look_up(part.values)
