"""Refit the selected members on all training rows, and save them."""

from secateur.cache.task import Store, current_task
from secateur.evaluation.assembly import assemble
from secateur.shipping.storage import save
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    shipped = Store(task.inputs["evaluation"])["shipped.pickle"]
    save(assemble(dataset, shipped), task.output / "model")
