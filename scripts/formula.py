"""Choose grafting's lam and fit one formula per split."""

from secateur.cache.task import current_task
from secateur.evaluation.formulas import graft_splits
from secateur.split.dataset import Dataset

with current_task() as task:
    task.write(graft_splits(Dataset.load(task.inputs["dataset"]), **task.settings))
