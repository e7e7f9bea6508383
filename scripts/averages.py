"""Average the top bags at every count."""

from secateur.cache.task import current_task
from secateur.evaluation.averages import average_bags
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    task.write(average_bags(dataset, task.read("formula"), task.store, **task.settings))
