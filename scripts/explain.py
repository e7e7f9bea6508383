"""Measure the importance of the shipped model's columns, and trace the effects of the top ones."""

from secateur.cache.task import Store, current_task
from secateur.evaluation.drivers import find_drivers, write_drivers
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    shipped = Store(task.inputs["evaluation"])["shipped.pickle"]
    drivers = find_drivers(dataset, shipped, task.read("model"), task.settings)
    write_drivers(drivers, task.output)
    task.write(drivers)
