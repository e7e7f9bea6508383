"""Train one batch of the pool."""

from secateur.cache.clock import Clock
from secateur.cache.task import current_task
from secateur.split.dataset import Dataset
from secateur.workflow.stages.train import train_batch

with current_task() as task:
    clock = Clock(task.store.folder.parent / "clocks" / task.context["clock"], task.settings.time_limit)
    dataset = Dataset.load(task.inputs["dataset"])
    task.write(train_batch(dataset, task.settings, task.store, clock))
