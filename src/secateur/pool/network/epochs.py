"""Train a network, keeping snapshots of the running mean of its parameters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from secateur.errors import InputError
from secateur.pool.network.cells import Cells
from secateur.pool.network.passes import Dropout, Parameters
from secateur.pool.network.steps import Adam, Muon
from secateur.pool.objective import Objective, Watch, watched_and_trained
from secateur.pool.sample import Sample

# Embeddings are shortened so that all of a row's together are about this long.
INPUTS = 192
EMBEDDING_RATE, OTHER_RATE, ADAM_DECAY = 0.009, 0.003, 0.001
WARM_UP, SNAPSHOTS = 20, 24
# The running mean covers about this share of the steps so far, and is updated every few steps.
AVERAGED, AVERAGE_EVERY = 0.1, 4


@dataclass(frozen=True)
class NetworkSettings:
    """A run takes `epochs`, within `min_steps` and `max_steps`. `embedding` is a cell's most numbers."""

    width: int = 128
    depth: int = 3
    embedding: int = 6
    epochs: int = 30
    min_steps: int = 400
    max_steps: int = 3000
    learning_rate: float = 0.04
    weight_decay: float = 0.3
    dropout: float = 0.1
    loss: str = "squared"
    random_state: int = 0

    def __post_init__(self) -> None:
        if min(self.width, self.depth, self.embedding, self.epochs, self.min_steps, self.max_steps) < 1:
            raise InputError("A network's sizes, epochs and steps must be 1 or more.")
        if not 0 <= self.dropout < 1:
            raise InputError("dropout must be at least 0 and below 1.")


def train_network(sample: Sample, settings: NetworkSettings) -> dict[int, Parameters]:
    """The snapshots, by their step. `sample.X` is dense, and may have gaps and codes of categories."""
    rng, objective = (
        np.random.default_rng([sample.seed, settings.random_state]),
        Objective.of(sample, settings.loss),
    )
    watched, trained = watched_and_trained(len(sample.y), rng)
    batch = min(int(np.clip(len(trained) // 32, 64, 512)), len(trained))
    steps = min(max(settings.epochs * (len(trained) // batch), settings.min_steps), settings.max_steps)
    snapshot_steps = set(np.ceil(steps * np.linspace(0, 1, SNAPSHOTS + 1) ** 1.5).astype(int).tolist())

    parameters = _initial(Cells.of(sample.X, sample.categorical), objective, settings, rng)
    rules, dropout = _update_rules(parameters, settings), Dropout(settings.dropout, settings.width, rng)
    mean, snapshots, watch = parameters.copy(), {}, Watch(objective.take(watched), steps // 6)
    for step, rows in zip(range(1, steps + 1), _batches(trained, batch, rng), strict=False):
        pace = min(step / WARM_UP, 1) * (1 - 0.95 * step / steps)
        for rule, gradient in zip(rules, parameters.gradients(rows, objective, dropout), strict=True):
            rule.step(gradient, pace)
        if step % AVERAGE_EVERY == 0:
            mean.flat += min(AVERAGE_EVERY / (AVERAGED * step), 1) * (parameters.flat - mean.flat)
        if step in snapshot_steps:
            snapshots[step] = mean.copy()
            if len(watched) and watch.exhausted(step, mean.scores(watched)):
                break
    return snapshots


def _initial(
    cells: Cells, objective: Objective, settings: NetworkSettings, rng: np.random.Generator
) -> Parameters:
    columns = len(cells.layout.columns)
    embedding = min(settings.embedding, max(INPUTS // columns, 2 if columns <= INPUTS else 1))
    parameters = Parameters(
        cells, [columns * embedding, *[settings.width] * settings.depth, len(objective.start)]
    )
    parameters.coefficients[:] = rng.normal(0, 0.3, parameters.coefficients.shape)
    for weights, biases in zip(parameters.weights[:-1], parameters.biases, strict=False):
        weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)
        biases[:] = rng.normal(0, 0.1, biases.shape)
    parameters.biases[-1][:] = objective.start
    return parameters


def _update_rules(parameters: Parameters, settings: NetworkSettings) -> list[Adam | Muon]:
    """One for each of the parameters' arrays."""
    rate, decay = settings.learning_rate, settings.learning_rate * settings.weight_decay
    return [
        Adam(parameters.coefficients, EMBEDDING_RATE, ADAM_DECAY),
        *(Muon(weights, rate, decay) for weights in parameters.weights[:-1]),
        Adam(parameters.weights[-1], OTHER_RATE, ADAM_DECAY),
        *(Adam(biases, OTHER_RATE, 0.0) for biases in parameters.biases),
    ]


def _batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from rng.permutation(rows)[: len(rows) // size * size].reshape(-1, size)
