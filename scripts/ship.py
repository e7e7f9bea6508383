"""Refit the selected members on all training rows, and save them."""

from secateur.cache.task import Store, current_task
from secateur.shipping.assembly import assemble
from secateur.shipping.storage import save
from secateur.split.dataset import Dataset

with current_task() as task:
    shipped = Store(task.inputs["evaluation"])["shipped.pickle"]
    save(
        assemble(Dataset.load(task.inputs["dataset"]), shipped, task.settings["seed"]), task.output / "model"
    )
