"""Weight the pool by every method, at every lam."""

from secateur.cache.task import current_task
from secateur.evaluation.ensembles import try_ensembles
from secateur.split.dataset import Dataset
from secateur.workflow.stages.matrix import load_matrix

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    pool, predictions = load_matrix(task.inputs["matrix"])
    task.write(try_ensembles(dataset, pool, predictions, task.read("graph"), task.settings))
