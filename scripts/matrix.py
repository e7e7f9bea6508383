"""Collect the pool's predictions."""

from collections import ChainMap

from secateur.cache.task import current_task
from secateur.split.dataset import Dataset
from secateur.workflow.stages.matrix import collect

with current_task() as task:
    dataset, unsettled = Dataset.load(task.inputs["dataset"]), ChainMap(*task.read("batches"))
    task.write(collect(dataset, task.settings, task.store, unsettled, task.output))
