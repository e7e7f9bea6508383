"""Build each split's graph and Laplacian."""

from secateur.cache.task import current_task
from secateur.graph.splits import view_graph
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    task.write({split.name: view_graph(dataset.view(split), task.settings) for split in dataset.folds.splits})
