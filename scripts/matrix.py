"""Collect the pool's predictions."""

from collections import ChainMap

from secateur.cache.task import current_task
from secateur.pool.matrix import collect
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset, unsettled = Dataset.load(task.inputs["dataset"]), ChainMap(*task.read("batches"))
    task.write(collect(dataset, task.settings["groups"], task.store, unsettled, task.output))
