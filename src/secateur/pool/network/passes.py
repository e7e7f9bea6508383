"""A network's parameters, and the passes forwards and backwards through them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Features
from secateur.model.layers import Layers
from secateur.model.nesting import Fed
from secateur.pool.network.cells import Cells
from secateur.pool.objective import Objective

# Each row's dropout mask is a run, from a random start, of one list of so many draws.
DRAWS = 65_536


class Parameters:
    """Views of one float32 vector, `flat`. `sizes` are those of the input and of each layer."""

    def __init__(self, cells: Cells, sizes: list[int], flat: np.ndarray | None = None) -> None:
        self.cells, self.sizes = cells, sizes
        shapes = [(cells.basis.shape[1], sizes[0] // len(cells.layout.columns)), *pairwise(sizes)]
        shapes += [(1, size) for size in sizes[1:]]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        self.flat = np.zeros(ends[-1], np.float32) if flat is None else flat
        self.arrays = [
            part.reshape(shape) for part, shape in zip(np.split(self.flat, ends[:-1]), shapes, strict=True)
        ]
        self.coefficients, self.weights = self.arrays[0], self.arrays[1 : len(sizes)]
        self.biases = [biases[0] for biases in self.arrays[len(sizes) :]]

    def copy(self) -> "Parameters":
        return Parameters(self.cells, self.sizes, self.flat.copy())

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(outputs, rows), without dropout."""
        return self._layers("identity").scores(self.cells.embed(self.coefficients, rows))[0].T

    def gradients(self, rows: np.ndarray, objective: Objective, dropout: "Dropout") -> list[np.ndarray]:
        """Of the mean loss of these rows, in the order of `arrays`."""
        inputs = [self.cells.embed(self.coefficients, rows)]
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            inputs.append(inputs[-1] @ weights)
            _activate(inputs[-1], biases, dropout.draws, dropout.starts(len(rows)))
        scores = inputs[-1] @ self.weights[-1] + self.biases[-1]
        gradient = objective.take(rows).derivatives(scores.T)[0].T / len(rows)
        of_weights, of_biases = [], [gradient.sum(axis=0)]
        for layer in reversed(range(len(inputs))):
            of_weights.append(inputs[layer].T @ gradient)
            gradient = np.dot(gradient, self.weights[layer].T)
            if layer:
                of_biases.append(_pass_back(gradient, inputs[layer], dropout.scale))
        return [self.cells.gradient(gradient, rows), *reversed(of_weights), *reversed(of_biases)]

    def shape(self, link: str) -> Fed:
        embeddings = replace(self.cells.layout, vectors=self.cells.basis @ self.coefficients)
        return Fed(Features(len(embeddings.columns), (embeddings,)), self._layers(link))

    def _layers(self, link: str) -> Layers:
        return Layers(tuple(self.weights), tuple(self.biases), "relu", link=link)


class Dropout:
    def __init__(self, share: float, width: int, rng: np.random.Generator) -> None:
        self.rng, self.scale = rng, np.float32(1 / (1 - share))
        self.draws = (rng.random(DRAWS + width) >= share) * self.scale

    def starts(self, rows: int) -> np.ndarray:
        return self.rng.integers(DRAWS, size=rows)


@kernel
def _activate(values: np.ndarray, biases: np.ndarray, draws: np.ndarray, starts: np.ndarray) -> None:
    for row in range(len(values)):
        mask = draws[starts[row] :]
        for unit in range(values.shape[1]):
            value = values[row, unit] + biases[unit]
            values[row, unit] = value * mask[unit] if value > 0 else np.float32(0)


@kernel
def _pass_back(gradient: np.ndarray, activated: np.ndarray, scale: float) -> np.ndarray:
    """Take a gradient back through `_activate`, in place, and return that of the biases."""
    of_biases = np.zeros(gradient.shape[1], np.float32)
    for row in range(len(gradient)):
        for unit in range(gradient.shape[1]):
            gradient[row, unit] *= scale if activated[row, unit] > 0 else np.float32(0)
            of_biases[unit] += gradient[row, unit]
    return of_biases
