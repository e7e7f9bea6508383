"""Train one batch of the pool."""

from secateur.cache.clock import Clock
from secateur.cache.task import current_task
from secateur.pool.training import train_batch
from secateur.split.dataset import Dataset

with current_task() as task:
    given = task.settings
    clock = Clock(task.store.folder.parent / "clocks" / task.context["clock"], given["time_limit"])
    dataset = Dataset.load(task.inputs["dataset"])
    task.write(train_batch(dataset, given["groups"], task.store, given["seed"], given["fit_timeout"], clock))
