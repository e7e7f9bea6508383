"""Train one batch of the pool."""

from secateur.cache.clock import Clock
from secateur.cache.task import current_task
from secateur.pool.progress import pool_seconds
from secateur.split.dataset import Dataset
from secateur.workflow.stages.train import train_batch

with current_task() as task:
    limit = task.settings.time_limit and pool_seconds(task.settings.time_limit)
    clock = Clock(task.store.folder.parent / "clocks" / task.context["clock"], limit)
    dataset = Dataset.load(task.inputs["dataset"])
    task.write(train_batch(dataset, task.settings, task.store, clock))
