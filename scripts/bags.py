"""Fit the bags of one rate, by each method."""

from secateur.cache.task import current_task
from secateur.evaluation.formulas import graft_bags
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset, grafts = Dataset.load(task.inputs["dataset"]), task.read("formula")
    for draw in task.settings["draws"]:
        graft_bags(dataset, grafts, task.store, **draw)
