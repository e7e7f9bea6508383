"""Fit the methods that grafting is compared with."""

from secateur.cache.task import current_task
from secateur.evaluation.comparisons import compare
from secateur.split.dataset import Dataset

with current_task() as task:
    task.write(compare(Dataset.load(task.inputs["dataset"]), task.read("formula"), **task.settings))
