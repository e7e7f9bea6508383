"""Fit the methods that grafting is compared with."""

from secateur.cache.task import current_task
from secateur.evaluation.formulas import try_formulas
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    task.write(try_formulas("comparisons", dataset, task.read("formula"), task.settings, bags={}, counts=()))
