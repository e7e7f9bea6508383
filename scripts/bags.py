"""Fit the bags of one rate, by each method."""

from secateur.cache.task import current_task
from secateur.split.dataset import Dataset
from secateur.workflow.stages.bags import store_bags

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    grafts = task.read("formula")
    for series in task.settings.series:
        store_bags(dataset, grafts, series, task.store)
