"""Build each split's graph and Laplacian."""

from secateur.cache.task import current_task
from secateur.graph.splits import split_graph
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    task.write({split.name: split_graph(dataset, split, **task.settings) for split in dataset.folds.splits})
