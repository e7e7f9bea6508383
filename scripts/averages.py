"""Fit the formula methods: the plain one, and averages of the best bags."""

from secateur.cache.task import current_task
from secateur.evaluation.formulas import try_formulas
from secateur.split.dataset import Dataset
from secateur.workflow.stages.bags import load_bags

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    settings, grafts = task.settings, task.read("formula")
    bags = load_bags(settings.series, task.store)
    task.write(try_formulas("averages", dataset, grafts, settings.goal, bags, settings.counts))
