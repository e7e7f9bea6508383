"""Weight the pool by every method, at every lam."""

from secateur.cache.task import current_task
from secateur.evaluation.ensembles import weigh_pool
from secateur.pool.matrix import Matrix
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset, matrix = Dataset.load(task.inputs["dataset"]), Matrix.load(task.inputs["matrix"])
    task.write(weigh_pool(dataset, matrix, task.read("graph"), task.settings))
