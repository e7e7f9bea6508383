"""Refit the selected members on all training rows, and save them."""

from dataclasses import replace

from secateur.cache.task import Store, current_task
from secateur.methods.assembly import assemble
from secateur.shipping.latency import measure
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    shipped = Store(task.inputs["evaluation"])["shipped.pickle"]
    view = dataset.view(dataset.folds.final)
    model = assemble(shipped.method, shipped.fit, view, dataset.target, dataset.ids)
    model = replace(model, latency=measure(model, view.X))
    model.save(task.output / "model")
    # For later jobs, which would otherwise have to be told which of the user's classes to trust.
    task.write(model)
