"""Fit the bags of one method and rate."""

from secateur.cache.task import current_task
from secateur.evaluation.formulas import graft_bags
from secateur.split.dataset import Dataset

with current_task() as task:
    graft_bags(Dataset.load(task.inputs["dataset"]), task.read("formula"), task.store, **task.settings)
