"""A network with learnt embeddings of its cells. The members are snapshots of one run."""

from typing import Any

import numpy as np

from secateur.model.features import Features
from secateur.model.shape import Separate, Shape
from secateur.pool.network.epochs import NetworkSettings, train_network
from secateur.pool.objective import Objective, stage_steps
from secateur.pool.sample import Sample, require_dense
from secateur.pool.spec import Recipe


def encode(recipe: Recipe, sample: Sample) -> tuple[Features, Any]:
    require_dense(recipe, sample)
    return Features(sample.X.shape[1]), sample.X


def fit(recipe: Recipe, sample: Sample) -> Shape:
    settings = NetworkSettings(**recipe.params)
    snapshots, link = train_network(sample, settings), Objective.of(sample, settings.loss).link
    steps = np.array(list(snapshots))
    wanted = stage_steps([variant["stage"] for variant in recipe.variants], steps[-1])
    return Separate(tuple(snapshots[steps[np.abs(steps - step).argmin()]].shape(link) for step in wanted))


def warm(recipe: Recipe) -> None:
    sample = Sample.toy()
    train_network(sample, NetworkSettings(width=2, max_steps=1))[1].shape("identity").scores(sample.X)
